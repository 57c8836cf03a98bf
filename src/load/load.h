// The parts of loading that are not public.
#pragma once

#include "load/formats.h"
#include "load/reader.h"

// What one model is made from: files, or the caller's arrays.
typedef struct load_inputs {
    // Reads items[index] into the reader's scene, and ends with reader_finish().
    bool (*read)(reader *reader, const void *items, size_t index);
    const void *items;
    size_t count;     // At least 1.
    const char *name; // For an error that concerns the whole model.
} load_inputs;

// Checks the options, which may be NULL, reads the inputs and builds their model.
tumble_model *load_model(load_inputs inputs, const tumble_load_options *options,
                         tumble_error *error);

// Does all of tumble_model_load_all() except building the model, so that tests can see the meshes.
// Text is parsed `chunk_size` bytes a job. The caller frees the scene, also after a failure.
bool load_scene(scene *scene, const char *const *paths, size_t path_count,
                const tumble_load_options *options, pool *pool, size_t chunk_size,
                tumble_error *error);
