#include "viewer/state.h"

#include "math/bounds.h"
#include "os/memory.h"
#include "os/path.h"
#include "viewer/actions.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// How long each stays on show.
static const double MESSAGE_SECONDS = 1.5, SECONDS_A_LETTER = 0.03, WARNING_SECONDS = 10;

enum { MAX_WARNING_ROWS = 4, VALUE_SIZE = 64 };

static void show_message(viewer *viewer, uint32_t color, double seconds)
{
    panels *panels = &viewer->panels;
    panels->message_color = color;
    panels->message_until =
        viewer->now + seconds + SECONDS_A_LETTER * (double)strlen(panels->message);
    viewer_request_frame(viewer);
}

void viewer_announce(viewer *viewer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(viewer->panels.message, sizeof viewer->panels.message, format, arguments);
    va_end(arguments);
    show_message(viewer, OVERLAY_TEXT_COLOR, MESSAGE_SECONDS);
}

static void report(const viewer *viewer, const char *message)
{
    if (viewer->front_end.report)
        viewer->front_end.report(viewer->front_end.context, message);
}

void panels_show_error(viewer *viewer, const tumble_error *error, const char *consequence)
{
    panels *panels = &viewer->panels;
    snprintf(panels->message, sizeof panels->message, "%s%s", error->message, consequence);
    show_message(viewer, OVERLAY_WARNING_COLOR, WARNING_SECONDS / 2);
    report(viewer, panels->message);
}

void panels_show_warnings(viewer *viewer)
{
    const size_t count = tumble_model_warning_count(viewer->model);
    for (size_t i = 0; i < count; i++)
        report(viewer, tumble_model_warning(viewer->model, i));
    viewer->panels.warnings_until = count > 0 ? viewer->now + WARNING_SECONDS : 0;
    viewer->panels.message_until = 0;
}

double panels_next_time(const viewer *viewer)
{
    const panels *panels = &viewer->panels;
    return fmin(panels->message_until > 0 ? panels->message_until : INFINITY,
                panels->warnings_until > 0 ? panels->warnings_until : INFINITY);
}

void panels_advance(viewer *viewer)
{
    double *deadlines[] = {&viewer->panels.message_until, &viewer->panels.warnings_until};
    for (size_t i = 0; i < COUNT_OF(deadlines); i++) {
        if (*deadlines[i] > 0 && viewer->now >= *deadlines[i]) {
            *deadlines[i] = 0;
            viewer_request_frame(viewer);
        }
    }
}

// With its thousands set apart.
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

static void draw_statistics(const viewer *viewer, overlay *overlay)
{
    const tumble_model *model = viewer->model;
    const struct {
        const char *name;
        size_t count;
    } counts[] = {
        {"Triangles", tumble_model_triangle_count(model)},
        {"Lines", tumble_model_line_count(model)},
        {"Points", tumble_model_point_count(model)},
        {"Parts", tumble_model_part_count(model)},
        {"Materials", tumble_model_material_count(model)},
        {"Textures", model->catalog.texture_count},
    };
    panel_row rows[COUNT_OF(counts) + 3] = {{viewer_title(viewer), .color = OVERLAY_ACCENT_COLOR}};
    panel_row *row = rows + 1;
    char numbers[COUNT_OF(counts)][VALUE_SIZE], size[VALUE_SIZE], time[VALUE_SIZE];
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i].count > 0)
            *row++ = (panel_row){counts[i].name, count_text(numbers[i], counts[i].count),
                                 .color = OVERLAY_DIM_COLOR};

    const tumble_bounds bounds = tumble_model_bounds(model);
    const vector extent = bounds_size(bounds);
    const char *times = metric_has_cells(&overlay->metric) ? "x" : "×";
    snprintf(size, sizeof size, "%.5g %s %.5g %s %.5g", extent.x, times, extent.y, times, extent.z);
    *row++ = (panel_row){"Size", size, .color = OVERLAY_DIM_COLOR};
    snprintf(time, sizeof time, "%.1f ms", 1000 * viewer->frames.draft_seconds);
    *row++ = (panel_row){"Frame", time, .color = OVERLAY_DIM_COLOR};
    overlay_panel(overlay, OVERLAY_TOP_LEFT, rows, (size_t)(row - rows));
}

// Without the folder of the file on show, which would take up most of the line.
static const char *without_folder(const viewer *viewer, const char *message)
{
    const char *path = viewer->settings.files.count ? viewer->settings.files.items[0] : "";
    const size_t length = (size_t)path_folder_length(path);
    return strncmp(message, path, length) == 0 ? message + length : message;
}

