// The light that surrounds a model, in the forms that make shading a pixel cheap.
#pragma once

#include "render/lighting/microfacets.h"

#include <tumble/render.h>

// Level n is for a roughness of n / (ENVIRONMENT_LEVELS - 1).
enum { ENVIRONMENT_LEVELS = 11, HARMONIC_COUNT = 9 };

// The brightest part of an environment, which is what casts shadows.
typedef struct key_light {
    vector direction;
    float color[3]; // Its share of what a white, matte surface shows when it faces that way.
    float spread;   // The tangent of its angular radius.
} key_light;

// The side and the first cell of a level's octahedral map, and of the next rougher one.
typedef struct environment_level {
    float size, start, next_size, next_start;
} environment_level;

struct tumble_environment {
    // A white, matte surface with the normal (x, y, z) shows the sum of these times 1, x, y, z, xy,
    // yz, zx, xx and yy. They are spherical harmonics multiplied out, after Ramamoorthi and
    // Hanrahan, "An Efficient Representation for Irradiance Environment Maps" (2001).
    float harmonics[HARMONIC_COUNT][3];
    key_light key;
    albedo_row albedo[ALBEDO_ROWS];
    environment_level levels[ENVIRONMENT_LEVELS];
    table_cell cells[];
};

// From a picture as sphere_map_from_picture() takes. The maps are `detail` times their least size,
// which is enough for soft lights; it is at most 4. NULL is out of memory.
tumble_environment *environment_create(const float *pixels, uint32_t width, uint32_t height,
                                       int32_t detail);

// The built-in studio, in a camera's axes. It is made when it is first asked for, and then shared
// by all renderers. NULL is out of memory.
const tumble_environment *environment_studio(void);
