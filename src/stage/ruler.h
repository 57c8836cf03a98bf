// Draws a ruler: a length between two points, or the diameter of the circle through three.
#pragma once

#include "overlay/overlay.h"
#include "stage/stage.h"

// Draws the lines, the points and the length in the overlay's pane. A ruler may have no points.
void ruler_draw(const ruler *ruler, const stage *stage, overlay *overlay);
void ruler_draw_legend(const ruler *ruler, const stage *stage, overlay *overlay);
