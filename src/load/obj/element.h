// Parses an OBJ file's faces, lines and points.
#pragma once

#include "load/obj/chunk.h"

// Each takes the text after the keyword, and returns some place further on in the line.
const char *obj_element_parse(obj_chunk *chunk, element_kind kind, const char *start);
const char *obj_element_parse_face(obj_chunk *chunk, const char *text);

// Once the chunk is parsed, sets its `usage` and raises its `highest` indices.
void obj_element_scan_indices(obj_chunk *chunk, element_kind kind);
