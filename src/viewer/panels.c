#include "viewer/panels.h"

#include "model/info.h"
#include "os/memory.h"
#include "os/path.h"
#include "overlay/overlay.h"
#include "stage/units.h"

#include <tumble/pose.h>

#include <stdio.h>
#include <string.h>

// The statistics name this many items of each list.
enum { MAX_LISTED = 10 };
enum { MAX_WARNING_ROWS = 4, MAX_MESSAGE_ROWS = 3 };

// The statistics.

static void add_item(sheet *sheet, const char *name, quantity value)
{
    sheet_add_quantity(sheet, (panel_row){or_unnamed(name), .indent = 1}, value);
}

// Gives how many of the items to name.
static size_t add_count(sheet *sheet, const char *name, size_t count)
{
    sheet_add_count(sheet, name, count);
    return MIN(count, MAX_LISTED);
}

// Leaves out the folder of the file on show, which would take up most of the line.
static const char *without_folder(const files *files, const char *message)
{
    const char *path = files_first_path(files);
    const size_t length = (size_t)path_folder_length(path);
    return strncmp(message, path, length) == 0 ? message + length : message;
}

static void add_warnings(sheet *sheet, const ui *ui, double width, const files *files)
{
    const size_t count = tumble_model_warning_count(files->model);
    add_count(sheet, "Warnings", count);
    for (size_t i = 0; i < count; i++) {
        const char *text = without_folder(files, tumble_model_warning(files->model, i));
        for (char line[OVERLAY_MAX_TEXT]; *text && sheet->count < SHEET_MAX_ROWS;) {
            ui_take_line(ui, &text, width - ui_size(ui, 32), line);
            sheet_add_quantity(sheet, (panel_row){.color = OVERLAY_WARNING_COLOR, .indent = 1},
                               quantity_format("%s", line));
        }
    }
}

void panels_run_statistics(panels *panels, ui *ui, rectangle room, const tumble_model *model,
                           const files *files, double frame_seconds)
{
    const overlay *overlay = ui->overlay;
    sheet sheet = {.rows = {{.text = files->title}}, .count = 1};
    add_count(&sheet, "Triangles", tumble_model_triangle_count(model));
    add_count(&sheet, "Lines", tumble_model_line_count(model));
    add_count(&sheet, "Points", tumble_model_point_count(model));
    add_count(&sheet, "Parts", tumble_model_part_count(model));
    add_count(&sheet, "Materials", tumble_model_material_count(model));
    sheet_add_figure(&sheet, "Size", units_format_size(model, overlay));
    sheet_add_figure(&sheet, "Frame", quantity_format("%.1f ms", 1000 * frame_seconds));
    size_t count = add_count(&sheet, "Textures", tumble_model_texture_count(model));
    for (size_t i = 0; i < count; i++) {
        const tumble_texture texture = tumble_model_texture(model, i);
        const char *name = texture.name; // It may be a path on another system.
        while (strpbrk(name, "/\\"))
            name = strpbrk(name, "/\\") + 1;
        add_item(&sheet, name, quantity_format("%u x %u", texture.width, texture.height));
    }
    count = add_count(&sheet, "Clips", tumble_model_clip_count(model));
    for (size_t i = 0; i < count; i++) {
        const tumble_clip clip = tumble_model_clip(model, i);
        add_item(&sheet, clip.name, quantity_format("%.3g s", clip.seconds));
    }
    count = add_count(&sheet, "Variants", tumble_model_variant_count(model));
    for (size_t i = 0; i < count; i++)
        add_item(&sheet, tumble_model_variant(model, i), (quantity){""});
    count = add_count(&sheet, "Ignored", tumble_model_ignored_count(model));
    for (size_t i = 0; i < count; i++)
        add_item(&sheet, tumble_model_ignored(model, i), (quantity){""});
    add_warnings(&sheet, ui, room.width, files);
    ui_sheet(ui, room, &panels->statistics_scroll, sheet.rows, sheet.count);
}

// The controls.

enum { VALUE_WIDTH = 56 }; // In an ordinary display's pixels.

// Runs a slider with its value in words at the right.
static bool run_slider(ui *ui, rectangle row, quantity words, double *value, double least,
                       double most)
{
    ui_label(ui, ui_cut_right(&row, ui_size(ui, VALUE_WIDTH)), 1, OVERLAY_TEXT_COLOR, words.text);
    return ui_slider(ui, row, value, least, most);
}

