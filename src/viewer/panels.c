#include "viewer/panels.h"

#include "model/info.h"
#include "os/memory.h"
#include "os/path.h"
#include "viewer/units.h"

#include <stdio.h>
#include <string.h>

enum { MAX_WARNING_ROWS = 4, VALUE_SIZE = 64 };

// Writes a count with commas between its thousands.
static const char *count_text(char text[VALUE_SIZE], size_t count)
{
    char *start = text + VALUE_SIZE - 1;
    *start = '\0';
    for (int digits = 0; count > 0 || digits == 0; count /= 10, digits++) {
        if (digits > 0 && digits % 3 == 0)
            *--start = ',';
        *--start = (char)('0' + count % 10);
    }
    return start;
}

static void draw_statistics(const files *files, double frame_seconds, overlay *overlay)
{
    const tumble_model *model = files->model;
    const struct {
        const char *name;
        size_t count;
    } counts[] = {
        {"Triangles", tumble_model_triangle_count(model)},
        {"Lines", tumble_model_line_count(model)},
        {"Points", tumble_model_point_count(model)},
        {"Parts", tumble_model_part_count(model)},
        {"Materials", tumble_model_material_count(model)},
        {"Textures", tumble_model_texture_count(model)},
    };
    panel_row rows[COUNT_OF(counts) + 3] = {{files->title, .color = OVERLAY_ACCENT_COLOR}};
    panel_row *row = rows + 1;
    char numbers[COUNT_OF(counts)][VALUE_SIZE], time[VALUE_SIZE];
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i].count > 0)
            *row++ = (panel_row){counts[i].name, count_text(numbers[i], counts[i].count),
                                 .color = OVERLAY_DIM_COLOR};

    const quantity size = units_format_size(model, overlay);
    *row++ = (panel_row){"Size", size.text, .color = OVERLAY_DIM_COLOR};
    snprintf(time, sizeof time, "%.1f ms", 1000 * frame_seconds);
    *row++ = (panel_row){"Frame", time, .color = OVERLAY_DIM_COLOR};
    overlay_panel(overlay, OVERLAY_TOP_LEFT, rows, (size_t)(row - rows));
}

// Leaves out the folder of the file on show, which would take up most of the line.
static const char *without_folder(const files *files, const char *message)
{
    const char *path = files_first_path(files);
    const size_t length = (size_t)path_folder_length(path);
    return strncmp(message, path, length) == 0 ? message + length : message;
}

static void draw_warnings(const files *files, overlay *overlay)
{
    const size_t count = tumble_model_warning_count(files->model);
    const size_t shown = count > MAX_WARNING_ROWS ? MAX_WARNING_ROWS - 1 : count;
    panel_row rows[MAX_WARNING_ROWS];
    for (size_t i = 0; i < shown; i++)
        rows[i] = (panel_row){without_folder(files, tumble_model_warning(files->model, i)),
                              .color = OVERLAY_WARNING_COLOR};
    char rest[VALUE_SIZE];
    if (shown < count) {
        snprintf(rest, sizeof rest, "and %zu more, on standard error", count - shown);
        rows[shown] = (panel_row){rest, .color = OVERLAY_DIM_COLOR};
    }
    overlay_panel(overlay, OVERLAY_TOP_LEFT, rows, shown + (shown < count));
}

static void draw_progress(const files *files, overlay *overlay)
{
    char text[OVERLAY_MAX_TEXT], percent[VALUE_SIZE];
    snprintf(text, sizeof text, "Loading %s",
             path_file_name(loader_paths(files->loader)->items[0]));
    snprintf(percent, sizeof percent, "%3d%%", files->percent);
    const panel_row rows[] = {{.text = text, .value = percent}, {.text = ""}};
    const rectangle area = overlay_panel(
        overlay, files->model ? OVERLAY_BOTTOM_CENTER : OVERLAY_CENTER, rows, COUNT_OF(rows));

    const text_metric *metric = &overlay->metric;
    if (area.height <= metric->line_height)
        return;
    const double height = metric_has_cells(metric) ? metric->line_height : round(5 * metric->scale);
    rectangle bar = {area.x, area.y + 1.5 * metric->line_height - height / 2, area.width, height};
    overlay_box(overlay, bar, 0xff3a3e46);
    bar.width *= files->percent / 100.0;
    overlay_box(overlay, bar, OVERLAY_ACCENT_COLOR);
}

void panels_draw_help(panels *panels, panel_row *rows, size_t row_count, overlay *overlay)
{
    size_t count = row_count;
    const size_t room = overlay_panel_room(overlay, OVERLAY_CENTER);
    size_t *scroll = &panels->help_scroll;
    if (count <= room || room < 2) {
        *scroll = 0;
    } else {
        const size_t shown = room - 1, last_scroll = count - shown;
        *scroll = *scroll < last_scroll ? *scroll : last_scroll;
        rows[*scroll + shown] = (panel_row){*scroll < last_scroll ? "More below" : "More above",
                                            "Up, Down", .color = OVERLAY_ACCENT_COLOR};
        count = room;
    }
    panels->help_scrolls = count == room;
    overlay_panel(overlay, OVERLAY_CENTER, rows + *scroll, count);
}

void panels_draw(const panels *panels, workspace *workspace, toolbox *toolbox, const files *files,
                 double frame_seconds, overlay *overlay)
{
    const notices *notices = &workspace->notices;
    if (files->model) {
        if (panels->shows_statistics)
            draw_statistics(files, frame_seconds, overlay);
        if (panels->shows_statistics || notices->warnings_until > 0)
            draw_warnings(files, overlay);
        toolbox_draw_panels(toolbox, workspace, overlay);
    }
    if (files->loader && files->percent >= 0)
        draw_progress(files, overlay);
    if (notices->message_until > 0) {
        const panel_row row = {
            without_folder(files, notices->message),
            .color = notices->is_warning ? OVERLAY_WARNING_COLOR : OVERLAY_TEXT_COLOR,
        };
        overlay_panel(overlay, OVERLAY_BOTTOM_CENTER, &row, 1);
    }
}

bool panels_handle(panels *panels, const input_event *event)
{
    if (!panels->shows_help)
        return false;
    const uint32_t key = event->kind == INPUT_KEY_DOWN ? event->key : 0;
    const double notches = event->kind == INPUT_WHEEL ? event->notches : 0;
    if (key == INPUT_ESCAPE)
        panels->shows_help = false;
    else if (panels->help_scrolls && (key == INPUT_DOWN || notches < 0))
        panels->help_scroll++;
    else if (panels->help_scrolls && (key == INPUT_UP || notches > 0))
        panels->help_scroll -= panels->help_scroll > 0;
    else
        return false;
    return true;
}
