#include "stage/findings.h"

#include "inspect/locate.h"
#include "os/memory.h"
#include "overlay/segment.h"
#include "stage/units.h"

#include <stdio.h>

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

typedef struct marker {
    overlay *overlay;
    const mesh *mesh;
    section_plane plane;
} marker;

// Draws what the section leaves of the line between two of the mesh's positions.
static void mark_line(const marker *marker, uint32_t from, uint32_t to, pen pen)
{
    vector ends[2] = {vector_from(marker->mesh->positions[from]),
                      vector_from(marker->mesh->positions[to])};
    double heights[2];
    for (int i = 0; i < 2; i++)
        heights[i] = section_height(&marker->plane, ends[i]);
    if (heights[0] > 0 && heights[1] > 0)
        return;
    if (heights[0] > 0 || heights[1] > 0) {
        const double fraction = heights[0] / (heights[0] - heights[1]);
        ends[heights[1] > 0] =
            vector_add(ends[0], vector_scale(vector_subtract(ends[1], ends[0]), fraction));
    }
    overlay_line(marker->overlay, ends[0], ends[1], pen);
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

void findings_draw(const stage *stage, overlay *overlay)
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

enum { MAX_ROWS = DEFECT_KIND_COUNT + 6 };

typedef struct legend {
    panel_row rows[MAX_ROWS];
    quantity values[MAX_ROWS];
    size_t count;
} legend;

// A row has a swatch of `color` unless that is 0.
static void add_row(legend *legend, const char *name, quantity value, uint32_t color)
{
    legend->values[legend->count] = value;
    legend->rows[legend->count] = (panel_row){name, legend->values[legend->count].text,
                                              color ? OVERLAY_TEXT_COLOR : OVERLAY_DIM_COLOR,
                                              .swatch = color ? 0xff000000 | color : 0};
    legend->count++;
}

static void add_counts(legend *legend, const inspection *inspection, const overlay *overlay)
{
    const tumble_check_report *report = &inspection->report;
    quantity value;
    for (defect_kind kind = 0; kind < DEFECT_KIND_COUNT; kind++) {
        const size_t count = inspection->topology.defect_counts[kind], holes = report->holes;
        if (kind == BOUNDARY_EDGE && !overlay_is_narrower(overlay, 300))
            snprintf(value.text, sizeof value.text, "%zu in %zu hole%s", count, holes,
                     holes == 1 ? "" : "s");
        else
            snprintf(value.text, sizeof value.text, "%zu", count);
        if (count > 0)
            add_row(legend, DEFECT_STYLES[kind].name, value, DEFECT_STYLES[kind].color);
    }
    snprintf(value.text, sizeof value.text, "%zu", report->inverted_components);
    if (report->inverted_components > 0)
        add_row(legend, "Inverted pieces", value, TUMBLE_COLOR_INVERTED);
}

static void draw_check_legend(const analysis *analysis, overlay *overlay)
{
    const inspection *inspection = &analysis->inspection;
    const tumble_check_report *report = &inspection->report;
    const tumble_model *model = analysis->posed;
    legend legend = {.count = 0};
    add_counts(&legend, inspection, overlay);
    if (!tumble_check_has_defects(report))
        legend.rows[legend.count++] = (panel_row){.text = "No defects"};
    else if (tumble_model_triangle_count(model) == 0)
        legend.rows[legend.count++] = (panel_row){.text = "No triangles"};

    const check_settings *check = &analysis->request.limits;
    char overhangs[64];
    snprintf(overhangs, sizeof overhangs, "Overhangs past %g%s", check->max_overhang.value,
             overlay->metric.is_ascii ? " deg" : "°");
    if (check->max_overhang.is_set)
        add_row(&legend, overhangs,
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

static void draw_comparison_legend(const analysis *comparison, overlay *overlay)
{
    static const double fractions[] = {1, 0.5, 0, -0.5, -1};
    static const char *const names[] = {"outside", "", "on it", "", "inside"};
    const tumble_deviation *deviation = &comparison->deviation;
    const quantity max = units_format(comparison->posed, overlay, LENGTH, "%.3g", deviation->max);
    const quantity mean = units_format(comparison->posed, overlay, LENGTH, "%.3g", deviation->mean);
    panel_row rows[2 + COUNT_OF(fractions)] = {
        {"Deviation", max.text, .color = OVERLAY_ACCENT_COLOR},
        {"mean", mean.text, .color = OVERLAY_DIM_COLOR},
    };
    quantity marks[COUNT_OF(fractions)];
    for (size_t i = 0; i < COUNT_OF(fractions); i++) {
        const double distance = fractions[i] * deviation->max;
        marks[i] = units_format(comparison->posed, overlay, LENGTH, "%s%.3g",
                                distance > 0 ? "+" : "", distance);
        rows[2 + i] = (panel_row){names[i], marks[i].text, OVERLAY_DIM_COLOR,
                                  .swatch = 0xff000000 | tumble_deviation_color(fractions[i])};
    }
    // Where nothing deviates there is no scale.
    overlay_panel(overlay, OVERLAY_TOP_RIGHT, rows, deviation->max > 0 ? COUNT_OF(rows) : 1);
}

void findings_draw_legends(const stage *stage, overlay *overlay)
{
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
