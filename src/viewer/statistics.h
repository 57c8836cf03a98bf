// The panel that says what a model holds.
#pragma once

#include "overlay/overlay.h"

void statistics_draw(const tumble_model *model, const char *title, double frame_seconds,
                     overlay *overlay);
