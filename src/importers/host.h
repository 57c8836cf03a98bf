// An importer's side of base/importer_protocol.h, for C and C++ and for any thread.
//
// An importer converts one model and exits, so it frees nothing, and any failure ends it at once.
#pragma once

#include "base/importer_protocol.h"

#include <tumble/model.h>

// A file's content, which is followed by a zero. The bytes are NULL if the file is missing.
typedef struct host_file {
    const char *bytes;
    size_t size;
} host_file;

typedef struct host_job {
    const char *path; // The model's.
    host_file model;
    uint32_t thread_count;
    double quality; // As in the load options, but never 0 for an importer that has a default.
    uint64_t flags; // The load options'.
} host_job;

// Fetches the model, and limits the importer's time and memory.
host_job host_begin(int argc, char **argv);

// Gives up the ability to open files. It must be called before any of the model is parsed.
void host_seal(void);

// Returns the path of the file that the file at `named_in` calls `name`, or NULL if the model may
// read no such file.
const char *host_find(const char *name, const char *named_in);

// Takes the model's path, or a path from host_find(). Each file is fetched only once.
host_file host_open(const char *path);

// Reports how much of the whole job is done, from 0 to 1. It is cheap to call often.
void host_progress(double fraction);

// Warns that the content of a file that was not found is left out.
void host_lack(const char *name);

// Each message follows the model's name, as in "has no frames".
void host_warn(tumble_warning_code code, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void host_fail(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
void host_out_of_memory(void) __attribute__((noreturn));

void host_send_points(const point_record *points, size_t count);

// Sends the pieces, one after another, as the scene.
void host_send_scene(const host_file *pieces, size_t count) __attribute__((noreturn));

// Takes the result of an allocation or of a list's macro.
#define OR_EXIT(has_memory) ((has_memory) ? (void)0 : host_out_of_memory())

// Returns zeroed memory, and never NULL.
void *host_allocate(size_t count, size_t size);
