#include "viewer/controls.h"

#include <stdio.h>
#include <stdlib.h>

enum { VALUE_WIDTH = 56 }; // In an ordinary display's pixels.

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
    double *speed = &workspace->stage.settings.speed, stops = log2(*speed);
    snprintf(words, sizeof words, "%.3gx", *speed);
    if (run_slider(ui, row, words, &stops, -3, 2))
        *speed = round(100 * exp2(round(4 * stops) / 4)) / 100;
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

static void run_morph(ui *ui, rectangle row, workspace *workspace, size_t index)
{
    stage *stage = &workspace->stage;
    const tumble_morph target = tumble_model_morph(stage->model, index);
    char name[OVERLAY_MAX_TEXT], words[32];
    snprintf(name, sizeof name, *target.name ? "%s" : "%sMorph %zu", target.name, index + 1);
    snprintf(words, sizeof words, "%.2f", target.weight);
    const rectangle label = ui_cut_left(&row, floor(0.42 * row.width));
    ui_label(ui, label, 0, OVERLAY_DIM_COLOR, name);
    ui_tooltip(ui, label, name, NULL);
    double weight = target.weight;
    tumble_error error;
    if (run_slider(ui, row, words, &weight, 0, 1) &&
        !stage_set_morph(stage, index, round(100 * weight) / 100, &error))
        notices_warn(&workspace->notices, "%s", error.message);
}

static void run_morphs(controls *controls, ui *ui, rectangle room, workspace *workspace,
                       size_t count)
{
    rectangle heading = ui_form_row(ui, &room, "Morphs");
    const ui_face reset = {.label = "Reset"};
    if (ui_button(ui, ui_cut_right(&heading, ui_button_width(ui, reset)), reset))
        stage_release_morphs(&workspace->stage);
    const ui_rows rows = ui_scroll(ui, room, &controls->morph_scroll, count, ui_row(ui));
    for (size_t row = rows.first; row < rows.end; row++)
        run_morph(ui, ui_row_area(&rows, row), workspace, row);
}

void controls_run_panel(controls *controls, ui *ui, workspace *workspace, rectangle room)
{
    const tumble_model *model = workspace->stage.model;
    const size_t morph_count = tumble_model_morph_count(model);
    const bool has_clips = tumble_model_clip_count(model) > 0;
    run_lens(ui, ui_form_row(ui, &room, "Lens"), &workspace->motion);
    if (has_clips) {
        run_speed(ui, ui_form_row(ui, &room, "Speed"), workspace);
        run_frame(controls, ui, ui_form_row(ui, &room, "Frame"), workspace);
    }
    if (morph_count > 0)
        run_morphs(controls, ui, room, workspace, morph_count);
}
