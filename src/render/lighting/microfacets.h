// Integrals over the microfacets of a rough surface, which are worked out before any frame.
//
// The model is glTF's: the GGX distribution with height-correlated Smith masking, and an alpha that
// is the square of the roughness. Its integral against an environment is split into a blurred
// environment and the surface's own albedo, after Karis, "Real Shading in Unreal Engine 4" (2013).
#pragma once

#include "render/lighting/sphere_map.h"

enum { ALBEDO_ROWS = 256, PREFILTER_MAX_SAMPLES = 512 };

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

// Fills `blurred` with what a surface of this roughness reflects toward its own normal. The pyramid
// holds the environment at ever coarser sizes.
void microfacets_prefilter(sphere_map blurred, const sphere_map *pyramid, int32_t pyramid_height,
                           double roughness, uint32_t sample_count);
