// Files and folders. Paths are in UTF-8 on every system, and failures leave their cause in errno.
#pragma once

#include "os/path.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

// Looking

typedef enum entry_kind { ENTRY_MISSING, ENTRY_FILE, ENTRY_FOLDER, ENTRY_SPECIAL } entry_kind;

typedef struct file_state {
    entry_kind kind;
    bool is_device;          // A terminal, /dev/null or the like, and not a pipe.
    uint32_t name_count;     // More than 1 when the file has hard links.
    uint64_t volume, number; // Together they are the file's identity.
    uint64_t size;           // In bytes.
    uint64_t stamp;          // Changes when the file does.
    double change_time;      // In seconds, on the clock of timespec_get().
} file_state;

// Describes what is at `path`, after following links, without opening it to read. Gives zeros when
// nothing is there.
file_state file_state_of(const char *path);
file_state stream_state_of(FILE *stream);

static inline entry_kind file_kind(const char *path)
{
    return file_state_of(path).kind;
}

static inline bool file_is_same(file_state a, file_state b)
{
    return a.kind != ENTRY_MISSING && a.kind == b.kind && a.volume == b.volume &&
           a.number == b.number;
}

// A link that leads nowhere is a link too.
bool file_is_link(const char *path);

bool file_is_writable(const char *path);

// Writes the absolute path with every link followed, and with slashes on every system. Returns
// false when nothing is there.
bool file_real_path(const char *path, char real[PATH_SIZE]);

// Writes the path that writing to `path` would create or replace. Unlike file_real_path(), it
// needs nothing to be there.
bool file_follow_links(const char *path, char target[PATH_SIZE]);

bool stream_is_terminal(FILE *stream);

// Tells whether standard error goes to a terminal or a pipe. A desktop sends it to a log.
bool standard_error_has_reader(void);

// Folders

typedef enum user_folder {
    FOLDER_HOME,
    FOLDER_SETTINGS, // For what the user writes.
    FOLDER_STATE,    // For what a program remembers.
} user_folder;

// Writes the folder's path followed by `rest`. Returns false when the user has no such folder.
bool folder_of_user(user_folder folder, const char *rest, char path[PATH_SIZE]);

// Tells whether this is the root, the user's home or a temporary folder, where files that stand
// side by side have nothing to do with each other.
bool folder_is_communal(const char *path);

// A private folder is for this user alone.
bool folder_make(const char *path, bool is_private);

// Makes the missing folders above a file. Other processes may be making them too. After a failure,
// `failed` is the folder that could not be made.
bool folder_make_parents(const char *path, bool are_private, char failed[PATH_SIZE]);

// Returns false to stop the listing. `name` need not end at `length`.
typedef bool folder_visitor(void *context, const char *name, size_t length);

// Calls `visit` with each name in the folder. Returns 0, or ECANCELED when `visit` stops it, or the
// reason why the folder cannot be read.
int folder_read(const char *path, folder_visitor *visit, void *context);

// The same, where a folder that cannot be read has no names. Returns false when `visit` does, or
// when out of memory.
bool folder_list(const char *path, folder_visitor *visit, void *context);

// Reading

// A zeroed one is closed.
typedef struct input_file {
    intptr_t handle;
    bool is_open;
} input_file;

// Opens `path` for reading without blocking, and sets `*size`. Other programs can still write,
// replace or remove the file. Returns 0, or a code for strerror().
int file_open(input_file *file, const char *path, uint64_t *size);
void file_close(input_file *file);

// Copies exactly `size` bytes, from any thread. Returns false when the file has fewer.
bool file_read_at(const input_file *file, uint64_t offset, void *bytes, size_t size);

// Writing

// Creates a file that is to replace `replaced`, with that file's permissions if it exists. Fails
// with EEXIST if `path` is taken.
FILE *file_create(const char *path, const char *replaced);

// Renames a file in one step, over whatever has the new name.
bool file_replace(const char *path, const char *new_path);

// A signal handler may call this, and the file may still be open.
void file_remove(const char *path);

// A private file for another program's output.
typedef struct scratch_file {
    FILE *stream;         // NULL when it could not be made.
    char name[PATH_SIZE]; // By which a program that has it as standard output can open it again.
} scratch_file;

bool scratch_open(scratch_file *scratch);
void scratch_close(scratch_file *scratch);

// Gathers in memory what is written to a stream. It must not move while it is open.
typedef struct memory_stream {
    FILE *stream;
    char *bytes; // Set by memory_stream_close(), with a zero after them. The caller frees them.
    size_t size;
} memory_stream;

bool memory_stream_open(memory_stream *memory);

// Returns false if memory ran out at any time. It does nothing to a stream that is closed or
// zeroed.
bool memory_stream_close(memory_stream *memory);
