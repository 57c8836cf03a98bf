// Loads a model on a thread of its own.
#pragma once

#include "base/string_list.h"
#include "options/arguments.h"

typedef struct loader loader;

// Takes over `paths` and leaves it empty. The files are among `memory_files` when there are any.
loader *loader_start(string_list *paths, const arguments *arguments,
                     const tumble_memory_file *memory_files, size_t memory_file_count,
                     tumble_error *error);

const string_list *loader_paths(const loader *loader);
int loader_percent(const loader *loader);
bool loader_is_done(const loader *loader);

// Asks it to stop early, and does not wait.
void loader_cancel(loader *loader);

// Waits for it, frees it and hands the paths back. Returns NULL after a failure.
tumble_model *loader_finish(loader *loader, string_list *paths, tumble_error *error);
