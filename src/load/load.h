// The parts of loading that are not public.
#pragma once

#include "load/formats.h"
#include "load/reader.h"
#include "model/model.h"

// Does all of tumble_model_load_all() except building the model, so that tests can see the meshes.
// Text is parsed `chunk_size` bytes a job. The caller frees the scene, also after a failure.
bool load_scene(scene *scene, const char *const *paths, size_t path_count,
                const tumble_load_options *options, pool *pool, size_t chunk_size,
                tumble_error *error);

// Reads the caller's tumble_arrays like one more format, and ends with reader_finish().
bool arrays_read(reader *reader, const void *items, size_t index);

// Lays out the files of one scene on the ground, for models that would hide each other, and poses
// the model again. Returns false when out of memory.
bool spread_files(tumble_model *model, pool *pool);
