// The shell command that gives a view again.
#pragma once

#include "options/arguments.h"

// Gives one line with no newline. free() releases it, and NULL is out of memory. The files, size,
// look, transform and overlays come from `arguments`. The view comes from `camera`, and --hide and
// --only from `hidden_parts`, which has a flag for each of the model's parts or is NULL.
char *command_for_view(const arguments *arguments, const tumble_camera *camera,
                       const tumble_model *model, const bool *hidden_parts);
