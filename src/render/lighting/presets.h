// The built-in environments, which are painted when they are first wanted.
#pragma once

#include "model/panorama.h"

// Returns false when out of memory.
bool preset_paint(image *panorama, tumble_preset preset);