// The focal length is that of a camera whose film is 24 mm high. What is at the target keeps its
// size, unless the eye is walking and must stay where it is.
static void run_lens(ui *ui, rectangle row, motion *motion)
{
    static const double HALF_FILM = 12, SHORTEST = 10, LONGEST = 200; // In millimetres.
    const tumble_camera *shown = &motion->panes[PANE_MAIN].camera;
    if (camera_is_orthographic(shown)) {
        ui_label(ui, row, 0.5, OVERLAY_DIM_COLOR, "Orthographic");
        return;
    }
    const double before = HALF_FILM / tan(shown->field_of_view * M_PI / 360);
    const quantity words = quantity_format("%.0f mm", before);
    double stops = log2(before);
    if (!run_slider(ui, row, words, &stops, log2(SHORTEST), log2(LONGEST)))
        return;
    motion->has_focus = false; // The main pane is meant, whichever pane the pointer last crossed.
    tumble_camera *camera = motion_take_camera(motion);
    const double length = round(exp2(stops));
    camera->field_of_view = atan(HALF_FILM / length) * 360 / M_PI;
    if (!motion_is_walking(motion))
        camera->distance *= length / before;
}

static void run_speed(ui *ui, rectangle row, workspace *workspace)
{
    double *speed = &workspace->stage.settings.speed, stops = log2(*speed);
    const quantity words = quantity_format("%.3gx", *speed);
    if (run_slider(ui, row, words, &stops, -3, 2))
        *speed = round(100 * exp2(round(4 * stops) / 4)) / 100;
}

static void run_frame(panels *panels, ui *ui, rectangle row, workspace *workspace)
{
    const stage *stage = &workspace->stage;
    const ui_face back = {ICON_LEFT, .tooltip = "One frame back", .key = ","};
    const ui_face forward = {ICON_RIGHT, .tooltip = "One frame forward", .key = "."};
    const quantity words =
        quantity_format("of %.0f", floor(stage_duration(stage) * FRAMES_A_SECOND + 0.01));
    ui_label(ui, ui_cut_right(&row, ui_size(ui, VALUE_WIDTH)), 1, OVERLAY_DIM_COLOR,
             stage->clip == TUMBLE_NO_CLIP ? "at rest" : words.text);
    if (ui_button(ui, ui_cut_left(&row, ui_button_width(ui, back)), back))
        playback_step(workspace, -1);
    if (ui_button(ui, ui_cut_right(&row, ui_button_width(ui, forward)), forward))
        playback_step(workspace, 1);
    const bool was_typing = ui->focus == FOCUS_FIELD;
    if (!was_typing)
        snprintf(panels->frame, sizeof panels->frame, "%.0f", stage->seconds * FRAMES_A_SECOND);
    if (ui_field(ui, row, panels->frame, sizeof panels->frame, "Number"))
        playback_seek(workspace, (double)strtol(panels->frame, NULL, 10) / FRAMES_A_SECOND);
    if (!was_typing && ui->focus == FOCUS_FIELD)
        *panels->frame = '\0'; // What is typed replaces the number.
}

static void run_morph(ui *ui, rectangle row, workspace *workspace, size_t index)
{
    stage *stage = &workspace->stage;
    const tumble_morph target = tumble_model_morph(stage->model, index);
    char name[OVERLAY_MAX_TEXT];
    snprintf(name, sizeof name, *target.name ? "%s" : "%sMorph %zu", target.name, index + 1);
    const quantity words = quantity_format("%.2f", target.weight);
    const rectangle label = ui_cut_left(&row, floor(0.42 * row.width));
    ui_label(ui, label, 0, OVERLAY_DIM_COLOR, name);
    ui_tooltip(ui, label, name, NULL);
    double weight = target.weight;
    tumble_error error;
    if (run_slider(ui, row, words, &weight, 0, 1) &&
        !stage_set_morph(stage, index, round(100 * weight) / 100, &error))
        notices_warn(&workspace->notices, "%s", error.message);
}

