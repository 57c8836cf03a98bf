#include "stage/annotations.h"

#include "os/memory.h"
#include "overlay/guides.h"
#include "overlay/segment.h"
#include "stage/findings.h"
#include "stage/ruler.h"
#include "stage/units.h"

#include <stdio.h>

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

// It must fit whole, clear the axes, and leave most of the pane to the model.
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
    const bool is_quad = stage->settings.view.is_quad;
    const char *name = is_quad ? view_name(&overlay->pane->camera) : "";
    const quantity spacing = units_format(stage->model, overlay, LENGTH, "%g", grid_spacing);
    char with_grid[sizeof spacing + 32];
    snprintf(with_grid, sizeof with_grid, is_quad ? "%s, grid %s" : "%sGrid %s", name,
             spacing.text);
    const bool tells_grid = grid_spacing > 0 && !(is_quad && overlay_is_narrower(overlay, 200)) &&
                            has_room_for_caption(overlay, with_grid);
    const char *caption = tells_grid ? with_grid : name;
    if (!*caption || !has_room_for_caption(overlay, caption))
        return 0;
    const rectangle area = overlay->pane->area, size = overlay_plate_size(overlay, caption);
    const double margin = overlay_margin(overlay);
    overlay_plate(overlay, area.x + area.width - margin - size.width,
                  area.y + area.height - margin - size.height, OVERLAY_DIM_COLOR, caption);
    return margin + size.height;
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

void annotations_draw(const stage *stage, const ruler *ruler, overlay *overlay)
{
    const settings *settings = &stage->settings;
    const bool is_quad = settings->view.is_quad;
    const double grid_spacing = settings->shows_grid ? grid_draw(overlay, stage->subject) : 0;
    ruler_draw(ruler, stage, overlay);
    findings_draw(stage, overlay);
    if (settings->shows_skeleton)
        draw_skeleton(stage->model, overlay);
    draw_labels(settings, overlay);
    if (settings->shows_axes)
        overlay->corner_heights[OVERLAY_BOTTOM_LEFT] = axes_draw(overlay);
    if (is_quad || settings->shows_grid)
        overlay->corner_heights[OVERLAY_BOTTOM_RIGHT] = draw_caption(stage, overlay, grid_spacing);
}

void annotations_draw_dividers(overlay *overlay, rectangle last_pane)
{
    const double x = last_pane.x, y = last_pane.y;
    const pen pen = {DIVIDER_COLOR, .width = metric_has_cells(&overlay->metric) ? 1 : 2};
    overlay_flat_line(overlay, (screen_point){x, 0, 0}, (screen_point){x, overlay->frame.height, 0},
                      pen);
    overlay_flat_line(overlay, (screen_point){0, y, 0}, (screen_point){overlay->frame.width, y, 0},
                      pen);
}
