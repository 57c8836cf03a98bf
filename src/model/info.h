// What the viewer and the command may ask of a model, beyond the public functions.
#pragma once

#include "base/string_list.h"

#include <tumble/model.h>

// Every file that was read: models, material libraries and textures.
const string_list *model_source_paths(const tumble_model *model);

// The OBJ object that a part's group is in, which may be "". Any other part is its own object.
const char *model_part_object(const tumble_model *model, size_t part);
