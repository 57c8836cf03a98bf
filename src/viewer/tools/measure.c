// The ruler: the distance between two clicks on the model, or the diameter of the circle through
// three.
#include "math/circle.h"
#include "os/memory.h"
#include "overlay/segment.h"
#include "viewer/tools/snap.h"
#include "viewer/tools/tool.h"
#include "viewer/units.h"
#include "write/decimal.h"

#include <stdio.h>

#define RULER_COLOR 0xffffd23fu
#define OUTLINE_COLOR 0xd0101216u

enum { NUMBER_SIZE = 64, CIRCLE_SIDES = 96 };

typedef struct measuring {
    bool is_open; // A ruler in the settings keeps the tool open too.
    bool wants_circle;
    // The next ruler has the points clicked so far, and then `aim`. It replaces the last when done.
    ruler next;
    vector aim;
    // A mouse reports far oftener than frames are drawn, so `aim` follows the pointer only then.
    pane pane;
    double x, y, reach;
    bool has_moved;
} measuring;

static bool is_open(const stage *stage, const measuring *measuring)
{
    return measuring->is_open || stage->settings.ruler.point_count > 0;
}

static bool wants_circle(const stage *stage, const measuring *measuring)
{
    return measuring->wants_circle || stage->settings.ruler.point_count == 3;
}

static void close_tool(stage *stage, measuring *measuring)
{
    *measuring = (struct measuring){0};
    stage->settings.ruler.point_count = 0;
}

// Shift asks for a diameter. The key for the other kind of ruler changes over, and does not close.
static void toggle(workspace *workspace, void *state)
{
    measuring *measuring = state;
    stage *stage = &workspace->stage;
    const bool asks_for_circle = workspace->motion.is_shift_held;
    const bool opens =
        !is_open(stage, measuring) || wants_circle(stage, measuring) != asks_for_circle;
    close_tool(stage, measuring);
    measuring->is_open = opens;
    measuring->wants_circle = opens && asks_for_circle;
}

static bool find_aim(const stage *stage, measuring *measuring)
{
    const tumble_look look = stage_look(stage);
    measuring->has_moved = false;
    return snap_to_model(stage->model, &look, &measuring->pane, measuring->x, measuring->y,
                         measuring->reach, &measuring->aim);
}

static bool ruler_has_point(const ruler *ruler, vector point)
{
    for (size_t i = 0; i < ruler->point_count; i++)
        if (vector_length(vector_subtract(point, vector_from(ruler->points[i]))) == 0)
            return true;
    return false;
}

static void place_point(workspace *workspace, measuring *measuring)
{
    ruler *next = &measuring->next;
    measuring->is_open = true;
    measuring->wants_circle = wants_circle(&workspace->stage, measuring);
    // The second click of a double click takes the first back.
    if (ruler_has_point(next, measuring->aim)) {
        next->point_count--;
        return;
    }
    vector_store(next->points[next->point_count++], measuring->aim);
    if (next->point_count < (measuring->wants_circle ? 3 : 2))
        return;
    if (measuring->wants_circle && !ruler_circle(next, &(circle){0})) {
        notices_announce(&workspace->notices, "Those points are in line, and make no circle");
        next->point_count--;
        return;
    }
    workspace->stage.settings.ruler = *next;
    next->point_count = 0;
}

// Clicks are passed on, so that a double click still sets the pivot.
static bool handle(workspace *workspace, void *state, const input_event *event)
{
    measuring *measuring = state;
    stage *stage = &workspace->stage;
    if (!is_open(stage, measuring))
        return false;
    if (is_key_press(event, INPUT_ESCAPE)) {
        close_tool(stage, measuring);
        return true;
    }
    const bool is_aiming = event->kind == INPUT_MOTION && measuring->next.point_count > 0;
    if (event->kind != INPUT_CLICK && !is_aiming)
        return false;
    measuring->pane = *motion_active_pane(&workspace->motion);
    measuring->x = event->x;
    measuring->y = event->y;
    measuring->reach = metric_pointer_reach(&workspace->metric);
    measuring->has_moved = true;
    if (event->kind == INPUT_CLICK && find_aim(stage, measuring))
        place_point(workspace, measuring);
    workspace->wants_frame = true;
    return false;
}

static ruler ruler_on_show(const stage *stage, const measuring *measuring)
{
    if (measuring->next.point_count == 0)
        return stage->settings.ruler;
    ruler ruler = measuring->next;
    vector_store(ruler.points[ruler.point_count++], measuring->aim);
    return ruler;
}

// The places are those that suit `length`, so that a ruler's numbers line up.
static quantity format_length(const stage *stage, const overlay *overlay, double value,
                              double length)
{
    return units_format(stage->model, overlay, LENGTH, "%.*f", decimal_places_for(length),
                        fabs(value));
}

static bool needs_depth(const stage *stage, const void *state)
{
    return is_open(stage, state);
}

// Gives the point that is some sides round the circle from `start`.
static vector around(const circle *circle, vector start, int sides)
{
    const vector spoke = vector_subtract(start, circle->center);
    const vector beside = vector_cross(circle->normal, spoke);
    const double angle = 2 * M_PI * sides / CIRCLE_SIDES;
    return vector_add(circle->center, vector_add(vector_scale(spoke, cos(angle)),
                                                 vector_scale(beside, sin(angle))));
}

