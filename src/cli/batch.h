#pragma once

#include "options/arguments.h"

// Does --output-dir. A model that fails gets its message and the rest go on, and the run then
// fails.
bool batch_run(const arguments *arguments, const assets *assets, tumble_error *error);
