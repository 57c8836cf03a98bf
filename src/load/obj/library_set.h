// The material libraries that an OBJ file names, each found and parsed once.
#pragma once

#include "load/finder.h"
#include "load/obj/mtl.h"
#include "load/obj/mtl_parse.h"

// Zero, with the reader here and in the finder, is ready.
typedef struct library_set {
    reader *reader;
    finder finder;
    name_table paths;    // Of the libraries tried.
    mtl_library library; // All that they define.
    string_list images;  // The path of every one that they name.
    bool wants_namesake;
    bool lacks_library; // Which explains any undefined material.
} library_set;

// A library that is missing or unreadable is a warning. False is out of memory.
bool library_set_read(library_set *set, const mtl_names *libraries, const mtl_names *materials);
void library_set_free(library_set *set);
