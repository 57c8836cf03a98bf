// What a pane shows over the model: the grid, a ruler, defects, bones, labels, the axes and a
// caption.
#pragma once

#include "overlay/overlay.h"
#include "stage/stage.h"

// Draws whichever of them the settings ask for, in the overlay's pane.
void annotations_draw(const stage *stage, const ruler *ruler, overlay *overlay);

// Draws the lines between the quad view's panes, which meet at the top left corner of the last.
void annotations_draw_dividers(overlay *overlay, rectangle last_pane);
