// What is drawn over the model in any picture: the grid, a ruler, defects, bones, labels, the axes,
// and the legends that explain them.
#pragma once

#include "overlay/overlay.h"
#include "stage/stage.h"

// The legend of the look's channel.

// The heights that the height channel's two ends stand for: those of what is framed.
void legend_height_range(const stage *stage, double range[2]);

void legend_draw(const stage *stage, overlay *overlay);

// Draws a ruler: a length between two points, or the diameter of the circle through three.

void ruler_draw_legend(const ruler *ruler, const stage *stage, overlay *overlay);

// Draws what the stage's analyses found, apart from the colours that they painted on the model.

void findings_draw_legends(const stage *stage, overlay *overlay);

// Draws whichever of them the settings ask for, in the overlay's pane.
void annotations_draw(const stage *stage, const ruler *ruler, overlay *overlay);

// Draws the lines between the quad view's panes, which meet at the top left corner of the last.
void annotations_draw_dividers(overlay *overlay, rectangle last_pane);
