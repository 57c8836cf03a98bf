// The legend of the look's channel.
#pragma once

#include "overlay/overlay.h"
#include "stage/stage.h"

// The heights that the height channel's two ends stand for: those of what is framed.
void legend_height_range(const stage *stage, double range[2]);

void legend_draw(const stage *stage, overlay *overlay);
