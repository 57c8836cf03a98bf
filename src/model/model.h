// A model is three things: geometry, a scene of instances of it, and a pose that places them.
#pragma once

#include "model/pose.h"

#include <tumble/pose.h>

struct tumble_model {
    geometry_storage *geometries; // One for each of the scene's meshes.
    char *block;                  // Holds what is drawn of many tiny geometries, or is NULL.
    scene scene;
    pose pose; // A loaded model is at rest.
};

struct tumble_pose {
    tumble_model model; // Owns its `pose`, and borrows all else from the original model.
    size_t clip;
    double seconds;
    pool *pool;
};

// The model of a tumble_scene has only placements, which point to other models' geometries.
static inline bool model_is_of_objects(const tumble_model *model)
{
    return !model->geometries;
}

// The object of a tumble_scene, or the file of a model, that the part belongs to.
uint32_t model_object_of_part(const tumble_model *model, uint32_t part);

// Takes over the scene and leaves it empty, also on failure. Some instance has an element, and the
// meshes are as geometry_build() wants them.
tumble_model *model_build(scene *scene, pool *pool, tumble_error *error);
