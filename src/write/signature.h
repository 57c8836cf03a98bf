// Tells the files that tumble writes from other people's.
#pragma once

#include <stdbool.h>

// What a PNG names as its software, and a GIF has as its comment.
#define SIGNATURE "tumble"

// Tells whether the file begins as tumble's pictures, depth maps or cameras do.
bool signature_is_in_file(const char *path);
