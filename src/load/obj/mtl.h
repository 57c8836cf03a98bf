// Gives an OBJ file's materials their colours and textures.
#pragma once

#include "base/name_table.h"
#include "load/reader.h"

// The distinct arguments of an OBJ file's `usemtl` or `mtllib` statements.
typedef struct mtl_names {
    name_table table;
    LIST_OF(uint64_t) lines; // The line on which each name first appears.
} mtl_names;

// Returns the name's number, or NO_NAME when out of memory.
uint32_t mtl_names_add(mtl_names *names, const char *name, uint64_t line);
void mtl_names_free(mtl_names *names);

typedef LIST_OF(char) mtl_text;

// Reads the `mtllib` statements' files, and adds the `usemtl` statements' materials to the scene.
// Before the call a run's material indexes `materials`, and afterwards the scene's. The empty name
// is the default material. `own_library` is text for mtl_parse(), and comes before the files.
bool mtl_load(reader *reader, const mtl_text *own_library, const mtl_names *libraries,
              const mtl_names *materials);
