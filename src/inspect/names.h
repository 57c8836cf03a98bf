// The names by which a user selects a part, for callers that write such names themselves.
#pragma once

#include "base/name_table.h"

#include <tumble/model.h>

// Room for two of the longest names that an OBJ file gives.
enum { PART_FULL_NAME_SIZE = 2 * 4096 };

// Writes "object/name", and returns `full_name`.
const char *part_full_name(char full_name[PART_FULL_NAME_SIZE], const tumble_model *model,
                           size_t part);

// Adds each text that tumble_model_part_matches() tries a glob on. False is out of memory.
bool part_list_aliases(name_table *aliases, const tumble_model *model, size_t part);
