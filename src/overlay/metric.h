// Lengths that suit both a display and a terminal's cells.
#pragma once

#include "overlay/pane.h"

// How much room a front end's text takes, in pixels.
typedef struct text_metric {
    double (*width)(void *context, const char *text);
    void *context;
    double line_height;
    // When this is not 0, items and the pointer fall on whole cells of this by `line_height`.
    double cell_width;
    // The pixels for each of an ordinary display's, so 2 on HiDPI. It scales pens and margins.
    double scale;
    // The model's lines must be this wide to survive. With 0 they go by the picture's size.
    double line_width;
    bool is_ascii; // Other characters cannot be shown.
} text_metric;

static inline bool metric_has_cells(const text_metric *metric)
{
    return metric->cell_width > 0;
}

// Gives how far from the pointer, in pixels, the user may have meant. A terminal knows only the
// cell.
static inline double metric_pointer_reach(const text_metric *metric)
{
    return metric_has_cells(metric) ? metric->line_height : 10 * metric->scale;
}

// Gives how far the pointer may move between a press and a release that are still a click.
static inline double metric_click_slip(const text_metric *metric)
{
    return metric_has_cells(metric) ? 0 : 3 * metric->scale;
}

// Gives a length that is `pixels` on an ordinary display, and a number of cells in a terminal.
static inline double metric_across(const text_metric *metric, double pixels, double cells)
{
    return metric_has_cells(metric) ? cells * metric->cell_width : round(pixels * metric->scale);
}

// A terminal has no rows to spare for padding.
static inline double metric_down(const text_metric *metric, double pixels)
{
    return metric_across(metric, pixels, 0);
}

// Moves a corner up and left onto a whole pixel or cell.
static inline rectangle metric_snap(const text_metric *metric, rectangle area)
{
    const double step_x = metric_has_cells(metric) ? metric->cell_width : 1;
    const double step_y = metric_has_cells(metric) ? metric->line_height : 1;
    const double rounding_error = 1e-6;
    area.x = floor(area.x / step_x + rounding_error) * step_x;
    area.y = floor(area.y / step_y + rounding_error) * step_y;
    return area;
}