// Gives the ends of what is measured: a circle's diameter, or else the first two points.
static bool find_span(const ruler *ruler, circle *circle, vector ends[2])
{
    const bool is_circle = ruler_circle(ruler, circle);
    ends[0] = vector_from(ruler->points[0]);
    ends[1] = is_circle ? around(circle, ends[0], CIRCLE_SIDES / 2) : vector_from(ruler->points[1]);
    return is_circle;
}

static void draw_ruler(overlay *overlay, const ruler *ruler, uint32_t color, double spread)
{
    const pen line = {color, 2 + spread, .hidden_opacity = 0.5};
    circle circle;
    vector ends[2];
    if (find_span(ruler, &circle, ends))
        for (int i = 0; i < CIRCLE_SIDES; i++)
            overlay_line(overlay, around(&circle, ends[0], i), around(&circle, ends[0], i + 1),
                         line);
    overlay_line(overlay, ends[0], ends[1], line);
    for (size_t i = 0; i < ruler->point_count; i++)
        overlay_dot(overlay, vector_from(ruler->points[i]),
                    (pen){color, 7 + spread, .hidden_opacity = 0.5});
}

static bool draw(const stage *stage, void *state, overlay *overlay)
{
    measuring *measuring = state;
    if (measuring->has_moved)
        find_aim(stage, measuring);
    const ruler ruler = ruler_on_show(stage, measuring);
    if (ruler.point_count == 0)
        return true;
    draw_ruler(overlay, &ruler, OUTLINE_COLOR, 2);
    draw_ruler(overlay, &ruler, RULER_COLOR, 0);
    vector ends[2];
    find_span(&ruler, &(circle){0}, ends);
    const double length = vector_length(vector_subtract(ends[1], ends[0]));
    if (length > 0)
        overlay_label(overlay, vector_scale(vector_add(ends[0], ends[1]), 0.5), RULER_COLOR,
                      format_length(stage, overlay, length, length).text);
    return true;
}

static void draw_circle_legend(const stage *stage, const circle *circle, overlay *overlay)
{
    const double diameter = 2 * circle->radius;
    const int places = decimal_places_for(diameter);
    const quantity texts[] = {format_length(stage, overlay, diameter, diameter),
                              format_length(stage, overlay, circle->radius, diameter)};
    char center[3 * NUMBER_SIZE];
    // Rounding first keeps a centre that is almost 0 from showing as -0.
    const double step = pow(10, -places);
    snprintf(center, sizeof center, "%.*f, %.*f, %.*f", places,
             round(circle->center.x / step) * step + 0.0, places,
             round(circle->center.y / step) * step + 0.0, places,
             round(circle->center.z / step) * step + 0.0);
    const panel_row rows[] = {
        {"Diameter", texts[0].text, .color = RULER_COLOR},
        {"radius", texts[1].text, .color = OVERLAY_DIM_COLOR},
        {"centre", center, .color = OVERLAY_DIM_COLOR},
    };
    overlay_panel(overlay, OVERLAY_TOP_RIGHT, rows, COUNT_OF(rows));
}

static void draw_legend(const stage *stage, void *state, overlay *overlay)
{
    const ruler ruler = ruler_on_show(stage, state);
    // In a small picture the panel would cover the ruler, which has its length beside it.
    if (overlay_is_narrower(overlay, 320) || ruler.point_count == 0)
        return;
    circle circle;
    vector ends[2];
    if (find_span(&ruler, &circle, ends)) {
        draw_circle_legend(stage, &circle, overlay);
        return;
    }
    const vector span = vector_subtract(ends[1], ends[0]);
    const double length = vector_length(span);
    const double parts[] = {length, span.x, span.y, span.z};
    quantity texts[COUNT_OF(parts)];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        texts[i] = format_length(stage, overlay, parts[i], length);
    const panel_row rows[] = {
        {"Length", texts[0].text, .color = RULER_COLOR},
        {"along x", texts[1].text, .color = OVERLAY_DIM_COLOR},
        {"along y", texts[2].text, .color = OVERLAY_DIM_COLOR},
        {"along z", texts[3].text, .color = OVERLAY_DIM_COLOR},
    };
    overlay_panel(overlay, OVERLAY_TOP_RIGHT, rows, COUNT_OF(rows));
}

static void draw_panels(workspace *workspace, void *state, overlay *overlay)
{
    // They go by the kind of ruler, and by how many points it has so far.
    static const char *const hints[2][3] = {
        {"Measure: click two points on the model   Shift+M diameter",
         "Measure: click the second point"},
        {"Diameter: click three points on a rim   M length", "Diameter: click the second point",
         "Diameter: click the third point"},
    };
    const measuring *measuring = state;
    if (is_open(&workspace->stage, measuring))
        overlay_hint(
            overlay,
            hints[wants_circle(&workspace->stage, measuring)][measuring->next.point_count]);
}

const tool measure_tool = {
    .state_size = sizeof(measuring),
    .needs_depth = needs_depth,
    .draw = draw,
    .draw_legend = draw_legend,
    .toggle = toggle,
    .draw_panels = draw_panels,
    .handle = handle,
};
