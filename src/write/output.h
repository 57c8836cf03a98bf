// Writes files so that each appears whole or not at all, and tells tumble's files from other
// people's.
#pragma once

#include "base/string_list.h"
#include "os/file.h"

#include <tumble/common.h>

// A file that is written under another name until it is whole. If the program is asked to
// end meanwhile, every such file is removed first. Any thread may make one.
typedef struct temporary {
    struct temporary *next, **link; // The list of them all. `link` is the pointer that leads here.
    char *path;                     // The temporary name.
    char destination[];             // The name that the file will have.
} temporary;

// Creates an empty file beside `path`, since renaming works only within one file system. The file
// has the permissions of any file that it is to replace. Gives the file and a stream for
// writing, which the caller closes; or NULL, with the cause in errno.
temporary *temporary_create(const char *path, FILE **stream);

// Renames the file to the path that it was created for when `is_wanted`, or else removes it, and
// frees `temporary`. Gives whether it was renamed, with the cause of any failure in errno.
bool temporary_finish(temporary *temporary, bool is_wanted);

// A file's content, gathered in memory so that it can be saved in one step.
typedef memory_stream output;

// Returns false when memory runs out. The struct must not move until it is saved or discarded.
bool output_begin(output *output, tumble_error *error);

// Replaces the file at `path`, and releases the output. "-" is standard output; devices and pipes
// are written to directly. When `is_complete` is false, the writer has failed and set the error.
bool output_save(output *output, bool is_complete, const char *path, tumble_error *error);

void output_discard(output *output);

// Says that `path` cannot be written, for the reason in errno. Returns false.
bool output_fail(const char *path, tumble_error *error);

// Refuses a path that is one of `inputs` under any name, or that plainly cannot be written.
bool output_check(const char *path, const string_list *inputs, tumble_error *error);

enum { OUTPUT_IDENTITY_SIZE = 320 };

// Writes a text that two paths share exactly when they lead to one file, which need not exist yet.
// Returns false for a device such as /dev/null, and for a path whose folder is missing.
bool output_identify(char identity[OUTPUT_IDENTITY_SIZE], const char *path);

// Makes the folders that lead to `path`. Other processes may be making them too.
bool output_make_folders(const char *path, tumble_error *error);

// A PNG and a camera file name this as their software, and a GIF has it as its comment.
#define SIGNATURE "tumble"
// An NPY file's header is Python source with no room for another key, so it ends in a comment.
#define NPY_SIGNATURE "# " SIGNATURE "\n"
// A JPEG has a comment after its JFIF header. A WebP ends in a chunk and an MP4 in a box, which
// readers pass over.
enum { JFIF_HEADER_SIZE = 20 };
#define JPEG_SIGNATURE "\xff\xfe\0\x08" SIGNATURE
#define WEBP_SIGNATURE "ISFT\x06\0\0\0" SIGNATURE
#define MP4_SIGNATURE "\0\0\0\016free" SIGNATURE

// Tells whether the file has the signature where tumble's writers put it.
bool signature_is_in_file(const char *path);
