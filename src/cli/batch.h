#pragma once

#include "options/arguments.h"

// Does --output-dir. A model that fails gets its message and the rest go on; this then fails too.
bool batch_run(const arguments *arguments, const assets *assets, tumble_error *error);
