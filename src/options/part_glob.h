// Which parts the argument of --hide or --only selects.
#pragma once

#include "base/name_table.h"

#include <tumble/model.h>

// This has room for two of the longest names that an OBJ file gives.
enum { PART_PATH_SIZE = 2 * 4096 };

// Writes "object/name", and gives `path`.
const char *part_path(char path[PART_PATH_SIZE], const tumble_model *model, size_t part);

// A glob is tried on the part's name; and for a group, on each word of that, on its object and on
// "object/name". "#3" is the third part and no other.
bool part_glob_matches(const char *glob, const tumble_model *model, size_t part);

// Adds each text that a glob is tried on. Returns false when memory runs out.
bool part_add_aliases(name_table *aliases, const tumble_model *model, size_t part);