static void run_morphs(panels *panels, ui *ui, rectangle room, workspace *workspace, size_t count)
{
    rectangle heading = ui_form_row(ui, &room, "Morphs");
    const ui_face reset = {.label = "Reset"};
    if (ui_button(ui, ui_cut_right(&heading, ui_button_width(ui, reset)), reset))
        stage_release_morphs(&workspace->stage);
    const ui_rows rows = ui_scroll(ui, room, &panels->morph_scroll, count, ui_row(ui));
    for (size_t row = rows.first; row < rows.end; row++)
        run_morph(ui, ui_row_area(&rows, row), workspace, row);
}

void panels_run_controls(panels *panels, ui *ui, workspace *workspace, rectangle room)
{
    const tumble_model *model = workspace->stage.model;
    const size_t morph_count = tumble_model_morph_count(model);
    const bool has_clips = tumble_model_clip_count(model) > 0;
    run_lens(ui, ui_form_row(ui, &room, "Lens"), &workspace->motion);
    if (has_clips) {
        run_speed(ui, ui_form_row(ui, &room, "Speed"), workspace);
        run_frame(panels, ui, ui_form_row(ui, &room, "Frame"), workspace);
    }
    if (morph_count > 0)
        run_morphs(panels, ui, room, workspace, morph_count);
}

// What lies over the model.

static void draw_warnings(const files *files, overlay *overlay)
{
    const size_t count = tumble_model_warning_count(files->model);
    const size_t shown = count > MAX_WARNING_ROWS ? MAX_WARNING_ROWS - 1 : count;
    panel_row rows[MAX_WARNING_ROWS];
    for (size_t i = 0; i < shown; i++)
        rows[i] = (panel_row){without_folder(files, tumble_model_warning(files->model, i)),
                              .color = OVERLAY_WARNING_COLOR};
    const quantity rest = quantity_format("and %zu more, on standard error", count - shown);
    if (shown < count)
        rows[shown] = (panel_row){rest.text, .color = OVERLAY_DIM_COLOR};
    overlay_panel(overlay, OVERLAY_TOP_LEFT, rows, shown + (shown < count));
}

void panels_draw_notices(ui *ui, const notices *notices, const files *files)
{
    overlay *overlay = ui->overlay;
    const uint32_t whole_width = overlay->frame.width;
    overlay->frame.width = (uint32_t)ui->view.width;
    if (files->model && notices->warnings_until > 0)
        draw_warnings(files, overlay);
    const char *text = notices->message_until > 0 ? without_folder(files, notices->message) : "";
    const uint32_t color = notices->is_warning ? OVERLAY_WARNING_COLOR : OVERLAY_TEXT_COLOR;
    char lines[MAX_MESSAGE_ROWS][OVERLAY_MAX_TEXT];
    panel_row rows[MAX_MESSAGE_ROWS];
    size_t count = 0;
    for (; *text && count < MAX_MESSAGE_ROWS; count++) {
        const bool is_last = count + 1 == MAX_MESSAGE_ROWS;
        ui_take_line(ui, &text, is_last ? INFINITY : ui->view.width - ui_size(ui, 48),
                     lines[count]);
        rows[count] = (panel_row){lines[count], .color = color};
    }
    overlay_panel(overlay, OVERLAY_BOTTOM_LEFT, rows, count);
    overlay->frame.width = whole_width;
}

bool panels_run_progress(ui *ui, const files *files)
{
    char title[OVERLAY_MAX_TEXT];
    snprintf(title, sizeof title, "Loading %s", path_file_name(files->loader.paths.items[0]));
    if (!files->model)
        ui_cut_top(&ui->view, floor((ui->view.height - ui_strip_pitch(&ui->overlay->metric)) / 2));
    rectangle row;
    const bool cancels =
        ui_strip(ui, &row, ui_size(ui, 240), title, files->model ? "Esc cancels" : "");
    ui_label(ui, ui_cut_right(&row, ui_size(ui, 48)), 0.5, OVERLAY_DIM_COLOR,
             quantity_format("%d%%", files->percent).text);
    ui_progress(ui, row, files->percent / 100.0);
    return cancels || (files->model && ui_take_key(ui, INPUT_ESCAPE));
}

