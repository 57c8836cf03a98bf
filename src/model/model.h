// A model is three things: geometry, a scene of instances of it, and a pose that places them.
#pragma once

#include "model/pose.h"
#include "os/pool.h"

#include <tumble/model.h>

struct tumble_model {
    geometry *geometries; // One for each of the scene's meshes.
    scene scene;
    pose rest_pose;

    // These count every instance.
    size_t *part_triangle_counts, *material_triangle_counts;
};

// Takes over the scene and leaves it empty, also on failure. Some instance has an element, and the
// meshes are as geometry_build() wants them.
tumble_model *model_build(scene *scene, pool *pool, tumble_error *error);
