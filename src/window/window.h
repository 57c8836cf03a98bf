// The viewer in an SDL window.
#pragma once

#include "options/arguments.h"

// Runs until the user quits. `sample` is as for viewer_create(). A display that cannot be opened
// is TUMBLE_ERROR_UNSUPPORTED.
bool window_run(const arguments *arguments, const tumble_memory_file *sample, size_t sample_count,
                tumble_error *error);
