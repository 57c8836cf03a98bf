// A file that appears whole or not at all. It is gathered in memory, and saved in one step.
#pragma once

#include "base/string_list.h"

#include <tumble/common.h>

#include <stdio.h>

typedef struct output {
    FILE *stream; // Write the content here.
    char *bytes;
    size_t size;
} output;

// Returns false when memory runs out. The struct must not move until it is saved or discarded.
bool output_begin(output *output, tumble_error *error);

// Replaces the file at `path`, and releases the output. "-" is standard output; devices and pipes
// are written to directly. When `is_complete` is false, the writer ran out of memory.
bool output_save(output *output, bool is_complete, const char *path, tumble_error *error);

void output_discard(output *output);

// Refuses a path that is one of `inputs` under any name, or that plainly cannot be written.
bool output_check(const char *path, const string_list *inputs, tumble_error *error);

enum { OUTPUT_IDENTITY_SIZE = 320 };

// Writes a text that two paths share exactly when they lead to one file, which need not exist yet.
// Returns false for a device such as /dev/null, and for a path whose folder is missing.
bool output_identify(char identity[OUTPUT_IDENTITY_SIZE], const char *path);

// Makes the folders that lead to `path`. Other processes may be making them too.
bool output_make_folders(const char *path, tumble_error *error);
