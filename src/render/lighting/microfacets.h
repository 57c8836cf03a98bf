// Integrals over the microfacets of a rough surface, which are worked out before any frame.
//
// The model is glTF's: the GGX distribution with height-correlated Smith masking, and an alpha that
// is the square of the roughness. Its integral against an environment is split into a blurred
// environment and the surface's own albedo, after Karis, "Real Shading in Unreal Engine 4" (2013).
#pragma once

#include "math/vector.h"

#include <stdint.h>

// In radians. Points that are this far apart around a spiral cover a disc or a sphere evenly.
#define GOLDEN_ANGLE 2.39996322972865332

enum { ALBEDO_ROWS = 256 };

// Of an even light, a surface reflects F0 x ALBEDO_SCALE + F90 x ALBEDO_BIAS, where F0 and F90 are
// its reflectances head on and at a grazing angle. ALBEDO_SHEEN is the share that sheen reflects.
typedef enum albedo_term { ALBEDO_SCALE, ALBEDO_BIAS, ALBEDO_SHEEN, ALBEDO_TERM_COUNT } albedo_term;

// For one roughness, each term is a + bt^2 + ct^4 + dt^5, where t = 1 - n . v. That is exact for a
// mirror, and far quicker than a table in two variables.
typedef struct albedo_row {
    float terms[ALBEDO_TERM_COUNT][4];
} albedo_row;

// The rows are for even steps of roughness, from 0 to 1.
void microfacets_fit_albedo(albedo_row rows[ALBEDO_ROWS]);

// Sample `index` of `count` microfacets' normals, with the density D(h) h.z.
vector microfacets_normal(uint32_t index, uint32_t count, double alpha);
