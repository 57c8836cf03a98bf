#include "stage/ruler.h"

#include "os/memory.h"
#include "overlay/segment.h"
#include "stage/units.h"
#include "write/decimal.h"

#include <stdio.h>

#define RULER_COLOR 0xffffd23fu
#define OUTLINE_COLOR 0xd0101216u

enum { NUMBER_SIZE = 64, CIRCLE_SIDES = 96 };

// The places are those that suit `length`, so that a ruler's numbers line up.
static quantity format_length(const stage *stage, const overlay *overlay, double value,
                              double length)
{
    return units_format(stage->model, overlay, LENGTH, "%.*f", decimal_places_for(length),
                        fabs(value));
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

static void draw_strokes(overlay *overlay, const ruler *ruler, uint32_t color, double spread)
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

void ruler_draw(const ruler *ruler, const stage *stage, overlay *overlay)
{
    if (ruler->point_count == 0)
        return;
    draw_strokes(overlay, ruler, OUTLINE_COLOR, 2);
    draw_strokes(overlay, ruler, RULER_COLOR, 0);
    vector ends[2];
    find_span(ruler, &(circle){0}, ends);
    const double length = vector_length(vector_subtract(ends[1], ends[0]));
    if (length > 0)
        overlay_label(overlay, vector_scale(vector_add(ends[0], ends[1]), 0.5), RULER_COLOR,
                      format_length(stage, overlay, length, length).text);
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

void ruler_draw_legend(const ruler *ruler, const stage *stage, overlay *overlay)
{
    // In a small picture the panel would cover the ruler, which has its length beside it.
    if (overlay_is_narrower(overlay, 320) || ruler->point_count == 0)
        return;
    circle circle;
    vector ends[2];
    if (find_span(ruler, &circle, ends)) {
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
