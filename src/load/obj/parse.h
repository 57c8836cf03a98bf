// Parses some lines of an OBJ file, knowing nothing of the lines before them.
#pragma once

#include "load/obj/chunk.h"

// Replaces what the chunk held, and reuses its memory. Returns false when out of memory.
bool obj_parse_chunk(obj_chunk *chunk, char *text, const char *end);
