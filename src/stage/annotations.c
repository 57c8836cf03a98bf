#include "stage/annotations.h"

#include "inspect/parts.h"
#include "math/bounds.h"
#include "model/info.h"
#include "options/options.h"
#include "os/memory.h"
#include "os/path.h"
#include "overlay/guides.h"
#include "overlay/segment.h"
#include "stage/units.h"
#include "write/decimal.h"

#include <stdio.h>
#include <string.h>

enum { MAX_CLASS_ROWS = 40, SCALE_MARKS = 5 };

void annotations_height_range(const stage *stage, double range[2])
{
    const vector up = vector_from(stage->settings.view.up);
    const double middle = vector_dot(up, bounds_center(stage->subject));
    range[0] = middle - bounds_reach(stage->subject, up);
    range[1] = middle + bounds_reach(stage->subject, up);
}

static void add_mark(sheet *legend, tumble_channel channel, double value, quantity name)
{
    sheet_add_quantity(
        legend, (panel_row){.swatch = 0xff000000 | tumble_channel_color(channel, value)}, name);
}

// The digits are enough to tell the marks apart.
static void add_scale(sheet *legend, const stage *stage, const overlay *overlay,
                      const double range[2])
{
    const tumble_channel channel = stage->settings.look.channel;
    const double span = range[1] - range[0];
    const int decimals = span > 0 ? (int)fmin(fmax(2 - floor(log10(span)), 0), 12) : 2;
    for (int mark = SCALE_MARKS - 1; mark >= 0; mark--) {
        const double fraction = mark / (SCALE_MARKS - 1.0), exact = range[0] + fraction * span;
        const double value = fabs(exact) < 0.5 * pow(10, -decimals) ? 0 : exact;
        add_mark(legend, channel, fraction,
                 channel == TUMBLE_CHANNEL_HEIGHT
                     ? units_format(stage->model, overlay, LENGTH, "%.*f", decimals, value)
                     : quantity_format("%.*f", decimals, value));
    }
}

// A hidden class keeps its row, so that a click can bring the class back.
static void add_classes(sheet *legend, const point_scalars *scalars, const bool *hidden)
{
    static const char *const names[] = {
        "Never classified",  "Unassigned",      "Ground",    "Low vegetation",
        "Medium vegetation", "High vegetation", "Building",  "Low noise",
        "Key point",         "Water",           "Rail",      "Road",
        "Overlap",           "Guard wire",      "Conductor", "Tower",
        "Insulator",         "Bridge deck",     "High noise"};
    for (uint32_t i = 0; i < TUMBLE_CLASS_COUNT && legend->count < MAX_CLASS_ROWS; i++) {
        const char *name = scalars->has_survey_classes && i < COUNT_OF(names) ? names[i] : "";
        if (!(scalars->classes[i / 64] >> i % 64 & 1))
            continue;
        const quantity text = quantity_format("%u %s", i, name);
        if (hidden[i])
            sheet_add_quantity(
                legend, (panel_row){.color = OVERLAY_DIM_COLOR, .swatch = OVERLAY_BUTTON_COLOR},
                text);
        else
            add_mark(legend, TUMBLE_CHANNEL_CLASS, i, text);
    }
}

static void draw_channel_legend(const stage *stage, overlay *overlay)
{
    const tumble_channel channel = stage->settings.look.channel;
    if (channel == TUMBLE_CHANNEL_NONE || channel == TUMBLE_CHANNEL_EMISSION ||
        channel == TUMBLE_CHANNEL_UV || channel == TUMBLE_CHANNEL_PARTS ||
        overlay_is_narrower(overlay, 300))
        return;
    sheet legend = {.rows = {{CHANNEL_NAMES[channel], .color = OVERLAY_ACCENT_COLOR}}, .count = 1};
    const point_scalars *scalars = model_point_scalars(stage->model);
    double range[2] = {0, 1};
    if (channel == TUMBLE_CHANNEL_HEIGHT)
        annotations_height_range(stage, range);
    if (channel == TUMBLE_CHANNEL_FACING) {
        add_mark(&legend, channel, 0, (quantity){"front"});
        add_mark(&legend, channel, 1, (quantity){"back"});
    } else if (channel == TUMBLE_CHANNEL_CLASS) {
        add_classes(&legend, scalars, stage->settings.hidden_classes);
    } else if (channel != TUMBLE_CHANNEL_INTENSITY) {
        add_scale(&legend, stage, overlay, range);
    } else if (scalars->has_intensities) {
        add_scale(&legend, stage, overlay, scalars->intensity_range);
    }
    if (legend.count == 1)
        legend.rows[0].value = "none in this model";
    overlay->legend = overlay_panel(overlay, OVERLAY_TOP_RIGHT, legend.rows, legend.count);
}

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

