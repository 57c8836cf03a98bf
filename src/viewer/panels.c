#include "viewer/panels.h"

#include "model/info.h"
#include "os/memory.h"
#include "os/path.h"
#include "overlay/overlay.h"
#include "stage/units.h"

#include <tumble/pose.h>

#include <stdio.h>
#include <string.h>

// The panel that says what a model holds.

// Of each list, this many are named.
enum { MAX_LISTED = 5, MAX_STATISTICS_ROWS = 40, NAME_WIDTH = 190 };

typedef struct table {
    panel_row rows[MAX_STATISTICS_ROWS];
    quantity values[MAX_STATISTICS_ROWS];
    size_t count;
} table;

// Gives the row's value, to be filled in.
static quantity *add_row(table *table, const char *text, bool is_item)
{
    quantity *value = &table->values[table->count];
    value->text[0] = '\0';
    table->rows[table->count++] =
        (panel_row){*text ? text : "(unnamed)", value->text, is_item ? 0 : OVERLAY_DIM_COLOR,
                    .indent = is_item, .most_text_width = NAME_WIDTH};
    return value;
}

// Gives how many of them to name.
static size_t add_count(table *table, const char *text, size_t count)
{
    if (count > 0)
        *add_row(table, text, false) = units_format_count(count);
    return count < MAX_LISTED ? count : MAX_LISTED;
}

static void add_lists(table *table, const tumble_model *model)
{
    size_t count = add_count(table, "Textures", tumble_model_texture_count(model));
    for (size_t i = 0; i < count; i++) {
        const tumble_texture texture = tumble_model_texture(model, i);
        snprintf(add_row(table, texture.name, true)->text, sizeof(quantity), "%u x %u",
                 texture.width, texture.height);
    }
    count = add_count(table, "Clips", tumble_model_clip_count(model));
    for (size_t i = 0; i < count; i++) {
        const tumble_clip clip = tumble_model_clip(model, i);
        snprintf(add_row(table, clip.name, true)->text, sizeof(quantity), "%.3g s", clip.seconds);
    }
    count = add_count(table, "Variants", tumble_model_variant_count(model));
    for (size_t i = 0; i < count; i++)
        add_row(table, tumble_model_variant(model, i), true);
    count = add_count(table, "Ignored", tumble_model_ignored_count(model));
    for (size_t i = 0; i < count; i++)
        add_row(table, tumble_model_ignored(model, i), true);
}

static void statistics_draw(const tumble_model *model, const char *title, double frame_seconds,
                            overlay *overlay)
{
    table table = {.rows = {{title, .color = OVERLAY_ACCENT_COLOR}}, .count = 1};
    add_count(&table, "Triangles", tumble_model_triangle_count(model));
    add_count(&table, "Lines", tumble_model_line_count(model));
    add_count(&table, "Points", tumble_model_point_count(model));
    add_count(&table, "Parts", tumble_model_part_count(model));
    add_count(&table, "Materials", tumble_model_material_count(model));
    *add_row(&table, "Size", false) = units_format_size(model, overlay);
    snprintf(add_row(&table, "Frame", false)->text, sizeof(quantity), "%.1f ms",
             1000 * frame_seconds);
    add_lists(&table, model);
    overlay_panel(overlay, OVERLAY_TOP_LEFT, table.rows, table.count);
}

enum { MAX_WARNING_ROWS = 4, VALUE_SIZE = 64 };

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
    snprintf(text, sizeof text, "Loading %s", path_file_name(files->loader.paths.items[0]));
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

// A heading has no value. Gives the one that is nearest to the middle.
static size_t middle_heading(const panel_row *rows, size_t count)
{
    for (size_t step = 0; step < count / 2; step++)
        for (size_t row = count / 2 - step; row <= count / 2 + step; row += step ? 2 * step : 1)
            if (!rows[row].value)
                return row;
    return count / 2;
}

void panels_draw_help(panels *panels, panel_row *rows, size_t row_count, overlay *overlay)
{
    panels->help_scrolls = false;
    if (overlay_columns(overlay, rows, middle_heading(rows, row_count), row_count))
        return;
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
            statistics_draw(workspace->stage.model, files->title, frame_seconds, overlay);
        if (panels->shows_statistics || notices->warnings_until > 0)
            draw_warnings(files, overlay);
        toolbox_draw_panels(toolbox, workspace, overlay);
    }
    if (files_is_loading(files) && files->percent >= 0)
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
    if (key == INPUT_ESCAPE || event->kind == INPUT_BUTTON_DOWN)
        panels->shows_help = false;
    else if (panels->help_scrolls && (key == INPUT_DOWN || notches < 0))
        panels->help_scroll++;
    else if (panels->help_scrolls && (key == INPUT_UP || notches > 0))
        panels->help_scroll -= panels->help_scroll > 0;
    else
        return false;
    return true;
}
