#include "viewer/bar.h"

#include "viewer/workspace.h"

#include <stdio.h>

#define TRACK_COLOR 0xff444952u

static const double AWAKE_SECONDS = 2.5, FADE_SECONDS = 0.3;

// In an ordinary display's pixels.
enum { ROW_HEIGHT = 27, PADDING = 4, BUTTON_PADDING = 10, CLIP_WIDTH = 150, MAX_MENU_ROWS = 24 };

static bool is_under_pointer(const bar *bar, rectangle area)
{
    return bar->has_pointer && rectangle_contains(area, bar->x, bar->y);
}

static bool is_in_use(const bar *bar)
{
    return bar->has_menu || bar->is_scrubbing || is_under_pointer(bar, bar->plate);
}

static double opacity_now(const bar *bar)
{
    return is_in_use(bar) ? 1 : fmin(fmax(1 + (bar->fades_at - bar->now) / FADE_SECONDS, 0), 1);
}

void bar_wake(bar *bar)
{
    bar->fades_at = bar->now + AWAKE_SECONDS;
}

double bar_next_time(const bar *bar)
{
    if (opacity_now(bar) != bar->opacity)
        return bar->now;
    return bar->opacity > 0 && !is_in_use(bar) ? fmax(bar->fades_at, bar->now) + 0.01 : INFINITY;
}

static int button_under_pointer(const bar *bar, const bar_content *content)
{
    for (int i = 0; i < content->button_count; i++)
        if (is_under_pointer(bar, bar->buttons[i]))
            return i;
    return NO_BUTTON;
}

static size_t item_under_pointer(const bar *bar, const workspace *workspace)
{
    if (!bar->has_menu || !is_under_pointer(bar, bar->menu))
        return SIZE_MAX;
    return (size_t)bar->menu_scroll +
           (size_t)((bar->y - bar->menu.y) / workspace->metric.line_height);
}

// A long menu opens at the item that is on.
static void open_menu(bar *bar, const bar_content *content, int button)
{
    bar->has_menu = true;
    bar->menu_button = button;
    bar->menu = (rectangle){0};
    size_t current = 0;
    while (current < content->buttons[button].item_count &&
           !content->item(content->context, button, current).is_on)
        current++;
    bar->menu_scroll = current < content->buttons[button].item_count ? (double)current - 6 : 0;
}

static void scrub(const bar *bar, workspace *workspace)
{
    playback_seek(workspace, 0);
    playback_seek(workspace, stage_duration(&workspace->stage) * (bar->x - bar->timeline.x) /
                                 bar->timeline.width);
}

static void press(bar *bar, workspace *workspace, const bar_content *content)
{
    const int button = button_under_pointer(bar, content);
    const size_t item = item_under_pointer(bar, workspace);
    const bool had_menu = bar->has_menu;
    bar->has_menu = false;
    if (item != SIZE_MAX) {
        content->activate(content->context, bar->menu_button, item);
    } else if (button != NO_BUTTON && content->buttons[button].item_count == 0) {
        content->activate(content->context, button, 0);
    } else if (button != NO_BUTTON && !(had_menu && button == bar->menu_button)) {
        open_menu(bar, content, button);
    } else if (is_under_pointer(bar, bar->timeline)) {
        bar->is_scrubbing = true;
        scrub(bar, workspace);
    }
}

// With a menu open, the pointer opens any other that it passes over.
static void move(bar *bar, workspace *workspace, const bar_content *content)
{
    const int button = button_under_pointer(bar, content);
    if (bar->is_scrubbing)
        scrub(bar, workspace);
    else if (bar->has_menu && button != NO_BUTTON && button != bar->menu_button &&
             item_under_pointer(bar, workspace) == SIZE_MAX && content->buttons[button].item_count)
        open_menu(bar, content, button);
}