static void draw_warnings(const viewer *viewer, overlay *overlay)
{
    const size_t count = tumble_model_warning_count(viewer->model);
    const size_t shown = count > MAX_WARNING_ROWS ? MAX_WARNING_ROWS - 1 : count;
    panel_row rows[MAX_WARNING_ROWS];
    for (size_t i = 0; i < shown; i++)
        rows[i] = (panel_row){without_folder(viewer, tumble_model_warning(viewer->model, i)),
                              .color = OVERLAY_WARNING_COLOR};
    char rest[VALUE_SIZE];
    if (shown < count) {
        snprintf(rest, sizeof rest, "and %zu more, on standard error", count - shown);
        rows[shown] = (panel_row){rest, .color = OVERLAY_DIM_COLOR};
    }
    overlay_panel(overlay, OVERLAY_TOP_LEFT, rows, shown + (shown < count));
}

static void draw_progress(const viewer *viewer, overlay *overlay)
{
    const files *files = &viewer->files;
    char text[OVERLAY_MAX_TEXT], percent[VALUE_SIZE];
    snprintf(text, sizeof text, "Loading %s",
             path_file_name(loader_paths(files->loader)->items[0]));
    snprintf(percent, sizeof percent, "%3d%%", files->percent);
    const panel_row rows[] = {{.text = text, .value = percent}, {.text = ""}};
    const rectangle area = overlay_panel(
        overlay, viewer->model ? OVERLAY_BOTTOM_CENTER : OVERLAY_CENTER, rows, COUNT_OF(rows));

    const text_metric *metric = &overlay->metric;
    if (area.height <= metric->line_height)
        return;
    const double height = metric_has_cells(metric) ? metric->line_height : round(5 * metric->scale);
    rectangle bar = {area.x, area.y + 1.5 * metric->line_height - height / 2, area.width, height};
    overlay_box(overlay, bar, 0xff3a3e46);
    bar.width *= files->percent / 100.0;
    overlay_box(overlay, bar, OVERLAY_ACCENT_COLOR);
}

static void draw_help(viewer *viewer, overlay *overlay)
{
    panel_row rows[MAX_ACTIONS + 1];
    size_t count = 0;
    for (const action *action = actions; action < actions + action_count; action++)
        if (action->input && action_is_offered(action, viewer->front_end.is_terminal))
            rows[count++] = (panel_row){action->effect, action->input, .color = OVERLAY_DIM_COLOR};

    const size_t room = overlay_panel_room(overlay, OVERLAY_CENTER);
    size_t *scroll = &viewer->panels.help_scroll;
    if (count <= room || room < 2) {
        *scroll = 0;
    } else {
        const size_t shown = room - 1, last_scroll = count - shown;
        *scroll = *scroll < last_scroll ? *scroll : last_scroll;
        rows[*scroll + shown] = (panel_row){*scroll < last_scroll ? "More below" : "More above",
                                            "Up, Down", .color = OVERLAY_ACCENT_COLOR};
        count = room;
    }
    viewer->panels.help_scrolls = count == room;
    overlay_panel(overlay, OVERLAY_CENTER, rows + *scroll, count);
}

void panels_draw(viewer *viewer, overlay *overlay)
{
    const panels *panels = &viewer->panels;
    if (panels->shows_help) {
        draw_help(viewer, overlay);
        return;
    }
    if (viewer->model && panels->shows_statistics)
        draw_statistics(viewer, overlay);
    if (viewer->model && (panels->shows_statistics || panels->warnings_until > 0))
        draw_warnings(viewer, overlay);
    for (size_t i = 0; viewer->model && tools[i]; i++)
        if (tools[i]->draw_panels)
            tools[i]->draw_panels(viewer, viewer->stage.tool_states[i], overlay);
    if (viewer->files.loader && viewer->files.percent >= 0)
        draw_progress(viewer, overlay);
    if (panels->message_until > 0) {
        const panel_row row = {without_folder(viewer, panels->message),
                               .color = panels->message_color};
        overlay_panel(overlay, OVERLAY_BOTTOM_CENTER, &row, 1);
    }
}

bool panels_handle(viewer *viewer, const input_event *event)
{
    panels *panels = &viewer->panels;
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
    viewer_request_frame(viewer);
    return true;
}
