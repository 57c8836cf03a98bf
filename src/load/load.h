// The parts of loading that are not public.
#pragma once

#include "load/formats.h"
#include "load/reader.h"

// Does all of tumble_model_load_all() except building the model, so that tests can see the meshes.
// Text is parsed `chunk_size` bytes a job. The caller frees the scene, also after a failure.
bool load_scene(scene *scene, const char *const *paths, size_t path_count,
                const tumble_load_options *options, pool *pool, size_t chunk_size,
                tumble_error *error);
