// The distinct arguments of an OBJ file's `usemtl` or `mtllib` statements.
#pragma once

#include "base/array.h"
#include "base/name_table.h"

typedef struct mtl_names {
    name_table table;
    array lines; // A uint64_t for each name: the line where it first appears.
} mtl_names;

// Returns the name's number, or NO_NAME when out of memory.
uint32_t mtl_names_add(mtl_names *names, const char *name, uint64_t line);
void mtl_names_free(mtl_names *names);
