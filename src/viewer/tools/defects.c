// Shows where --check's defects are. Edges are drawn over the model and through it, and faces are
// painted on a copy of it.
#include "base/error.h"
#include "inspect/check.h"
#include "inspect/locate.h"
#include "math/bounds.h"
#include "overlay/guides.h"
#include "overlay/segment.h"
#include "viewer/tools/tool.h"
#include "viewer/units.h"

#include <stdio.h>

static const struct {
    const char *name;
    uint32_t color;
} kinds[DEFECT_KIND_COUNT] = {
    [BOUNDARY_EDGE] = {"Boundary edges", 0xffff4b1f},
    [NON_MANIFOLD_EDGE] = {"Non-manifold edges", 0xffff5fd2},
    [FLIPPED_EDGE] = {"Flipped edges", 0xffffd500},
    [DEGENERATE_FACE] = {"Degenerate faces", 0xff00d296},
    [DUPLICATE_FACE] = {"Duplicate faces", 0xff2ea8ff},
};

typedef struct defects {
    uint64_t options_hash; // The inspection is of this pose and these options, or empty at 0.
    inspection inspection;
    tumble_model *painted; // It is NULL when no face needs a colour.
} defects;

typedef struct marker {
    overlay *overlay;
    const mesh *mesh;
    section_plane plane;
} marker;

static void toggle(workspace *workspace, void *state)
{
    (void)state;
    workspace->stage.settings.shows_defects ^= true;
}

// Moves a limit on to the value after its own, and after the last turns it off.
static void step_limit(optional_number *limit, const double values[3])
{
    int next = 0;
    while (limit->is_set && next < 3 && values[next] <= limit->value)
        next++;
    *limit = next < 3 ? (optional_number){true, values[next]} : (optional_number){0};
}

static void step_min_wall(stage *stage)
{
    // These are 0.5, 1 and 2 for a print of about 100 across, in whatever unit it has.
    const double size = fmax(vector_length(bounds_size(stage->subject)), 1e-30);
    double walls[3] = {round_length(size / 300)};
    for (int i = 1; i < 3; i++)
        walls[i] = round_length(1.5 * walls[i - 1]);
    step_limit(&stage->settings.check.min_wall, walls);
}

static bool handle(workspace *workspace, void *state, const input_event *event)
{
    stage *stage = &workspace->stage;
    if (!stage->settings.shows_defects || event->kind != INPUT_KEY_DOWN)
        return false;
    // Some keyboards have their digits only with Shift.
    if (event->key == '2' || event->place == '2')
        step_limit(&stage->settings.check.max_overhang, (const double[]){45, 60, 75});
    else if (event->key == '4' || event->place == '4')
        step_min_wall(stage);
    else if (event->key == INPUT_ESCAPE)
        toggle(workspace, state);
    else
        return false;
    return true;
}

static void release(void *state)
{
    defects *defects = state;
    inspection_free(&defects->inspection);
    tumble_model_destroy(defects->painted);
    *defects = (struct defects){0};
}

static bool inspect(const stage *stage, defects *defects, tumble_error *error)
{
    tumble_overhang overhang;
    const tumble_check_options options =
        settings_check_options(&stage->settings, stage->threads, &overhang);
    const double limits[] = {options.tolerance, options.min_wall};
    const uint64_t hash = hash_bytes(
        hash_bytes(hash_step(HASH_START, (uint32_t)stage->revision), limits, sizeof limits),
        &overhang, sizeof overhang);
    if (hash == defects->options_hash)
        return true;
    release(defects);
    if (!inspection_run(&defects->inspection, stage->model, &options))
        return error_out_of_memory(error);
    const tumble_check_report *report = &defects->inspection.report;
    if (report->inverted_components > 0 || report->overhang_area > 0 || report->thin_area > 0) {
        defects->painted =
            inspection_paint(&defects->inspection, stage->model, stage->threads, error);
        if (!defects->painted)
            return false;
    }
    defects->options_hash = hash;
    return true;
}

static bool paint(const stage *stage, void *state, drawn_model *drawn, tumble_error *error)
{
    defects *defects = state;
    if (!stage->settings.shows_defects)
        return true;
    if (!inspect(stage, defects, error))
        return false;
    if (defects->painted)
        *drawn = (drawn_model){defects->painted, defects->options_hash};
    return true;
}

static bool needs_depth(const stage *stage, const void *state)
{
    (void)state;
    return stage->settings.shows_defects;
}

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
    pen pen = {kinds[defect->kind].color, .width = 2.5, .hidden_opacity = 0.35};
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

static bool draw(const stage *stage, void *state, overlay *overlay)
{
    defects *defects = state;
    const settings *settings = &stage->settings;
    if (!settings->shows_defects)
        return true;
    const marker marker = {overlay, &defects->inspection.mesh,
                           locate_section(stage->model, settings->look.section)};
    const mesh_elements *triangles = &marker.mesh->elements[TRIANGLES];
    // The commonest kinds go underneath.
    static const defect_kind layers[] = {BOUNDARY_EDGE, DUPLICATE_FACE, NON_MANIFOLD_EDGE,
                                         FLIPPED_EDGE, DEGENERATE_FACE};
    uint32_t run = 0;
    for (int layer = 0; layer < DEFECT_KIND_COUNT; layer++)
        for (size_t i = 0; i < defects->inspection.topology.defect_count; i++) {
            const defect *defect = &defects->inspection.topology.defects[i];
            if (defect->kind != layers[layer])
                continue;
            run = mesh_find_run(triangles, defect->triangle, run);
            if (!stage->hidden_parts[triangles->runs[run].part])
                mark_defect(&marker, defect);
        }
    return true;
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
            add_row(legend, kinds[kind].name, value, kinds[kind].color);
    }
    snprintf(value.text, sizeof value.text, "%zu", report->inverted_components);
    if (report->inverted_components > 0)
        add_row(legend, "Inverted pieces", value, TUMBLE_COLOR_INVERTED);
}

static void draw_legend(const stage *stage, void *state, overlay *overlay)
{
    // In a smaller picture the names would be cut to nothing.
    if (!stage->settings.shows_defects || overlay_is_narrower(overlay, 200))
        return;
    const inspection *inspection = &((const defects *)state)->inspection;
    const tumble_check_report *report = &inspection->report;
    const tumble_model *model = stage->model;
    legend legend = {.count = 0};
    add_counts(&legend, inspection, overlay);
    if (!tumble_check_has_defects(report))
        legend.rows[legend.count++] = (panel_row){.text = "No defects"};
    else if (tumble_model_triangle_count(model) == 0)
        legend.rows[legend.count++] = (panel_row){.text = "No triangles"};

    const check_settings *check = &stage->settings.check;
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
        if (report->watertight)
            add_row(&legend, "Volume", units_format(model, overlay, VOLUME, "%.6g", report->volume),
                    0);
    }
    overlay_panel(overlay, OVERLAY_TOP_RIGHT, legend.rows, legend.count);
}

static void draw_panels(workspace *workspace, void *state, overlay *overlay)
{
    (void)state;
    if (workspace->stage.settings.shows_defects)
        overlay_hint(overlay, "Defects: 2 overhangs   4 thin walls   (again: the next limit)");
}

const tool defects_tool = {
    .state_size = sizeof(defects),
    .release = release,
    .paint = paint,
    .needs_depth = needs_depth,
    .draw = draw,
    .draw_legend = draw_legend,
    .toggle = toggle,
    .draw_panels = draw_panels,
    .handle = handle,
};
