// STL, binary or text. Its normals are often wrong, so they are left to be generated.
#pragma once

#include "load/reader.h"

// Binary STL is 80 bytes of anything, a count, and for each triangle a normal, three corners and
// two spare bytes. All of it is little-endian.
enum { STL_HEADER_SIZE = 84, STL_FACET_SIZE = 50 };

bool stl_read(reader *reader);

// Whether a file's size is just what a binary STL with its first 84 bytes would have.
bool stl_has_binary_size(const char *start, uint64_t size);

// stl_read() calls this for a file that is text.
bool stl_read_text(reader *reader);
