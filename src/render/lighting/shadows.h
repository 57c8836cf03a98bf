// A still's shadows: the key light's on the model, and the sky's on the ground.
#pragma once

#include "render/pipeline.h"

enum { SHADOW_SEARCH_TAPS = 5, SHADOW_FILTER_TAPS = 6 };

// A point of the unit disc.
typedef struct shadow_tap {
    float x, y, radius;
} shadow_tap;

// The model's depth as the key light sees it, from Williams, "Casting Curved Shadows on Curved
// Surfaces" (1978).
typedef struct shadow_map {
    float *distances; // As tumble_image's `depth`.
    size_t capacity;
    int32_t size;
    float texels_per_unit;
    // These take a point, in the camera's axes and measured from the eye, to its column and row in
    // the map and its distance from the light, all in texels.
    float rows[3][4];
    float spread; // A penumbra's radius for each texel between the blocker and the surface.
    float widest; // The greatest radius of a penumbra, in texels.
    shadow_tap search_taps[SHADOW_SEARCH_TAPS], filter_taps[SHADOW_FILTER_TAPS];
} shadow_map;

enum { GROUND_SIZE = 128 };

typedef enum ground_view { FROM_ABOVE, FROM_BELOW } ground_view;

// The soft shadow on the ground under a model. It is ambient occlusion: how much of the sky the
// model hides from each point of the ground.
typedef struct ground {
    // These take a point, in the camera's axes and measured from the eye, to its column and row in
    // `darkness` and its height above the ground, all in texels.
    float rows[3][4];
    float darkness[GROUND_SIZE][GROUND_SIZE]; // From 0 to 1, and 0 all round the edge.

    tumble_camera cameras[2];
    float distances[2][GROUND_SIZE][GROUND_SIZE];
    // The heights of the model's top and its underside in texels, with empty columns to each side.
    float tops[GROUND_SIZE][2 * GROUND_SIZE], undersides[GROUND_SIZE][2 * GROUND_SIZE];
} ground;

// Zeroed shadows have no memory yet.
typedef struct shadows {
    shadow_map map;
    ground *ground;
    bool has_map, has_ground;
} shadows;

// Draws the shadows that the frame's look asks for, in passes of their own. Returns false when a
// pass fails or memory runs out, and the pipeline's error then says why.
bool shadows_draw(shadows *shadows, pipeline *pipeline, const frame *frame);

// Lends the shadows to the lighting of one step, with that step's taps.
void shadows_apply(shadows *shadows, lighting *lighting, uint32_t step, uint32_t step_count);

// Sets the rows that take a point, in the eye's axes and measured from the eye, to its place along
// each of `axes` from the `other` camera's eye, times `per_unit`, plus `origin`.
void shadows_set_rows(float rows[3][4], const tumble_camera *eye, const tumble_camera *other,
                      const vector axes[3], double per_unit, const double origin[3]);

// Draws the distances alone of what `shown` shows, from another camera, into a square.
bool shadows_draw_distances(pipeline *pipeline, const frame *shown, const tumble_camera *camera,
                            target target);

void shadows_free(shadows *shadows);
