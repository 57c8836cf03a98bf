// Gives an OBJ file's materials their colours and textures.
#pragma once

#include "base/array.h"
#include "base/name_table.h"
#include "load/reader.h"
#include "load/text/statement.h"

// The distinct arguments of an OBJ statement, each with the line where it first stands.
typedef struct mtl_names {
    name_table table;
    array lines;
} mtl_names;

// The name's number; NO_NAME is out of memory.
uint32_t mtl_names_add(mtl_names *names, const char *name, uint64_t line);
void mtl_names_free(mtl_names *names);

// Reads the `mtllib` statements' files, and adds the `usemtl` statements' materials to the scene.
// The mesh's runs number those statements before, and the scene's materials after. The empty name
// is the default material.
bool mtl_load(reader *reader, const mtl_names *libraries, const mtl_names *materials);
