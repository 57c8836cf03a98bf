#pragma once

#include "cli/offscreen.h"

// Does --benchmark on the model that `offscreen` has, and prints its JSON.
bool benchmark_run(offscreen *offscreen, tumble_error *error);
