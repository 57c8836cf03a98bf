// Shows where --check's defects are, also through the model.
#include "inspect/check.h"
#include "inspect/locate.h"
#include "overlay/segment.h"
#include "viewer/tools/tool.h"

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
    bool is_checked;
    inspection inspection;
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

static bool handle(workspace *workspace, void *state, const input_event *event)
{
    (void)state;
    if (!workspace->stage.settings.shows_defects || !is_key_press(event, INPUT_ESCAPE))
        return false;
    toggle(workspace, state);
    return true;
}

static bool needs_depth(const stage *stage, const void *state)
{
    (void)state;
    return stage->settings.shows_defects;
}

// What the section leaves of the line between two of the mesh's positions.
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
    if (!defects->is_checked && !inspection_run(&defects->inspection, stage->model,
                                                &(tumble_check_options){.threads = stage->threads}))
        return false;
    defects->is_checked = true;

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

static void draw_legend(const stage *stage, void *state, overlay *overlay)
{
    const topology *topology = &((const defects *)state)->inspection.topology;
    // In a smaller picture the names would be cut to nothing.
    if (!stage->settings.shows_defects || overlay_is_narrower(overlay, 200))
        return;
    char counts[DEFECT_KIND_COUNT][64];
    panel_row rows[DEFECT_KIND_COUNT] = {{.text = "No defects"}};
    size_t row_count = 0;
    for (defect_kind kind = 0; kind < DEFECT_KIND_COUNT; kind++) {
        const size_t count = topology->defect_counts[kind], holes = topology->hole_count;
        if (count == 0)
            continue;
        if (kind == BOUNDARY_EDGE && !overlay_is_narrower(overlay, 300))
            snprintf(counts[kind], sizeof *counts, "%zu in %zu hole%s", count, holes,
                     holes == 1 ? "" : "s");
        else
            snprintf(counts[kind], sizeof *counts, "%zu", count);
        rows[row_count++] = (panel_row){kinds[kind].name, counts[kind], OVERLAY_TEXT_COLOR,
                                        .swatch = kinds[kind].color};
    }
    overlay_panel(overlay, OVERLAY_TOP_RIGHT, rows, row_count ? row_count : 1);
}

static void release(void *state)
{
    inspection_free(&((defects *)state)->inspection);
}

const tool defects_tool = {
    .state_size = sizeof(defects),
    .release = release,
    .needs_depth = needs_depth,
    .draw = draw,
    .draw_legend = draw_legend,
    .toggle = toggle,
    .handle = handle,
};
