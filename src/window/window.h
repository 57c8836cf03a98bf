// The viewer in an SDL window.
#pragma once

#include "options/arguments.h"

// Runs until the user quits. A display that cannot be opened
// is TUMBLE_ERROR_UNSUPPORTED.
bool window_run(const arguments *arguments, const assets *assets, tumble_error *error);
