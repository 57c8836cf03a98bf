// The tools that answer questions about a model, and the actions that open and close them.
#pragma once

#include "viewer/tool.h"

extern const tool parts_tool, measure_tool, defects_tool, section_tool;

void parts_toggle(viewer *viewer, int unused);
void measure_toggle(viewer *viewer, int unused);
void defects_toggle(viewer *viewer, int unused);
void section_toggle(viewer *viewer, int unused);

static inline bool is_key_press(const input_event *event, uint32_t key)
{
    return event->kind == INPUT_KEY_DOWN && event->key == key;
}

// A line at the foot of the frame that says how to work a tool.
static inline void draw_hint(overlay *overlay, const char *text)
{
    const panel_row row = {.text = text, .color = OVERLAY_DIM_COLOR};
    overlay_panel(overlay, OVERLAY_BOTTOM_CENTER, &row, 1);
}

// How far from the pointer, in pixels, the user may have meant. A terminal knows only the cell.
static inline double pointer_reach(const text_metric *metric)
{
    return metric_has_cells(metric) ? metric->line_height : 10 * metric->scale;
}

// Enough for five digits of `length`, and never fewer than a survey's millimetres need.
static inline int decimals_for(double length)
{
    return length > 0 ? (int)fmin(fmax(4 - floor(log10(length)), 3), 20) : 3;
}
