// Tells the files that tumble writes from other people's.
#pragma once

#include <stdbool.h>

// A PNG and a camera file name this as their software, and a GIF has it as its comment.
#define SIGNATURE "tumble"
// An NPY file's header is Python source with no room for another key, so it ends in a comment.
#define NPY_SIGNATURE "# " SIGNATURE "\n"

// Tells whether the file has the signature where tumble's writers put it.
bool signature_is_in_file(const char *path);
