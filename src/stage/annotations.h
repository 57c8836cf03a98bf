// What is drawn over the model in any picture: the grid, a ruler, defects, bones, labels, the axes,
// and the legends that explain them.
#pragma once

#include "overlay/overlay.h"
#include "stage/stage.h"

// Draws whatever the settings ask for, in the overlay's pane.
void annotations_draw(const stage *stage, int pane, const ruler *ruler, overlay *overlay);

// Draws the lines that part a pane from the panes to its left and above it.
void annotations_draw_dividers(overlay *overlay, rectangle area);

// Draws the legends of the channel, the ruler and the analyses, once for the whole frame.
void annotations_draw_legends(const stage *stage, const ruler *ruler, overlay *overlay);

// Gives the heights that the two ends of the height channel stand for, which span what is framed.
void annotations_height_range(const stage *stage, double range[2]);
