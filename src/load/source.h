// The bytes of one file, on disk or among the caller's memory files.
#pragma once

#include "os/file.h"

#include <tumble/model.h>

typedef struct source {
    const char *path;  // The caller's string.
    uint64_t size;     // In bytes.
    const char *bytes; // NULL when the source is read through `file`.
    char *converted;   // What `bytes` points to after a change of encoding.
    input_file file;
} source;

// A memory file that is unpacked only if it is opened has this size, and points to a packed_file.
#define SOURCE_PACKED SIZE_MAX

typedef struct packed_file {
    // May be called on any thread. The bytes last as long as the file. A failure gives NULL, and a
    // message that reads on from the file's name.
    const char *(*unpack)(struct packed_file *file, size_t *size, tumble_error *error);
} packed_file;

// Sorts memory files by name, in place, and keeps only the first of each name. Every function here
// needs the options' memory files in that order. Returns false when out of memory.
bool source_sort_memory_files(tumble_memory_file *files, size_t *count);

// Opens only a regular file, so a pipe or a device never blocks. Errors read "path: why".
bool source_open(source *source, const char *path, const tumble_load_options *options,
                 tumble_error *error);
void source_close(source *source);

// Copies exactly `size` bytes, from any thread. False when the file has fewer, or has shrunk.
bool source_read(const source *source, uint64_t offset, void *bytes, size_t size);

// Sets the error for a source_read() that failed. Returns false.
bool source_fail(const source *source, tumble_error *error);

// Treats the file as text: turns UTF-16 with a byte order mark into UTF-8, and sets `*start` to the
// offset after any mark.
bool source_begin_text(source *source, uint64_t *start, tumble_error *error);

enum { SOURCE_PADDING = 64, SOURCE_MAX_WHOLE_SIZE = 1 << 30 };

// Returns a whole file, on the heap and followed by SOURCE_PADDING zeros. Text is as
// source_begin_text() leaves it, and gains a final line end. An error's message reads on from the
// file's name: "is a folder".
char *source_read_all(const char *path, const tumble_load_options *options, bool is_text,
                      size_t *size, tumble_error *error);
// Does the same for a file that is open.
char *source_read_whole(source *source, bool is_text, size_t *size, tumble_error *error);

// Recognises the text that a Git checkout holds in place of a large file that was never fetched.
bool source_is_lfs_pointer(const char *bytes, size_t size);
#define SOURCE_LFS_MESSAGE "is a Git LFS pointer, not the file itself (try 'git lfs pull')"

// Tells what is at `path`, without opening it.
entry_kind source_probe(const char *path, const tumble_load_options *options);

// Calls `visit` with each name in `folder`, which is empty or ends in a slash, until `visit`
// returns false. A folder that cannot be read has no names.
bool source_list(const char *folder, const tumble_load_options *options, folder_visitor *visit,
                 void *context);
