// The one table of options, which gives the parser, --help and the `C` key's command.
#pragma once

#include "options/option.h"

// It ends with an entry that has no name.
extern const option OPTIONS[];

// Choices that are also shown elsewhere, each in the order of its enum and ending in NULL.
extern const char *const STYLE_NAMES[];
extern const char *const SHADING_NAMES[];
extern const char *const CHANNEL_NAMES[];
extern const char *const CPU_NAMES[]; // They start at TUMBLE_CPU_BASELINE.
