#pragma once

#include "cli/offscreen.h"

// --benchmark, on the easel's model. Prints its JSON.
bool benchmark_run(easel *easel, tumble_error *error);