bool bar_handle(bar *bar, workspace *workspace, const bar_content *content,
                const input_event *event)
{
    const bool was_in_use = is_in_use(bar), was_pressed = bar->is_pressed;
    if (event->kind == INPUT_KEY_UP || (workspace->motion.is_dragging && !was_pressed))
        return false;
    if (event->kind == INPUT_KEY_DOWN) {
        const bool closes = bar->has_menu && event->key == INPUT_ESCAPE;
        workspace->wants_frame |= bar->has_menu;
        bar->has_menu = false;
        return closes;
    }
    bar->x = event->x;
    bar->y = event->y;
    bar->has_pointer = event->kind != INPUT_POINTER_LEFT && event->kind != INPUT_FOCUS_LOST;
    bar_wake(bar);
    const bool takes = is_in_use(bar);
    workspace->wants_frame |= takes || was_in_use;
    if (event->kind == INPUT_BUTTON_DOWN && takes) {
        bar->is_pressed = true;
        if (event->button == INPUT_LEFT_BUTTON)
            press(bar, workspace, content);
        return true;
    }
    if (event->kind == INPUT_BUTTON_UP || event->kind == INPUT_FOCUS_LOST)
        bar->is_pressed = bar->is_scrubbing = false;
    if (event->kind == INPUT_MOTION)
        move(bar, workspace, content);
    if (event->kind == INPUT_WHEEL && bar->has_menu)
        bar->menu_scroll -= 3 * event->notches;
    return event->kind == INPUT_WHEEL ? takes : was_pressed && event->kind != INPUT_FOCUS_LOST;
}

static bool has_timeline(const bar_content *content)
{
    for (int i = 0; i < content->button_count; i++)
        if (content->buttons[i].kind == BUTTON_PLAY)
            return true;
    return false;
}

static double scaled(const overlay *overlay, double pixels)
{
    return round(pixels * overlay->metric.scale);
}

static double plate_height(const bar_content *content, const overlay *overlay)
{
    return (1 + has_timeline(content)) * scaled(overlay, ROW_HEIGHT) + 2 * scaled(overlay, PADDING);
}

void bar_reserve(const bar_content *content, overlay *overlay)
{
    overlay->corner_heights[OVERLAY_BOTTOM_CENTER] +=
        plate_height(content, overlay) + overlay_margin(overlay);
}

// In a narrow window the buttons give up their padding.
static void lay_out(bar *bar, const bar_content *content, const overlay *overlay)
{
    const double row = scaled(overlay, ROW_HEIGHT), edge = scaled(overlay, PADDING);
    double labels = 0, count = 0;
    for (int i = 0; i < content->button_count; i++) {
        bar->buttons[i].width = overlay_text_width(overlay, content->buttons[i].label);
        labels += content->buttons[i].kind == BUTTON_PLAIN ? bar->buttons[i].width : 0;
        count += content->buttons[i].kind == BUTTON_PLAIN;
    }
    const double padding = fmax(fmin(2 * scaled(overlay, BUTTON_PADDING),
                                     floor((overlay->frame.width - labels - 4 * edge) / count)),
                                0);
    const double width = labels + count * padding + 2 * edge,
                 height = plate_height(content, overlay);
    bar->plate =
        (rectangle){floor((overlay->frame.width - width) / 2),
                    overlay->frame.height - overlay_margin(overlay) - height, width, height};
    double x[2] = {bar->plate.x + edge, bar->plate.x + edge};
    for (int i = 0; i < content->button_count; i++) {
        const bool is_plain = content->buttons[i].kind == BUTTON_PLAIN;
        const double own = is_plain ? bar->buttons[i].width + padding
                           : content->buttons[i].kind == BUTTON_PLAY
                               ? row
                               : fmin(scaled(overlay, CLIP_WIDTH), floor(width / 3));
        const double y = is_plain ? bar->plate.y + height - edge - row : bar->plate.y + edge;
        bar->buttons[i] = (rectangle){x[is_plain], y, own, row};
        x[is_plain] += own;
    }
    const double start = x[0] + 2 * edge, clock = overlay_text_width(overlay, "00.00 s") + 5 * edge;
    bar->timeline =
        (rectangle){start, bar->plate.y + edge, fmax(bar->plate.x + width - clock - start, 1),
                    has_timeline(content) ? row : 0};
}

static void draw_pause_sign(overlay *overlay, rectangle area)
{
    const double width = scaled(overlay, 3), height = scaled(overlay, 11);
    for (int i = 0; i < 2; i++)
        overlay_box(overlay,
                    (rectangle){area.x + area.width / 2 + (2 * i - 1.5) * width,
                                area.y + (area.height - height) / 2, width, height},
                    OVERLAY_TEXT_COLOR);
}

static void draw_button(const bar *bar, const bar_button *button, int number, overlay *overlay)
{
    const rectangle area = bar->buttons[number];
    if (is_under_pointer(bar, area) || (bar->has_menu && bar->menu_button == number))
        overlay_box(overlay, area, OVERLAY_BUTTON_COLOR);
    if (button->kind == BUTTON_PLAY && button->is_on) {
        draw_pause_sign(overlay, area);
        return;
    }
    const char *label = button->kind == BUTTON_PLAY ? "▶" : button->label;
    const double inset = button->kind == BUTTON_CLIP
                             ? scaled(overlay, BUTTON_PADDING)
                             : (area.width - overlay_text_width(overlay, label)) / 2;
    overlay_text(overlay, area.x + inset, area.y + (area.height - overlay->metric.line_height) / 2,
                 area.width - 2 * inset, button->is_on ? OVERLAY_ACCENT_COLOR : OVERLAY_TEXT_COLOR,
                 label);
}

