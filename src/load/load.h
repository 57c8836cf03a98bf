// The parts of loading that are not public.
#pragma once

#include "load/formats.h"
#include "model/scene.h"

#include "os/pool.h"

#include <tumble/model.h>

// All of tumble_model_load_all() but building the model. Text is parsed `chunk_size` bytes a job.
// The caller frees the scene, also after a failure.
bool load_scene(scene *scene, const char *const *paths, size_t path_count,
                const tumble_load_options *options, pool *pool, size_t chunk_size,
                tumble_error *error);
