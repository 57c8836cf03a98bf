// The material libraries that an OBJ file names, each found and parsed once.
#pragma once

#include "base/name_table.h"
#include "load/obj/mtl_names.h"
#include "load/obj/mtl_parse.h"

// Zero-initialise it, then set `reader`.
typedef struct library_set {
    reader *reader;
    name_table paths;    // The libraries that have been tried.
    mtl_library library; // The materials that they define.
    string_list images;  // The path of every image that they name.
    bool wants_namesake; // Set to read the library that has the model's own name.
    bool lacks_library;  // When set, an undefined material needs no warning of its own.
} library_set;

// Adds the materials that the model defines in its own text. Returns false when out of memory.
bool library_set_add_text(library_set *set, const array *text);

// A library that is missing or unreadable is a warning. Returns false when out of memory.
bool library_set_read(library_set *set, const mtl_names *libraries, const mtl_names *materials);
void library_set_free(library_set *set);
