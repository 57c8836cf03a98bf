#include "viewer/controls.h"

#include "model/info.h"

#include <stdio.h>
#include <stdlib.h>

// In an ordinary display's pixels.
enum {
    PANEL_WIDTH = 340,
    PANEL_PADDING = 10,
    MARGIN = 10,
    ROW_GAP = 4,
    LABEL_WIDTH = 96,
    VALUE_WIDTH = 56
};
enum { MESSAGE_ROOM = 72 };
enum { MAX_MORPH_ROWS = 8 };

static double row_pitch(const ui *ui)
{
    return ui_row(ui) + metric_down(&ui->overlay->metric, ROW_GAP);
}

rectangle controls_cut_row(ui *ui, rectangle *room, const char *label)
{
    rectangle row = ui_cut_top(room, row_pitch(ui));
    row.height = ui_row(ui);
    if (label) {
        const rectangle area = ui_cut_left(&row, ui_size(ui, LABEL_WIDTH));
        ui_label(ui, area, 0, OVERLAY_DIM_COLOR, label);
    }
    return row;
}

rectangle controls_begin_panel(ui *ui, const char *title, size_t row_count, double bottom,
                               bool *is_open)
{
    const overlay *overlay = ui->overlay;
    const double margin = ui_size(ui, MARGIN);
    const double width = fmin(ui_size(ui, PANEL_WIDTH), overlay->frame.width - 2 * margin);
    const double height = (double)row_count * row_pitch(ui) + ui_row(ui) +
                          2 * metric_down(&overlay->metric, PANEL_PADDING);
    // In a narrow window the panel is over the middle, and leaves the place of the messages clear.
    if (overlay->frame.width < ui_size(ui, 4 * PANEL_WIDTH))
        bottom -= metric_down(&overlay->metric, MESSAGE_ROOM);
    const rectangle plate = {overlay->frame.width - margin - width,
                             fmax(0, bottom - metric_down(&overlay->metric, MARGIN) - height),
                             width, height};
    rectangle room = ui_panel(ui, metric_snap(&overlay->metric, plate));
    rectangle heading = controls_cut_row(ui, &room, NULL);
    const ui_face close = {ICON_CLOSE, .tooltip = "Close", .key = "Esc"};
    if (ui_button(ui, ui_cut_right(&heading, ui_button_width(ui, close)), close))
        *is_open = false;
    ui_label(ui, heading, 0, OVERLAY_TEXT_COLOR, title);
    return room;
}

// Runs a slider with its value in words at the right.
static bool run_slider(ui *ui, rectangle row, const char *words, double *value, double least,
                       double most)
{
    ui_label(ui, ui_cut_right(&row, ui_size(ui, VALUE_WIDTH)), 1, OVERLAY_TEXT_COLOR, words);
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
    char words[32];
    snprintf(words, sizeof words, "%.0f mm", before);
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
    char words[32];
    snprintf(words, sizeof words, "%.2gx", playback_speed(workspace));
    if (run_slider(ui, row, words, &workspace->speed_stops, -3, 2))
        workspace->speed_stops = round(4 * workspace->speed_stops) / 4;
}

static void run_frame(controls *controls, ui *ui, rectangle row, workspace *workspace)
{
    const stage *stage = &workspace->stage;
    const ui_face back = {ICON_LEFT, .tooltip = "One frame back", .key = ","};
    const ui_face forward = {ICON_RIGHT, .tooltip = "One frame forward", .key = "."};
    char words[32];
    snprintf(words, sizeof words, "of %.0f", floor(stage_duration(stage) * FRAMES_A_SECOND + 0.01));
    ui_label(ui, ui_cut_right(&row, ui_size(ui, VALUE_WIDTH)), 1, OVERLAY_DIM_COLOR,
             stage->clip == TUMBLE_NO_CLIP ? "at rest" : words);
    if (ui_button(ui, ui_cut_left(&row, ui_button_width(ui, back)), back))
        playback_step(workspace, -1);
    if (ui_button(ui, ui_cut_right(&row, ui_button_width(ui, forward)), forward))
        playback_step(workspace, 1);
    const bool was_typing = ui->focus == FOCUS_FIELD;
    if (!was_typing)
        snprintf(controls->frame, sizeof controls->frame, "%.0f", stage->seconds * FRAMES_A_SECOND);
    if (ui_field(ui, row, controls->frame, sizeof controls->frame, "Number"))
        playback_seek(workspace, (double)strtol(controls->frame, NULL, 10) / FRAMES_A_SECOND);
    if (!was_typing && ui->focus == FOCUS_FIELD)
        *controls->frame = '\0'; // What is typed replaces the number.
}

