#include "viewer/bar.h"

#include <stdio.h>
#include <string.h>

static const double AWAKE_SECONDS = 2.5, FADE_SECONDS = 0.3;

// In an ordinary display's pixels.
enum { ROW = 28, PADDING = 4, MARGIN = 10, GROUP_GAP = 9, CLIP_WIDTH = 170, TOOLTIP_ROOM = 30 };

static double opacity_now(const bar *bar)
{
    return bar->is_in_use ? 1 : fmin(fmax(1 + (bar->fades_at - bar->now) / FADE_SECONDS, 0), 1);
}

void bar_wake(bar *bar)
{
    bar->fades_at = bar->now + AWAKE_SECONDS;
}

double bar_next_time(const bar *bar)
{
    if (opacity_now(bar) != bar->opacity)
        return bar->now;
    return bar->opacity > 0 && !bar->is_in_use ? fmax(bar->fades_at, bar->now) + 0.01 : INFINITY;
}

static bool is_for_timeline(const bar_button *button)
{
    return button->kind == BUTTON_PLAY || button->kind == BUTTON_CLIP;
}

static bool has_timeline(const bar_content *content)
{
    for (int i = 0; i < content->button_count; i++)
        if (is_for_timeline(&content->buttons[i]))
            return true;
    return false;
}

double bar_height(const text_metric *metric, bool has_timeline)
{
    return (1 + has_timeline) * metric_down(metric, ROW) + 2 * metric_down(metric, PADDING) +
           metric_down(metric, MARGIN);
}

void bar_reserve(const bar_content *content, overlay *overlay)
{
    const double height = bar_height(&overlay->metric, has_timeline(content));
    for (int corner = OVERLAY_BOTTOM_LEFT; corner <= OVERLAY_BOTTOM_RIGHT; corner++)
        overlay->corner_heights[corner] = fmax(overlay->corner_heights[corner], height);
    overlay->corner_heights[OVERLAY_BOTTOM_CENTER] +=
        height + metric_down(&overlay->metric, TOOLTIP_ROOM);
}

// A narrow window drops the plain buttons' labels, then shows the menus as words alone, and last as
// icons alone.
typedef enum brevity { ALL_LABELS, MENU_LABELS, MENU_WORDS, NO_LABELS } brevity;

static ui_face face_of(const bar_button *button, brevity brevity)
{
    ui_face face = button->face;
    if (button->item_count && brevity == MENU_WORDS)
        face.icon = ICON_NONE;
    if (face.icon && brevity >= (button->item_count ? NO_LABELS : MENU_LABELS))
        face.label = NULL;
    return face;
}

static double width_of(const ui *ui, const bar_button *button, brevity brevity)
{
    const ui_face face = face_of(button, brevity);
    // A caption's last word is its largest number, and there is room for that twice.
    if (button->kind == BUTTON_CAPTION && face.label)
        return 2 * overlay_text_width(ui->overlay, strrchr(face.label, ' ')) + ui_size(ui, 22);
    return button->item_count ? ui_menu_width(ui, face) : ui_button_width(ui, face);
}

static double row_width(const ui *ui, const bar_content *content, brevity brevity)
{
    double width = 0;
    for (int i = 0; i < content->button_count; i++)
        if (!is_for_timeline(&content->buttons[i]))
            width += width_of(ui, &content->buttons[i], brevity) +
                     content->buttons[i].starts_group * ui_size(ui, GROUP_GAP);
    return width;
}

typedef struct menu_source {
    const bar_content *content;
    int button;
} menu_source;

static ui_item item_of(void *context, size_t index)
{
    const menu_source *source = context;
    return source->content->item(source->content->context, source->button, index);
}

static void run_button(ui *ui, rectangle area, const bar_content *content, int number, ui_face face)
{
    const ui_items items = {content->buttons[number].item_count, item_of,
                            &(menu_source){content, number}};
    const size_t choice = items.count > 0             ? ui_menu(ui, area, face, items)
                          : ui_button(ui, area, face) ? 0
                                                      : UI_NO_CHOICE;
    if (choice != UI_NO_CHOICE)
        content->activate(content->context, number, choice);
}