// Draws the lines, the points and the length in the overlay's pane. A ruler may have no points.
static void draw_ruler(const ruler *ruler, const stage *stage, overlay *overlay)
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

static void draw_ruler_legend(const ruler *ruler, const stage *stage, overlay *overlay)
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
    sheet legend = {.count = 0};
    sheet_add_quantity(&legend, (panel_row){"Length", .color = RULER_COLOR},
                       format_length(stage, overlay, length, length));
    const char *const names[] = {"along x", "along y", "along z"};
    for (int axis = 0; axis < 3; axis++)
        sheet_add_figure(
            &legend, names[axis],
            format_length(stage, overlay, vector_dot(span, axis_direction(axis)), length));
    overlay_panel(overlay, OVERLAY_TOP_RIGHT, legend.rows, legend.count);
}

static const struct {
    const char *name;
    uint32_t color;
} DEFECT_STYLES[DEFECT_KIND_COUNT] = {
    [BOUNDARY_EDGE] = {"Boundary edges", 0xffff4b1f},
    [NON_MANIFOLD_EDGE] = {"Non-manifold edges", 0xffff5fd2},
    [FLIPPED_EDGE] = {"Flipped edges", 0xffffd500},
    [DEGENERATE_FACE] = {"Degenerate faces", 0xff00d296},
    [DUPLICATE_FACE] = {"Duplicate faces", 0xff2ea8ff},
};

// Darker than the faces that cross there, so that it shows on them.
#define CROSSING_LINE_COLOR 0xff3f7d00u

typedef struct marker {
    overlay *overlay;
    const mesh *mesh;
    section_plane plane;
} marker;

// Draws what the section leaves of a line.
static void mark_segment(const marker *marker, vector from, vector to, pen pen)
{
    vector ends[2] = {from, to};
    double heights[2];
    for (int i = 0; i < 2; i++)
        heights[i] = section_height(&marker->plane, ends[i]);
    if (heights[0] > 0 && heights[1] > 0)
        return;
    if (heights[0] > 0 || heights[1] > 0)
        ends[heights[1] > 0] = vector_between(from, to, heights[0] / (heights[0] - heights[1]));
    overlay_line(marker->overlay, ends[0], ends[1], pen);
}

static void mark_line(const marker *marker, uint32_t from, uint32_t to, pen pen)
{
    mark_segment(marker, vector_from(marker->mesh->positions[from]),
                 vector_from(marker->mesh->positions[to]), pen);
}

static void mark_defect(const marker *marker, const defect *defect)
{
    pen pen = {DEFECT_STYLES[defect->kind].color, .width = 2.5, .hidden_opacity = 0.35};
    if (defect->kind != DEGENERATE_FACE && defect->kind != DUPLICATE_FACE) {
        mark_line(marker, defect->ends[0], defect->ends[1], pen);
        return;
    }
    // A repeated face's edges are non-manifold too, and are drawn on top of its wider outline.
    pen.width = defect->kind == DUPLICATE_FACE ? 6 : 4;
    const uint32_t *corners =
        marker->mesh->elements[TRIANGLES].positions + 3 * (size_t)defect->triangle;
    for (int i = 0; i < 3; i++)
        mark_line(marker, corners[i], corners[(i + 1) % 3], pen);
}

// Marks the defective edges and faces in the overlay's pane, over the model and faintly through it.
static void draw_defects(const stage *stage, overlay *overlay)
{
    const analysis *check = stage_shown_analysis(stage, ANALYSIS_CHECK);
    if (!check)
        return;
    const marker marker = {overlay, &check->inspection.mesh,
                           locate_section(check->posed, stage->settings.look.section)};
    const mesh_elements *triangles = &marker.mesh->elements[TRIANGLES];
    // The commonest kinds go underneath.
    static const defect_kind layers[] = {BOUNDARY_EDGE, DUPLICATE_FACE, NON_MANIFOLD_EDGE,
                                         FLIPPED_EDGE, DEGENERATE_FACE};
    uint32_t run = 0;
    const intersections *intersections = &check->inspection.intersections;
    const pen pen = {CROSSING_LINE_COLOR, .width = 2.5, .hidden_opacity = 0.45};
    for (size_t i = 0; i < intersections->lines.count; i++) {
        const intersection *line = &intersections->lines.items[i];
        run = mesh_find_run(triangles, line->triangle, run);
        if (!stage->hidden_parts[triangles->runs[run].part])
            mark_segment(&marker, line->ends[0], line->ends[1], pen);
    }
    for (int layer = 0; layer < DEFECT_KIND_COUNT; layer++)
        for (size_t i = 0; i < check->inspection.topology.defect_count; i++) {
            const defect *defect = &check->inspection.topology.defects[i];
            if (defect->kind != layers[layer])
                continue;
            run = mesh_find_run(triangles, defect->triangle, run);
            if (!stage->hidden_parts[triangles->runs[run].part])
                mark_defect(&marker, defect);
        }
}

