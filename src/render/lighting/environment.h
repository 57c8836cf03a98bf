// The light that surrounds a model, in the forms that make shading a pixel cheap.
#pragma once

#include "model/panorama.h"
#include "render/lighting/microfacets.h"

#include <tumble/render.h>

// Level n is for a roughness of n / (ENVIRONMENT_LEVELS - 1).
enum { ENVIRONMENT_LEVELS = 11, HARMONIC_COUNT = 9 };

// Scaling by this in place of 0.5 keeps a point on a map's edge inside the last cell.
#define NEARLY_HALF 0.49999f

// Three channels, and a fourth number that makes arithmetic on them one vector instruction.
typedef float rgb __attribute__((vector_size(16)));

// For each channel, a + bx + cy + dxy across one cell of a map. A pixel then loads a row for each
// channel, where interpolating would take a row for each of four corners.
typedef struct table_cell {
    float rows[3][4];
} table_cell;

// The brightest part of an environment, which is what casts shadows.
typedef struct key_light {
    vector direction;
    float color[3]; // What the key light adds to a white, matte surface that faces it.
    float spread;   // The tangent of the key light's angular radius.
} key_light;

// The side in cells, and the first cell, of a level's octahedral map and of the next rougher
// level's.
typedef struct environment_level {
    float size, start, next_size, next_start;
} environment_level;

struct tumble_environment {
    // A white, matte surface with the normal (x, y, z) shows the sum of these colours times 1, x,
    // y, z, xy, yz, zx, xx and yy. They are spherical harmonics multiplied out, after Ramamoorthi
    // and Hanrahan, "An Efficient Representation for Irradiance Environment Maps" (2001).
    float harmonics[HARMONIC_COUNT][3];
    key_light key;
    image panorama; // What a sharp backdrop shows.
    albedo_row albedo[ALBEDO_ROWS];
    environment_level levels[ENVIRONMENT_LEVELS];
    table_cell cells[];
};

// Writes the horizontal direction of the column that is `across` of the way over a panorama.
void sphere_map_bearing(float xz[2], double across);

// Paints a built-in environment's panorama. Returns false when out of memory.
bool preset_paint(image *panorama, tumble_preset preset);

// What a still finds out about the place where its eye is.
typedef struct room {
    bool is_indoors, has_sun;
    vector to_sun; // A unit vector in the scene.
} room;

// How the studio's light falls in one frame.
typedef struct lighting {
    const tumble_environment *environment;
    float rows[3][3]; // From the camera's axes to the environment's.
    bool is_rotated;  // False when `rows` is the identity.
    float gain;       // What the exposure multiplies light by.
    // The unit vector toward the key light, in the camera's axes and in the scene's.
    float to_key[3];
    vector to_key_in_scene;

    room room;

    // NULL unless the look asks for that shadow. A draft has only the second.
    const struct shadow_map *shadow_map;
    const struct ground *ground;
} lighting;

// Sets all but the shadows. The camera's `up` must be a unit vector. Returns false when out of
// memory.
bool lighting_create(lighting *lighting, const tumble_look *look, const tumble_camera *camera);