static void run_timeline(ui *ui, rectangle area, workspace *workspace)
{
    const stage *stage = &workspace->stage;
    char clock[32];
    snprintf(clock, sizeof clock, stage_duration(stage) < 100 ? "%.2f s" : "%.0f s",
             stage->seconds);
    ui_cut_left(&area, ui_size(ui, PADDING));
    ui_label(ui, ui_cut_right(&area, ui_size(ui, 64)), 0.5, OVERLAY_DIM_COLOR, clock);
    double share = stage_duration(stage) > 0 ? stage->seconds / stage_duration(stage) : 0;
    if (!ui_slider(ui, area, &share, 0, 1))
        return;
    playback_seek(workspace, 0); // A model at rest takes its first clip.
    playback_seek(workspace, share * stage_duration(stage));
}

static void draw_divider(ui *ui, rectangle gap)
{
    overlay_box(ui->overlay,
                (rectangle){gap.x + gap.width / 2, gap.y + gap.height / 5, ui_size(ui, 1),
                            gap.height * 3 / 5},
                OVERLAY_TRACK_COLOR);
}

// A bar that would lie partly over the dock becomes a footer to the whole frame instead.
static rectangle widen_under_dock(const ui *ui, rectangle plate)
{
    const tumble_image *frame = &ui->overlay->frame;
    const double overhang = ui_size(ui, MARGIN); // Hides the rounded corners.
    if (plate.x + plate.width <= ui->view.width || ui->view.width == frame->width)
        return plate;
    return (rectangle){-overhang, plate.y, frame->width + 2 * overhang,
                       plate.height + 2 * overhang};
}

void bar_run(bar *bar, ui *ui, workspace *workspace, const bar_content *content)
{
    overlay *overlay = ui->overlay;
    const double edge = ui_size(ui, PADDING), room = overlay->frame.width - 4 * edge;
    brevity brevity = ALL_LABELS;
    while (brevity < NO_LABELS && row_width(ui, content, brevity) > room)
        brevity++;
    const double natural = row_width(ui, content, brevity), width = fmin(natural, room);
    const double height = bar_height(&overlay->metric, has_timeline(content));
    const rectangle plate = {floor((overlay->frame.width - width) / 2) - edge,
                             overlay->frame.height - height, width + 2 * edge,
                             height - ui_size(ui, MARGIN)};
    const size_t first_item = overlay->items.count;
    ui->toolbar = widen_under_dock(ui, plate);
    ui_panel(ui, ui->toolbar);
    rectangle upper = {plate.x + edge, plate.y + edge, width, plate.height - 2 * edge};
    rectangle lower = ui_cut_bottom(&upper, ui_row(ui));
    for (int i = 0; i < content->button_count; i++) {
        const bar_button *button = &content->buttons[i];
        if (button->starts_group)
            draw_divider(ui, ui_cut_left(&lower, floor(ui_size(ui, GROUP_GAP) * width / natural)));
        const double own = button->kind == BUTTON_CLIP
                               ? fmin(ui_size(ui, CLIP_WIDTH), floor(width / 3))
                               : floor(width_of(ui, button, brevity) * width / natural);
        run_button(ui, ui_cut_left(is_for_timeline(button) ? &upper : &lower, own), content, i,
                   face_of(button, brevity));
    }
    if (has_timeline(content))
        run_timeline(ui, upper, workspace);
    bar->is_in_use = ui->focus == FOCUS_MENU || ui->is_pressed || ui_is_hovered(ui, ui->toolbar);
    if (overlay->frame.pixels)
        bar->opacity = opacity_now(bar);
    overlay_fade(overlay, first_item, bar->opacity);
    if (bar->opacity == 0)
        overlay->items.count = first_item;
}
