// The overlays that show size and direction: the grid and the axes. Each draws in the overlay's
// pane.
#pragma once

#include "overlay/overlay.h"

// Gives the colour of x, y or z.
static inline uint32_t axis_color(int axis)
{
    static const uint32_t colors[3] = {0xfff2636bu, 0xff8fd14fu, 0xff5aa2ffu};
    return colors[axis];
}

static inline vector axis_direction(int axis)
{
    return (vector){axis == 0, axis == 1, axis == 2};
}

// Gives the first of 1, 2, 5, 10, 20 and so on that is at least `length`.
double round_length(double length);

// Draws a grid on the ground under `bounds`; or behind them, in an orthographic view that would see
// the ground edge on. Gives the spacing of its lines.
double grid_draw(overlay *overlay, tumble_bounds bounds);

// Draws the scene's axes in the bottom left corner. Gives the side of the square that they take
// there.
double axes_draw(overlay *overlay);

// Gives the axis whose tip is at a place of the frame, or -1.
int axes_find(const pane *pane, const text_metric *metric, double x, double y);
