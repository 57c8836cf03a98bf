// A model is three things: geometry, a scene of instances of it, and a pose that places them.
#pragma once

#include "model/pose.h"

#include <tumble/pose.h>

struct tumble_model {
    geometry_storage *geometries; // One for each of the scene's meshes.
    scene scene;
    pose pose; // A loaded model is at rest.
};

struct tumble_pose {
    tumble_model model; // Owns its `pose`, and borrows all else from the original model.
    size_t clip;
    double seconds;
    pool *pool;
};

// Takes over the scene and leaves it empty, also on failure. Some instance has an element, and the
// meshes are as geometry_build() wants them.
tumble_model *model_build(scene *scene, pool *pool, tumble_error *error);