static void draw_timeline(const bar *bar, const stage *stage, overlay *overlay)
{
    const rectangle area = bar->timeline;
    const double duration = stage_duration(stage), middle = area.y + area.height / 2;
    const double thickness = scaled(overlay, 4), knob = scaled(overlay, 14);
    rectangle track = {area.x, middle - thickness / 2, area.width, thickness};
    overlay_box(overlay, track, TRACK_COLOR);
    if (stage->clip == TUMBLE_NO_CLIP)
        return;
    track.width *= duration > 0 ? stage->seconds / duration : 0;
    overlay_box(overlay, track, OVERLAY_ACCENT_COLOR);
    overlay_box(overlay,
                (rectangle){track.x + track.width - thickness * 0.75, middle - knob / 2,
                            thickness * 1.5, knob},
                OVERLAY_TEXT_COLOR);
    char clock[32];
    snprintf(clock, sizeof clock, duration < 100 ? "%.2f s" : "%.0f s", stage->seconds);
    overlay_text(overlay,
                 bar->plate.x + bar->plate.width - scaled(overlay, BUTTON_PADDING + PADDING) -
                     overlay_text_width(overlay, clock),
                 middle - overlay->metric.line_height / 2, INFINITY, OVERLAY_DIM_COLOR, clock);
}

static void draw_menu(bar *bar, const workspace *workspace, const bar_content *content,
                      overlay *overlay)
{
    const int button = bar->menu_button;
    const size_t total = content->buttons[button].item_count;
    const double room = floor(bar->plate.y / overlay->metric.line_height) - 3;
    const size_t count = (size_t)fmin(fmax(fmin(room, MAX_MENU_ROWS), 1), (double)total);
    bar->menu_scroll = fmin(fmax(bar->menu_scroll, 0), (double)(total - count));
    const size_t first = (size_t)bar->menu_scroll, hovered = item_under_pointer(bar, workspace);
    panel_row rows[MAX_MENU_ROWS];
    for (size_t i = 0; i < count; i++) {
        const bar_item item = content->item(content->context, button, first + i);
        rows[i] = (panel_row){item.label, item.key, item.is_on ? OVERLAY_ACCENT_COLOR : 0,
                              .least_width = count < total ? scaled(overlay, 260) : 0,
                              .is_selected = first + i == hovered};
    }
    bar->menu = overlay_panel_above(overlay, bar->buttons[button].x, bar->plate.y, rows, count);
    if (count == total)
        return;
    const double share = bar->menu.height / (double)total;
    overlay_box(overlay,
                (rectangle){bar->menu.x + bar->menu.width + scaled(overlay, 7),
                            bar->menu.y + (double)first * share, scaled(overlay, 3),
                            fmax((double)count * share, scaled(overlay, 6))},
                OVERLAY_DIM_COLOR);
}

void bar_draw(bar *bar, const workspace *workspace, const bar_content *content, overlay *overlay)
{
    lay_out(bar, content, overlay);
    bar->has_menu &= bar->menu_button < content->button_count &&
                     content->buttons[bar->menu_button].item_count > 0;
    bar->opacity = opacity_now(bar);
    if (bar->opacity == 0)
        return;
    const size_t first_item = overlay->items.count;
    overlay_box(overlay, bar->plate, OVERLAY_PANEL_COLOR);
    for (int i = 0; i < content->button_count; i++)
        draw_button(bar, &content->buttons[i], i, overlay);
    if (has_timeline(content))
        draw_timeline(bar, &workspace->stage, overlay);
    overlay_fade(overlay, first_item, bar->opacity);

    const int hovered = button_under_pointer(bar, content);
    if (bar->has_menu) {
        draw_menu(bar, workspace, content, overlay);
    } else if (hovered != NO_BUTTON && !bar->is_pressed) {
        const panel_row tip = {.text = content->buttons[hovered].tooltip,
                               .value = content->buttons[hovered].key};
        overlay_panel_above(overlay, bar->buttons[hovered].x, bar->plate.y, &tip, 1);
    }
}