// A row has a swatch of `color` unless that is 0.
static void add_row(sheet *legend, const char *name, quantity value, uint32_t color)
{
    const uint32_t text_color = color ? OVERLAY_TEXT_COLOR : OVERLAY_DIM_COLOR;
    sheet_add_quantity(
        legend, (panel_row){name, .color = text_color, .swatch = color ? 0xff000000 | color : 0},
        value);
}

static void add_counts(sheet *legend, const inspection *inspection, const overlay *overlay)
{
    const size_t holes = inspection->report.holes,
                 inverted = inspection->report.inverted_components;
    for (defect_kind kind = 0; kind < DEFECT_KIND_COUNT; kind++) {
        const size_t count = inspection->topology.defect_counts[kind];
        const quantity value =
            kind == BOUNDARY_EDGE && !overlay_is_narrower(overlay, 300)
                ? quantity_format("%zu in %zu hole%s", count, holes, holes == 1 ? "" : "s")
                : quantity_format("%zu", count);
        if (count > 0)
            add_row(legend, DEFECT_STYLES[kind].name, value, DEFECT_STYLES[kind].color);
    }
    const size_t crossed = inspection->report.intersecting_faces;
    if (crossed > 0)
        add_row(legend, "Intersecting faces", quantity_format("%zu", crossed),
                TUMBLE_COLOR_INTERSECTING);
    if (inverted > 0)
        add_row(legend, "Inverted pieces", quantity_format("%zu", inverted), TUMBLE_COLOR_INVERTED);
}

static void draw_check_legend(const analysis *analysis, overlay *overlay)
{
    const inspection *inspection = &analysis->inspection;
    const tumble_check_report *report = &inspection->report;
    const tumble_model *model = analysis->posed;
    sheet legend = {.count = 0};
    add_counts(&legend, inspection, overlay);
    if (!tumble_check_has_defects(report))
        sheet_add(&legend, (panel_row){.text = "No defects"});
    else if (tumble_model_triangle_count(model) == 0)
        sheet_add(&legend, (panel_row){.text = "No triangles"});

    const check_settings *check = &analysis->request.limits;
    const quantity overhangs = quantity_format("Overhangs past %g%s", check->max_overhang.value,
                                               overlay->metric.is_ascii ? " deg" : "°");
    if (check->max_overhang.is_set)
        add_row(&legend, overhangs.text,
                units_format(model, overlay, AREA, "%.5g", report->overhang_area),
                TUMBLE_COLOR_OVERHANG);
    const quantity walls =
        units_format(model, overlay, LENGTH, "Walls under %g", check->min_wall.value);
    if (check->min_wall.is_set)
        add_row(&legend, walls.text, units_format(model, overlay, AREA, "%.5g", report->thin_area),
                TUMBLE_COLOR_THIN);

    // A small picture keeps its room for the model.
    if (!overlay_is_narrower(overlay, 300)) {
        add_row(&legend, "Size", units_format_size(model, overlay), 0);
        if (report->watertight && !report->partial)
            add_row(&legend, "Volume", units_format(model, overlay, VOLUME, "%.6g", report->volume),
                    0);
    }
    overlay_panel(overlay, OVERLAY_TOP_RIGHT, legend.rows, legend.count);
}

static void add_deviation_mark(sheet *legend, const analysis *analysis, const overlay *overlay,
                               const char *name, double distance)
{
    add_row(legend, name, units_format(analysis->posed, overlay, LENGTH, "%+.3g", distance),
            comparison_color(&analysis->comparison, distance));
}

