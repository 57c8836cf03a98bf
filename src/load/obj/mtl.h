// Gives an OBJ file's materials their colours and textures.
#pragma once

#include "base/array.h"
#include "base/name_table.h"
#include "load/reader.h"

typedef struct mtl_names {
    name_table table;
    array lines; // A uint64_t for each name: the line where it first appears.
} mtl_names;

// Returns the name's number, or NO_NAME when out of memory.
uint32_t mtl_names_add(mtl_names *names, const char *name, uint64_t line);
void mtl_names_free(mtl_names *names);

// Reads the `mtllib` statements' files, and adds the `usemtl` statements' materials to the scene.
// The mesh's runs number those statements before, and the scene's materials after. The empty name
// is the default material. `own_library` is text for mtl_parse(), and comes before the files.
bool mtl_load(reader *reader, const array *own_library, const mtl_names *libraries,
              const mtl_names *materials);
