// The model's depth as the key light sees it, from Williams, "Casting Curved Shadows on Curved
// Surfaces" (1978).
#pragma once

#include "math/bounds.h"

#include <tumble/render.h>

enum { SHADOW_SEARCH_TAPS = 5, SHADOW_FILTER_TAPS = 6 };

// The share of the key light that a shadow takes away. The rest stands for light that bounces.
#define SHADOW_DEPTH 0.8f

// A point of the unit disc.
typedef struct shadow_tap {
    float x, y, radius;
} shadow_tap;

// Zero is a map with no memory yet.
typedef struct shadow_map {
    float *distances; // As tumble_image's `depth`.
    size_t capacity;
    int32_t size;
    float texels_per_unit;
    // From the camera's axes about the eye to a texel's column, its row, and its distance in
    // texels.
    float rows[3][4];
    float spread; // A penumbra's radius, for each texel from the blocker to the surface,
    float widest; // and its limit.
    shadow_tap search_taps[SHADOW_SEARCH_TAPS], filter_taps[SHADOW_FILTER_TAPS];
} shadow_map;

// Fits the map around `bounds`, at a size that suits a picture of `pixel_count` pixels. Gives the
// camera and the image to draw it with. False is out of memory.
bool shadow_map_aim(shadow_map *map, tumble_bounds bounds, vector to_light, float spread,
                    const tumble_camera *eye, size_t pixel_count, tumble_camera *camera,
                    tumble_image *image);

void shadow_map_choose_taps(shadow_map *map, uint32_t step, uint32_t step_count);

// An orthographic view of a square of `side` about the middle of `bounds`, from outside them.
// `right` and `back` are perpendicular unit vectors.
tumble_camera camera_outside(tumble_bounds bounds, vector right, vector back, double side);