static void draw_comparison_legend(const analysis *analysis, overlay *overlay)
{
    const tumble_deviation *deviation = &analysis->comparison.deviation;
    const comparison *result = &analysis->comparison;
    const tumble_model *model = analysis->posed;
    sheet legend = {.count = 0};
    if (analysis->request.empty_side) {
        const bool is_removed = analysis->request.empty_side == MODEL_IS_EMPTY;
        add_row(&legend, is_removed ? "All removed" : "All added", (quantity){""},
                tumble_channel_color(TUMBLE_CHANNEL_DEVIATION, is_removed ? -1 : 1));
        overlay_panel(overlay, OVERLAY_TOP_RIGHT, legend.rows, legend.count);
        return;
    }
    sheet_add_quantity(&legend, (panel_row){"Deviation", .color = OVERLAY_ACCENT_COLOR},
                       units_format(model, overlay, LENGTH, "%.3g", deviation->max));
    add_row(&legend, "reverse",
            units_format(model, overlay, LENGTH, "%.3g", deviation->reverse_max), 0);
    add_row(&legend, "mean", units_format(model, overlay, LENGTH, "%.3g", deviation->mean), 0);
    const bool has_scale = result->scale > result->tolerance,
               has_halves = result->scale / 4 > result->tolerance;
    if (has_scale)
        add_deviation_mark(&legend, analysis, overlay, "added", result->scale);
    if (has_halves)
        add_deviation_mark(&legend, analysis, overlay, "", result->scale / 4);
    add_row(
        &legend, result->is_stepped ? "within" : "unchanged",
        units_format(model, overlay, LENGTH, "%.3g", result->is_stepped ? result->tolerance : 0),
        tumble_channel_color(TUMBLE_CHANNEL_DEVIATION, 0));
    if (has_halves)
        add_deviation_mark(&legend, analysis, overlay, "", -result->scale / 4);
    if (has_scale)
        add_deviation_mark(&legend, analysis, overlay, "removed", -result->scale);
    overlay_panel(overlay, OVERLAY_TOP_RIGHT, legend.rows, legend.count);
}

void annotations_draw_legends(const stage *stage, const ruler *ruler, overlay *overlay)
{
    draw_channel_legend(stage, overlay);
    draw_ruler_legend(ruler, stage, overlay);
    const analysis *check = stage_shown_analysis(stage, ANALYSIS_CHECK);
    const analysis *comparison = stage_shown_analysis(stage, ANALYSIS_COMPARISON);
    // In a smaller picture the names would be cut to nothing.
    if (overlay_is_narrower(overlay, 200))
        return;
    if (check)
        draw_check_legend(check, overlay);
    if (comparison)
        draw_comparison_legend(comparison, overlay);
}

#define DIVIDER_COLOR 0xff0e0f11u

static const char *view_name(const tumble_camera *camera)
{
    static const char *const names[] = {
        [VIEW_FRONT] = "Front", [VIEW_BACK] = "Back", [VIEW_LEFT] = "Left",
        [VIEW_RIGHT] = "Right", [VIEW_TOP] = "Top",   [VIEW_BOTTOM] = "Bottom",
    };
    if (!camera_is_orthographic(camera))
        return "Perspective";
    for (camera_view view = 0; view < COUNT_OF(names); view++)
        if (pane_camera_has_view(camera, view))
            return names[view];
    return "Orthographic";
}

// A caption must fit whole, clear the axes, and leave most of the pane to the model.
static bool has_room_for_caption(const overlay *overlay, const char *caption)
{
    const rectangle area = overlay->pane->area, size = overlay_plate_size(overlay, caption);
    const double margin = overlay_margin(overlay);
    const double axes_side = overlay->corner_heights[OVERLAY_BOTTOM_LEFT];
    return fmax(axes_side, margin) + size.width + margin < area.width &&
           size.height + margin <= area.height / 3;
}

// Draws in the pane's bottom right corner, and gives the height that it takes there.
static double draw_caption(const stage *stage, overlay *overlay, double grid_spacing)
{
    const bool is_quad = stage_is_quad(stage);
    const char *name = is_quad ? view_name(&overlay->pane->camera) : "";
    const quantity spacing = units_format(stage->model, overlay, LENGTH, "%g", grid_spacing);
    const quantity with_grid =
        quantity_format(is_quad ? "%s, grid %s" : "%sGrid %s", name, spacing.text);
    const bool tells_grid = grid_spacing > 0 && !(is_quad && overlay_is_narrower(overlay, 200)) &&
                            has_room_for_caption(overlay, with_grid.text);
    const char *caption = tells_grid ? with_grid.text : name;
    if (!*caption || !has_room_for_caption(overlay, caption))
        return 0;
    const rectangle area = overlay->pane->area, size = overlay_plate_size(overlay, caption);
    const double margin = overlay_margin(overlay);
    const double rise = margin + size.height + overlay->metric.foot;
    overlay_plate(overlay, area.x + area.width - margin - size.width, area.y + area.height - rise,
                  OVERLAY_DIM_COLOR, caption);
    return rise;
}

