#include "viewer/stage.h"

#include "base/error.h"
#include "os/memory.h"
#include "overlay/guides.h"

#include <stdio.h>

#define DIVIDER_COLOR 0xff0e0f11u

bool stage_open(stage *stage, const tumble_model *model, settings *settings)
{
    *stage = (struct stage){.model = model, .settings = settings};
    stage->hidden_parts = memory_zeroed(tumble_model_part_count(model), sizeof(bool));
    bool has_memory = stage->hidden_parts != NULL;
    for (size_t i = 0; has_memory && tools[i]; i++) {
        stage->tool_states[i] = memory_zeroed(1, tools[i]->state_size);
        has_memory = stage->tool_states[i] != NULL;
    }
    if (has_memory)
        settings_hidden_parts(settings, model, stage->hidden_parts);
    else
        stage_close(stage);
    return has_memory;
}

void stage_close(stage *stage)
{
    for (size_t i = 0; tools[i]; i++) {
        if (stage->tool_states[i] && tools[i]->release)
            tools[i]->release(stage->tool_states[i]);
        free(stage->tool_states[i]);
    }
    free(stage->hidden_parts);
    *stage = (struct stage){0};
}

void *stage_tool_state(const stage *stage, const tool *tool)
{
    size_t index = 0;
    while (tools[index] != tool)
        index++;
    return stage->tool_states[index];
}

tumble_look stage_look(const stage *stage, uint32_t height)
{
    tumble_look look = stage->settings->look;
    // By the picture's size and not the display's scale, so that a file matches the window.
    const uint32_t width_for_height = height / 1000;
    if (look.line_width == 0)
        look.line_width = (float)width_for_height;
    const size_t part_count = tumble_model_part_count(stage->model);
    for (size_t part = 0; part < part_count && !look.hidden_parts; part++)
        if (stage->hidden_parts[part])
            look.hidden_parts = stage->hidden_parts;
    return look;
}

tumble_look stage_look_for(const stage *stage, uint32_t height, const text_metric *metric)
{
    tumble_look look = stage_look(stage, height);
    if (metric_has_cells(metric)) {
        look.line_width = (float)metric->scale;
        if (!stage->settings->has_background)
            look.background = 0; // The terminal's own shows through.
    }
    return look;
}

bool stage_render_failed(tumble_status status, tumble_error *error)
{
    if (status == TUMBLE_ERROR_MEMORY)
        return error_out_of_memory(error);
    return error_set(error, status, "cannot draw the model with this camera and size");
}

bool stage_needs_depth(const stage *stage)
{
    for (size_t i = 0; tools[i]; i++)
        if (tools[i]->needs_depth && tools[i]->needs_depth(stage, stage->tool_states[i]))
            return true;
    return stage->settings->shows_grid;
}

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

// Whole, clear of the axes, and leaving most of the pane to the model.
static bool has_room_for_caption(const overlay *overlay, const char *caption)
{
    const rectangle area = overlay->pane->area, size = overlay_plate_size(overlay, caption);
    const double margin = overlay_margin(overlay);
    const double axes_side = overlay->corner_heights[OVERLAY_BOTTOM_LEFT];
    return fmax(axes_side, margin) + size.width + margin < area.width &&
           size.height + margin <= area.height / 3;
}

// In the pane's bottom right corner. Gives the height that it takes there.
static double draw_caption(overlay *overlay, bool is_quad, double grid_spacing)
{
    const char *name = is_quad ? view_name(&overlay->pane->camera) : "";
    char with_grid[64];
    snprintf(with_grid, sizeof with_grid, is_quad ? "%s, grid %g" : "%sGrid %g", name,
             grid_spacing);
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

static bool draw_pane(const stage *stage, bool is_quad, overlay *overlay)
{
    const settings *settings = stage->settings;
    const double grid_spacing =
        settings->shows_grid ? grid_draw(overlay, tumble_model_bounds(stage->model)) : 0;
    for (size_t i = 0; tools[i]; i++)
        if (tools[i]->draw && !tools[i]->draw(stage, stage->tool_states[i], overlay))
            return false;
    draw_labels(settings, overlay);
    if (settings->shows_axes)
        overlay->corner_heights[OVERLAY_BOTTOM_LEFT] = axes_draw(overlay);
    if (is_quad || settings->shows_grid)
        overlay->corner_heights[OVERLAY_BOTTOM_RIGHT] =
            draw_caption(overlay, is_quad, grid_spacing);
    return true;
}

static void draw_dividers(overlay *overlay, rectangle last_pane)
{
    const double x = last_pane.x, y = last_pane.y;
    const pen pen = {DIVIDER_COLOR, .width = metric_has_cells(&overlay->metric) ? 1 : 2};
    overlay_flat_line(overlay, (screen_point){x, 0, 0}, (screen_point){x, overlay->frame.height, 0},
                      pen);
    overlay_flat_line(overlay, (screen_point){0, y, 0}, (screen_point){overlay->frame.width, y, 0},
                      pen);
}

bool stage_draw_overlays(const stage *stage, const pane panes[PANE_COUNT], bool is_quad,
                         overlay *overlay)
{
    bool has_memory = true;
    for (int i = panes_first(is_quad); i < PANE_COUNT && has_memory; i++) {
        overlay->pane = &panes[i];
        has_memory = draw_pane(stage, is_quad, overlay);
    }
    overlay->pane = NULL;
    if (is_quad)
        draw_dividers(overlay, panes[PANE_MAIN].area);
    for (size_t i = 0; tools[i] && has_memory; i++)
        if (tools[i]->draw_legend)
            tools[i]->draw_legend(stage, stage->tool_states[i], overlay);
    return has_memory && !overlay->is_out_of_memory;
}
