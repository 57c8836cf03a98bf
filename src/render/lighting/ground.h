// The soft shadow on the ground under a model. It is ambient occlusion: how much of the sky the
// model hides from each point of the ground.
#pragma once

#include "math/bounds.h"
#include "os/pool.h"

#include <tumble/render.h>

enum { GROUND_SIZE = 128 };

typedef enum ground_view { FROM_ABOVE, FROM_BELOW } ground_view;

typedef struct ground {
    // From the camera's axes about the eye to a texel's column, its row, and its height.
    float rows[3][4];
    float darkness[GROUND_SIZE][GROUND_SIZE]; // From 0 to 1, and 0 all round the edge.

    tumble_camera cameras[2];
    float distances[2][GROUND_SIZE][GROUND_SIZE];
    // The heights of the model's top and its underside in texels, with empty columns to each side.
    float tops[GROUND_SIZE][2 * GROUND_SIZE], undersides[GROUND_SIZE][2 * GROUND_SIZE];
} ground;

// Sets the cameras that the model is to be drawn with, into `distances`.
void ground_aim(ground *ground, tumble_bounds bounds, const tumble_camera *eye);

// Works out the shadow from those two pictures. `level` is the ground's height along the eye's
// `up`. False if the eye is under it.
bool ground_shade(ground *ground, double level, const tumble_camera *eye, pool *pool);