// The classes that the cloud lacks are hidden along with any other, which keeps C's command short.
static void switch_class(bool *hidden, const uint8_t *present, size_t count, size_t chosen,
                         bool isolates)
{
    bool shows[TUMBLE_CLASS_COUNT] = {0};
    size_t others = 0;
    for (size_t i = 0; i < count; i++)
        others += shows[present[i]] = i != chosen && !hidden[present[i]];
    const bool was_hidden = hidden[present[chosen]];
    // Hiding the last class, or showing it alone again, brings all the classes back.
    const bool shows_all = was_hidden ? !isolates && others + 1 == count : others == 0;
    for (size_t class = 0; class < TUMBLE_CLASS_COUNT; class ++)
        hidden[class] = !shows_all && (isolates || !shows[class]);
    hidden[present[chosen]] &= !isolates && !was_hidden;
}

void panels_run_legend(ui *ui, rectangle legend, stage *stage)
{
    if (stage->settings.look.channel != TUMBLE_CHANNEL_CLASS)
        return;
    const uint64_t *bits = model_point_scalars(stage->model)->classes;
    uint8_t present[TUMBLE_CLASS_COUNT];
    size_t count = 0;
    for (size_t class = 0; class < TUMBLE_CLASS_COUNT; class ++)
        if (bits[class / 64] >> class % 64 & 1)
            present[count++] = (uint8_t) class;
    const double height = ui->overlay->metric.line_height;
    const bool isolates = ui->event.shift || ui->event.control;
    ui_cover(ui, ui->toolbar = legend);
    ui_cut_top(&legend, height);
    for (size_t i = 0; i < count && legend.height > height / 2; i++) {
        const rectangle row = ui_cut_top(&legend, height);
        if (ui_is_hovered(ui, row) && !metric_has_cells(&ui->overlay->metric))
            overlay_box(ui->overlay, row, OVERLAY_TEXT_COLOR & 0x28ffffff);
        ui_tooltip(ui, row, "Click to hide or show", "Shift+click shows it alone");
        if (ui_take_click(ui, row))
            switch_class(stage->settings.hidden_classes, present, count, i, isolates);
    }
}

bool panels_run_invitation(ui *ui)
{
    const char *text = "Drop a model or a folder here, or";
    const ui_face open = {ICON_FOLDER, "Open...", .is_primary = true};
    const overlay *overlay = ui->overlay;
    const double button = ui_button_width(ui, open), height = ui_row(ui) + ui_size(ui, 20);
    const double width =
        fmin(overlay_text_width(overlay, text) + button + ui_size(ui, 34), ui->view.width);
    rectangle inside =
        ui_panel(ui, (rectangle){floor((ui->view.width - width) / 2),
                                 ui->view.y + overlay_margin(overlay), width, height});
    const bool is_clicked = ui_button(ui, ui_cut_right(&inside, button), open);
    ui_label(ui, inside, 0, OVERLAY_TEXT_COLOR, text);
    return is_clicked;
}

bool panels_run_failure(ui *ui, const char *message)
{
    enum { MAX_LINES = 6 };
    const overlay *overlay = ui->overlay;
    const double width = fmin(ui_size(ui, 520), overlay->frame.width), row = ui_row(ui);
    char lines[MAX_LINES][OVERLAY_MAX_TEXT];
    int count = 0;
    while (*message && count < MAX_LINES)
        ui_take_line(ui, &message, width - ui_size(ui, 32), lines[count++]);
    const double height =
        count * overlay->metric.line_height + 2 * row + metric_down(&overlay->metric, 32);
    rectangle inside =
        ui_panel(ui, (rectangle){floor((overlay->frame.width - width) / 2),
                                 floor((overlay->frame.height - height) / 2), width, height});
    rectangle title = ui_cut_top(&inside, row), foot = ui_cut_bottom(&inside, row);
    overlay_icon(ui->overlay, ui_cut_left(&title, metric_down(&overlay->metric, ICON_SIDE)),
                 ui_size(ui, ICON_SIDE), OVERLAY_WARNING_COLOR, ICON_WARNING);
    ui_cut_left(&title, metric_down(&overlay->metric, 8));
    ui_label(ui, title, 0, OVERLAY_WARNING_COLOR, "This model cannot be shown");
    for (int i = 0; i < count; i++)
        ui_label(ui, ui_cut_top(&inside, overlay->metric.line_height), 0, OVERLAY_TEXT_COLOR,
                 lines[i]);
    const ui_face open = {
        ICON_FOLDER, metric_has_cells(&overlay->metric) ? "^O Open another" : "Open another...",
        .is_primary = true};
    return ui_button(ui, ui_cut_right(&foot, ui_button_width(ui, open)), open);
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
