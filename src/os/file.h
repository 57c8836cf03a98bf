// Reading files and listing folders.
#pragma once

#include "os/path.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum entry_kind { ENTRY_MISSING, ENTRY_FILE, ENTRY_FOLDER, ENTRY_SPECIAL } entry_kind;

// What is at `path`, after following links. It is not opened.
entry_kind file_kind(const char *path);

typedef struct file_state {
    uint64_t size;  // In bytes.
    uint64_t stamp; // Changes when the file does.
} file_state;

// Gives zeros when nothing is there.
file_state file_state_of(const char *path);

// Makes the missing folders above a file, for this user alone.
bool folder_make_private_parents(const char *path);

// Tells whether standard error goes to a terminal or a pipe. A desktop sends it to a log.
bool standard_error_has_reader(void);

// Writes the absolute path with every link followed. Returns false when nothing is there.
bool file_real_path(const char *path, char real[PATH_SIZE]);

// Tells whether this is the root, the user's home or a temporary folder, where files that stand
// side by side have nothing to do with each other.
bool folder_is_communal(const char *path);

// A zeroed one is closed.
typedef struct input_file {
    int descriptor;
    bool is_open;
} input_file;

// Opens `path` for reading without blocking, and sets `*size`. Returns 0, or a code for strerror().
int file_open(input_file *file, const char *path, uint64_t *size);
void file_close(input_file *file);

// Copies exactly `size` bytes, from any thread. Returns false when the file has fewer.
bool file_read_at(const input_file *file, uint64_t offset, void *bytes, size_t size);

// Returns false to stop the listing. `name` need not end at `length`.
typedef bool folder_visitor(void *context, const char *name, size_t length);

// Calls `visit` with each name in the folder; one that cannot be read has none. Returns false when
// `visit` does, or when out of memory.
bool folder_list(const char *path, folder_visitor *visit, void *context);
