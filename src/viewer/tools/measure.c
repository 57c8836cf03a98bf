// The ruler: two clicks on the model, and the distance between them.
#include "os/memory.h"
#include "overlay/segment.h"
#include "viewer/tools/snap.h"
#include "viewer/tools/tool.h"
#include "write/decimal.h"

#include <stdio.h>

#define RULER_COLOR 0xffffd23fu
#define OUTLINE_COLOR 0xd0101216u

enum { NUMBER_SIZE = 48 };

typedef struct measuring {
    bool is_open; // A ruler keeps the tool open too.
    // The next ruler, from the first click to the pointer. It replaces the last only when done.
    bool has_start;
    vector start, end;
    // The pointer. A mouse reports far oftener than frames are drawn, so `end` follows only then.
    pane pane;
    double x, y, reach;
    bool has_moved;
} measuring;

static bool is_open(const stage *stage, const measuring *measuring)
{
    return measuring->is_open || stage->settings.has_ruler;
}

static void toggle(workspace *workspace, void *state)
{
    stage *stage = &workspace->stage;
    measuring *measuring = state;
    measuring->is_open = !is_open(stage, measuring);
    measuring->has_start = stage->settings.has_ruler = false;
}

static bool find_aim(const stage *stage, measuring *measuring, vector *point)
{
    const tumble_look look = stage_look(stage);
    measuring->has_moved = false;
    return snap_to_model(stage->model, &look, &measuring->pane, measuring->x, measuring->y,
                         measuring->reach, point);
}

static void place_end(settings *settings, measuring *measuring, vector point)
{
    measuring->is_open = true;
    measuring->has_start = !measuring->has_start;
    if (measuring->has_start) {
        measuring->start = measuring->end = point;
    } else if (vector_length(vector_subtract(point, measuring->start)) > 0) {
        settings->has_ruler = true;
        vector_store(settings->ruler[0], measuring->start);
        vector_store(settings->ruler[1], point);
    }
}

// Clicks are passed on, so that a double click still sets the pivot.
static bool handle(workspace *workspace, void *state, const input_event *event)
{
    measuring *measuring = state;
    stage *stage = &workspace->stage;
    if (!is_open(stage, measuring))
        return false;
    if (is_key_press(event, INPUT_ESCAPE)) {
        toggle(workspace, state);
        return true;
    }
    if (event->kind != INPUT_CLICK && (event->kind != INPUT_MOTION || !measuring->has_start))
        return false;
    measuring->pane = *motion_active_pane(&workspace->motion);
    measuring->x = event->x;
    measuring->y = event->y;
    measuring->reach = metric_pointer_reach(&workspace->metric);
    measuring->has_moved = true;
    vector point;
    if (event->kind == INPUT_CLICK && find_aim(stage, measuring, &point))
        place_end(&stage->settings, measuring, point);
    workspace->wants_frame = true;
    return false;
}

static bool ruler_on_show(const stage *stage, const measuring *measuring, vector ends[2])
{
    ends[0] = measuring->has_start ? measuring->start : vector_from(stage->settings.ruler[0]);
    ends[1] = measuring->has_start ? measuring->end : vector_from(stage->settings.ruler[1]);
    return measuring->has_start || stage->settings.has_ruler;
}

static char *format_length(char text[NUMBER_SIZE], double value, double length)
{
    snprintf(text, NUMBER_SIZE, "%.*f", decimal_places_for(length), fabs(value));
    return text;
}

static bool needs_depth(const stage *stage, const void *state)
{
    return is_open(stage, state);
}

static void draw_ruler(overlay *overlay, const vector ends[2], uint32_t color, double spread)
{
    overlay_line(overlay, ends[0], ends[1], (pen){color, 2 + spread, .hidden_opacity = 0.5});
    for (int end = 0; end < 2; end++)
        overlay_dot(overlay, ends[end], (pen){color, 7 + spread, .hidden_opacity = 0.5});
}

static bool draw(const stage *stage, void *state, overlay *overlay)
{
    measuring *measuring = state;
    if (measuring->has_moved)
        find_aim(stage, measuring, &measuring->end);
    vector ends[2];
    if (!ruler_on_show(stage, measuring, ends))
        return true;
    draw_ruler(overlay, ends, OUTLINE_COLOR, 2);
    draw_ruler(overlay, ends, RULER_COLOR, 0);
    const double length = vector_length(vector_subtract(ends[1], ends[0]));
    char text[NUMBER_SIZE];
    if (length > 0)
        overlay_label(overlay, vector_scale(vector_add(ends[0], ends[1]), 0.5), RULER_COLOR,
                      format_length(text, length, length));
    return true;
}

static void draw_legend(const stage *stage, void *state, overlay *overlay)
{
    vector ends[2];
    // In a small picture the panel would cover the ruler, which has its length beside it.
    if (overlay_is_narrower(overlay, 320) || !ruler_on_show(stage, state, ends))
        return;
    const vector span = vector_subtract(ends[1], ends[0]);
    const double length = vector_length(span);
    char texts[4][NUMBER_SIZE];
    const panel_row rows[] = {
        {"Length", format_length(texts[0], length, length), .color = RULER_COLOR},
        {"along x", format_length(texts[1], span.x, length), .color = OVERLAY_DIM_COLOR},
        {"along y", format_length(texts[2], span.y, length), .color = OVERLAY_DIM_COLOR},
        {"along z", format_length(texts[3], span.z, length), .color = OVERLAY_DIM_COLOR},
    };
    overlay_panel(overlay, OVERLAY_TOP_RIGHT, rows, COUNT_OF(rows));
}

static void draw_panels(workspace *workspace, void *state, overlay *overlay)
{
    measuring *measuring = state;
    if (is_open(&workspace->stage, measuring))
        overlay_hint(overlay, measuring->has_start ? "Measure: click the second point"
                                                   : "Measure: click two points on the model");
}

const tool measure_tool = {
    .state_size = sizeof(measuring),
    .needs_depth = needs_depth,
    .draw = draw,
    .draw_legend = draw_legend,
    .draw_panels = draw_panels,
    .toggle = toggle,
    .handle = handle,
};
