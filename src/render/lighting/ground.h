// The soft shadow on the ground under a model. It is ambient occlusion: how much of the sky the
// model hides from each point of the ground.
#pragma once

#include "camera/subject.h"
#include "render/frame.h"

// In texels. A draft uses only a corner of each array.
enum { GROUND_SIZE = 128, DRAFT_GROUND_SIZE = 48 };

enum { GROUND_BEARINGS = 24 };

typedef enum ground_view { FROM_ABOVE, FROM_BELOW } ground_view;

typedef struct ground {
    int32_t size; // The texels along a side.
    // These take a point, in the camera's axes and measured from the eye, to its column and row in
    // `darkness` and its height above the ground, all in texels.
    float rows[3][4];
    float darkness[GROUND_SIZE][GROUND_SIZE]; // From 0 to 1, and 0 all round the edge.

    affine to_texels;                             // The same as `rows`, for a point of the scene.
    double width;                                 // In the scene's unit.
    float distances[2][GROUND_SIZE][GROUND_SIZE]; // What each ground_view sees.
    float bearings[GROUND_BEARINGS]
                  [2]; // The level directions in which each texel looks for the model.
    // The heights of the model's top and its underside in texels, with empty columns to each side.
    float tops[GROUND_SIZE][2 * GROUND_SIZE], undersides[GROUND_SIZE][2 * GROUND_SIZE];
} ground;

// Lays the ground under the subject, which has these bounds. Returns false if the eye is under it.
bool ground_place(ground *ground, const frame *frame, const subject *subject, tumble_bounds bounds);

// Each finds the model's heights. The first reads the `distances`, which cameras have drawn from
// these two points of the scene. The second is rough, and quick enough for a draft.
void ground_measure(ground *ground, vector above, vector below);
void ground_sketch(ground *ground, const frame *frame, bool skips_glass);

// Works out the darkness from the heights. With `adds_glass`, the heights include glass, and cast a
// light shadow wherever the darkness so far is less.
void ground_shade(ground *ground, pool *pool, bool adds_glass);
