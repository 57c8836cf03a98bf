// Draws frames with no screen, and saves them as --output and its companions ask, or times them.
#pragma once

#include "options/arguments.h"

// Saves one model's files, or does --benchmark on the model.
bool export_scene(const arguments *arguments, const assets *assets, const tumble_model *model,
                  tumble_error *error);

// Does --output-dir. A model that fails gets its message and the rest go on, and the run then
// fails.
bool export_batch(const arguments *arguments, const assets *assets, tumble_error *error);
