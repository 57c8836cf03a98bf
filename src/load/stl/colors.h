// The two ways of keeping a 15-bit colour in the spare bytes of a binary STL's facets.
#pragma once

#include "load/reader.h"

// Colours the reader's mesh. `attributes` has each triangle's spare bytes, or is NULL when all of
// them are zero.
bool stl_add_colors(reader *reader, const char *header, const uint16_t *attributes);