static void run_morph(ui *ui, rectangle *room, workspace *workspace, size_t index)
{
    stage *stage = &workspace->stage;
    const morph_target target = model_morph_target(stage->model, index);
    char name[OVERLAY_MAX_TEXT], words[32];
    snprintf(name, sizeof name, *target.name ? "%s" : "%sMorph %zu", target.name, index + 1);
    snprintf(words, sizeof words, "%.2f", target.weight);
    ui_tooltip(ui, (rectangle){room->x, room->y, ui_size(ui, LABEL_WIDTH), ui_row(ui)}, name, NULL);
    double weight = target.weight;
    tumble_error error;
    if (run_slider(ui, controls_cut_row(ui, room, name), words, &weight, 0, 1) &&
        !stage_set_morph(stage, index, weight, &error))
        notices_warn(&workspace->notices, "%s", error.message);
}

// The list shows `row_count` of the targets, and scrolls by the wheel or a page at a time.
static void run_morphs(controls *controls, ui *ui, rectangle room, workspace *workspace,
                       size_t row_count)
{
    const size_t count = model_morph_target_count(workspace->stage.model);
    double scroll = controls->morph_scroll - ui_take_wheel(ui, room);
    rectangle heading = controls_cut_row(ui, &room, "Morphs");
    const ui_face reset = {.label = "Reset"}, up = {.icon = ICON_UP}, down = {.icon = ICON_DOWN};
    if (ui_button(ui, ui_cut_right(&heading, ui_button_width(ui, reset)), reset))
        stage_release_morphs(&workspace->stage);
    if (count > row_count) {
        scroll -=
            (double)row_count * ui_button(ui, ui_cut_left(&heading, ui_button_width(ui, up)), up);
        scroll += (double)row_count *
                  ui_button(ui, ui_cut_left(&heading, ui_button_width(ui, down)), down);
    }
    controls->morph_scroll = fmax(0, fmin(scroll, (double)(count - row_count)));
    for (size_t row = 0; row < row_count; row++)
        run_morph(ui, &room, workspace, (size_t)controls->morph_scroll + row);
}

void controls_run_panel(controls *controls, ui *ui, workspace *workspace, double bottom)
{
    if (!controls->is_open)
        return;
    const tumble_model *model = workspace->stage.model;
    const bool has_clips = tumble_model_clip_count(model) > 0;
    const size_t other_rows = has_clips ? 3 : 1;
    const double spare_rows = fmax(1, floor(bottom / row_pitch(ui)) - (double)other_rows - 5);
    const size_t morph_rows =
        (size_t)fmin((double)model_morph_target_count(model), fmin(spare_rows, MAX_MORPH_ROWS));
    rectangle room = controls_begin_panel(
        ui, "Controls", other_rows + morph_rows + (morph_rows > 0), bottom, &controls->is_open);
    run_lens(ui, controls_cut_row(ui, &room, "Lens"), &workspace->motion);
    if (has_clips) {
        run_speed(ui, controls_cut_row(ui, &room, "Speed"), workspace);
        run_frame(controls, ui, controls_cut_row(ui, &room, "Frame"), workspace);
    }
    if (morph_rows > 0)
        run_morphs(controls, ui, room, workspace, morph_rows);
    if (ui_take_key(ui, INPUT_ESCAPE))
        controls->is_open = false;
}
