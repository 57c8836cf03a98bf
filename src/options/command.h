// The shell command that gives a view again.
#pragma once

#include "options/arguments.h"

// Gives one line with no newline. free() releases it, and NULL is out of memory. The files, size,
// look, transform and overlays are those of `arguments`. Its own view, --hide and --only give way
// to `camera` and to `hidden_parts`, which has an entry for each of the model's parts or is NULL.
char *command_for_view(const arguments *arguments, const tumble_camera *camera,
                       const tumble_model *model, const bool *hidden_parts);
