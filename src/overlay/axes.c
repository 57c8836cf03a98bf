#include "overlay/guides.h"

#include "overlay/segment.h"

#define LETTER_COLOR 0xff15171bu

// These are in an ordinary display's pixels.
static const double ARM_LENGTH = 32, DISC_SIZE = 17;

// A letter is a few lines, each x1, y1, x2, y2, so that the axes need no font.
static void draw_letter(overlay *overlay, screen_point center, int axis)
{
    static const double lines[3][3][4] = {
        {{-1, -1, 1, 1}, {1, -1, -1, 1}, {0, 0, 0, 0}},
        {{-1, -1, 0, 0}, {1, -1, 0, 0}, {0, 0, 0, 1}},
        {{-1, -1, 1, -1}, {1, -1, -1, 1}, {-1, 1, 1, 1}},
    };
    const double width = 2.9 * overlay->metric.scale, height = 3.6 * overlay->metric.scale;
    for (int i = 0; i < 3; i++) {
        const double *line = lines[axis][i];
        const screen_point from = {center.x + line[0] * width, center.y + line[1] * height, 0};
        const screen_point to = {center.x + line[2] * width, center.y + line[3] * height, 0};
        overlay_flat_line(overlay, from, to, (pen){LETTER_COLOR, .width = 1.4});
    }
}

static void draw_tip(overlay *overlay, screen_point tip, int axis)
{
    const uint32_t color = axis_color(axis);
    if (metric_has_cells(&overlay->metric)) {
        overlay_text(overlay, tip.x, tip.y, INFINITY, color, (char[]){(char)('X' + axis), '\0'});
        return;
    }
    overlay_flat_line(overlay, tip, tip, (pen){color, .width = DISC_SIZE});
    draw_letter(overlay, tip, axis);
}

typedef struct gizmo {
    screen_point center, tips[3];
    double side; // Of the square that it takes in the corner.
} gizmo;

static gizmo place_gizmo(const overlay *overlay)
{
    const text_metric *metric = &overlay->metric;
    const bool has_cells = metric_has_cells(metric);
    const double length = overlay_is_narrower(overlay, 200) ? ARM_LENGTH / 2 : ARM_LENGTH;
    const double arm = has_cells ? 2.5 * metric->line_height : length * metric->scale;
    const double radius = arm + (has_cells ? metric->line_height : DISC_SIZE * metric->scale) / 2;
    const double inset = radius + overlay_margin(overlay);
    const rectangle area = overlay->pane->area;
    gizmo gizmo = {{area.x + inset, area.y + area.height - inset, 0}, .side = inset + radius};

    vector right, up, back;
    camera_axes(&overlay->pane->camera, &right, &up, &back);
    for (int axis = 0; axis < 3; axis++) {
        const vector direction = vector_scale(axis_direction(axis), arm);
        gizmo.tips[axis] = (screen_point){gizmo.center.x + vector_dot(direction, right),
                                          gizmo.center.y - vector_dot(direction, up),
                                          -vector_dot(direction, back)};
    }
    return gizmo;
}

int axes_find(const pane *pane, const text_metric *metric, double x, double y)
{
    const gizmo gizmo = place_gizmo(&(overlay){.pane = pane, .metric = *metric});
    const screen_point *tips = gizmo.tips;
    int found = -1;
    for (int axis = 0; axis < 3; axis++)
        if (hypot(tips[axis].x - x, tips[axis].y - y) <= metric_pointer_reach(metric) &&
            (found < 0 || tips[axis].depth < tips[found].depth))
            found = axis;
    return found;
}

double axes_draw(overlay *overlay)
{
    gizmo gizmo = place_gizmo(overlay);
    screen_point *tips = gizmo.tips;
    for (int axis = 0; axis < 3; axis++)
        overlay_flat_line(
            overlay, gizmo.center, tips[axis],
            (pen){axis_color(axis), .width = metric_has_cells(&overlay->metric) ? 1 : 2});
    // The farthest axis is drawn first.
    for (int drawn = 0; drawn < 3; drawn++) {
        int farthest = 0;
        for (int axis = 1; axis < 3; axis++)
            if (tips[axis].depth > tips[farthest].depth)
                farthest = axis;
        draw_tip(overlay, tips[farthest], farthest);
        tips[farthest].depth = -INFINITY;
    }
    return gizmo.side;
}
