// The parts of loading that are not public.
#pragma once

#include "load/formats.h"
#include "load/reader.h"

// A path such as "pack.zip/chairs/oak.glb" names one model of a ZIP archive. This tells whether
// the path goes through an archive on disk, and if so writes the archive's own path.
bool load_find_archive(const char *path, char archive[PATH_SIZE]);
// Calls `visit` with the name of each model in a ZIP archive. A file that is none has no models.
// Returns false when `visit` does.
bool load_list_archive(const char *path, folder_visitor *visit, void *context);

// Does all of tumble_model_load_all() except building the model, so that tests can see the meshes.
// Text is parsed `chunk_size` bytes a job. The caller frees the scene, also after a failure.
bool load_scene(scene *scene, const char *const *paths, size_t path_count,
                const tumble_load_options *options, pool *pool, size_t chunk_size,
                tumble_error *error);
