#pragma once

#include "cli/offscreen.h"

// --benchmark, on the offscreen's model. Prints its JSON.
bool benchmark_run(offscreen *offscreen, tumble_error *error);
