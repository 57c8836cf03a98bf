// --output and the files that go with it, for one frame or a series.
#pragma once

#include "cli/offscreen.h"
#include "cli/overwrite_check.h"

// Draws the model and saves its files. `stem` is as for names_format(). Unless
// `replacements` is NULL, those that would replace others wait there.
bool export_frames(offscreen *offscreen, const char *stem, replacements *replacements,
                   tumble_error *error);

// Saves only the last of `count` frames round the model, which is where a benchmark ends.
bool export_last_frame(offscreen *offscreen, uint32_t count, tumble_error *error);