static void draw_labels(const settings *settings, overlay *overlay)
{
    for (size_t i = 0; i < settings->label_count; i++) {
        const vector point = vector_from(settings->labels[i].position);
        if (!metric_has_cells(&overlay->metric)) {
            overlay_dot(overlay, point, (pen){OVERLAY_PANEL_COLOR, 9, .hidden_opacity = 1});
            overlay_dot(overlay, point, (pen){OVERLAY_ACCENT_COLOR, 6, .hidden_opacity = 1});
        }
        overlay_label(overlay, point, OVERLAY_TEXT_COLOR, settings->labels[i].text);
    }
}

// The bones show through the model, with a dark edge that sets them off from any colour.
static void draw_skeleton(const tumble_model *model, overlay *overlay)
{
    const bool has_cells = metric_has_cells(&overlay->metric);
    for (int is_edge = !has_cells; is_edge >= 0; is_edge--) {
        const uint32_t color = is_edge ? OVERLAY_PANEL_COLOR : OVERLAY_WARNING_COLOR;
        const double width = has_cells ? 1 : 1.5 + 2 * is_edge;
        for (size_t i = 0; i < tumble_model_bone_count(model); i++) {
            const tumble_bone bone = tumble_model_bone(model, i);
            overlay_line(overlay, vector_from(bone.from), vector_from(bone.to),
                         (pen){color, width, .hidden_opacity = 1});
            if (!has_cells)
                overlay_dot(overlay, vector_from(bone.to),
                            (pen){color, width + 3.5, .hidden_opacity = 1});
        }
    }
}

// Revisions often have one name in two folders, and then it begins at the folder that differs.
static void draw_file_name(const stage *stage, int pane, overlay *overlay)
{
    const string_list *paths = model_file_paths(stage->model);
    const char *path = paths->items[pane - stage_first_pane(stage)], *name = path_file_name(path);
    for (size_t i = 0; i < paths->count; i++) {
        const char *other = paths->items[i];
        if (other == path || strcmp(path_file_name(other), path_file_name(path)) != 0)
            continue;
        size_t start = 0;
        for (size_t at = 0; path[at] && path[at] == other[at]; at++)
            start = path[at] == '/' ? at + 1 : start;
        name = path + start < name ? path + start : name;
    }
    const rectangle area = overlay->pane->area;
    const double width = overlay_plate_size(overlay, name).width, margin = overlay_margin(overlay);
    if (has_room_for_caption(overlay, name))
        overlay_plate(overlay, area.x + floor((area.width - width) / 2),
                      fmax(area.y, overlay->corner_heights[OVERLAY_TOP_LEFT]) + margin,
                      OVERLAY_TEXT_COLOR, name);
}

void annotations_draw(const stage *stage, int pane, const ruler *ruler, overlay *overlay)
{
    const settings *settings = &stage->settings;
    const bool is_quad = stage_is_quad(stage);
    const double grid_spacing = settings->shows_grid ? grid_draw(overlay, stage->subject) : 0;
    draw_ruler(ruler, stage, overlay);
    draw_defects(stage, overlay);
    if (settings->shows_skeleton)
        draw_skeleton(stage->model, overlay);
    draw_labels(settings, overlay);
    if (stage_is_side_by_side(stage))
        draw_file_name(stage, pane, overlay);
    if (settings->shows_axes)
        overlay->corner_heights[OVERLAY_BOTTOM_LEFT] = axes_draw(overlay);
    if (is_quad || settings->shows_grid)
        overlay->corner_heights[OVERLAY_BOTTOM_RIGHT] = draw_caption(stage, overlay, grid_spacing);
}

void annotations_draw_dividers(overlay *overlay, rectangle area)
{
    const screen_point corner = {area.x, area.y, 0};
    const pen pen = {DIVIDER_COLOR, .width = metric_has_cells(&overlay->metric) ? 1 : 2};
    if (area.x > 0)
        overlay_flat_line(overlay, corner, (screen_point){area.x, area.y + area.height, 0}, pen);
    if (area.y > 0)
        overlay_flat_line(overlay, corner, (screen_point){area.x + area.width, area.y, 0}, pen);
}
