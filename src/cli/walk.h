// Finds the models among files and folders.
#pragma once

#include "options/arguments.h"

typedef struct found_model {
    char *path;
    const char
        *name; // This is the end of `path`, from below the folder that was given; or its last part.
} found_model;

typedef struct found_models {
    found_model *items; // They are sorted by name, and then by path. No two are alike.
    size_t count, capacity;
    size_t failure_count; // This many folders could not be searched. Each has had its message.
} found_models;

// A file that is given is always a model; one in a folder is when its extension says so, and a
// message counts the rest. Returns false when memory runs out. Call walk_free() either way.
bool walk_find_models(found_models *found, const text_list *roots);
void walk_free(found_models *found);

// Ends a run over the models. It fails, with the counts, unless all were found and done.
bool walk_conclude(const found_models *found, size_t done_count, tumble_error *error);
