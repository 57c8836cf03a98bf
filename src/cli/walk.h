// Finds the models among files and folders.
#pragma once

#include "options/arguments.h"

typedef struct found_model {
    const char *path;
    const char *name; // The end of `path`: the file name, or what is below a given folder.
} found_model;

typedef struct found_models {
    found_model *items; // Sorted by name and then by path, with no repeats.
    size_t count, room;
    arena arena;          // Owns the list and its paths.
    size_t failure_count; // The paths that could not be searched. Each has had its message.
} found_models;

// A file that is named is always a model. A file in a folder is a model when its extension says so,
// and a message counts the other files. Fails when there are no models. Call walk_free() either
// way.
bool walk_find_models(found_models *found, const text_list *roots, tumble_error *error);
void walk_free(found_models *found);

// Ends a run over the models. Fails, with the counts, unless all the models were found and done.
bool walk_conclude(const found_models *found, size_t done_count, tumble_error *error);
