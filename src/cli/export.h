// --output, --depth and --camera, for one frame or a turntable.
#pragma once

#include "cli/offscreen.h"

// Draws the offscreen's model and saves its files. `stem` is as for names_format().
bool export_frames(offscreen *offscreen, const char *stem, tumble_error *error);

// Only the last of `count` frames round the model, which is where a benchmark ends.
bool export_last_frame(offscreen *offscreen, uint32_t count, tumble_error *error);
