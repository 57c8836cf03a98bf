// Gives an OBJ file's materials their colours and textures.
#pragma once

#include "load/reader.h"

typedef struct mtl_name {
    const char *text;
    uint64_t line; // On which the name first appears.
} mtl_name;

// The distinct arguments of an OBJ file's `usemtl` or `mtllib` statements.
typedef struct mtl_names {
    key_table numbers;
    ARENA_LIST(mtl_name) list;
} mtl_names;

// Returns the name's number, or NO_VALUE when the arena fails.
uint32_t mtl_names_add(arena *arena, mtl_names *names, const char *name, uint64_t line);

typedef ARENA_LIST(char) mtl_text;

// Reads the `mtllib` statements' files, and adds the `usemtl` statements' materials to the scene.
// Before the call a run's material indexes `materials`, and afterwards the scene's. The empty name
// is the default material. `own_library` is text for mtl_parse(), and comes before the files.
bool mtl_load(reader *reader, const mtl_text *own_library, const mtl_names *libraries,
              const mtl_names *materials);
