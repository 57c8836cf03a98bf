#include "viewer/widgets.h"

#include <stdio.h>
#include <string.h>

// In an ordinary display's pixels.
enum { ROW_HEIGHT = 28, ITEM_HEIGHT = 24, PADDING = 8, GAP = 6, ARROW_SIDE = 10, CELL_WIDTH = 8 };
enum { FORM_GAP = 4, FORM_LABEL_WIDTH = 88, STRIP_EDGE = 4, STRIP_MARGIN = 10, INDENT = 14 };
enum { STACKED_STRIP_WIDTH = 640 };
// A list with more items than this invites typing.
enum { SHORT_LIST = 12, MAX_MENU_ROWS = 24 };

// Passes and events.

static void take(ui *ui)
{
    ui->has_taken = true;
    ui->event = (input_event){.kind = INPUT_KEY_UP};
}

void ui_begin(ui *ui, overlay *overlay, const input_event *event)
{
    ui->overlay = overlay;
    overlay_begin(&ui->top, &overlay->frame, &overlay->metric);
    ui->event = event ? *event : (input_event){.kind = INPUT_KEY_UP};
    ui->has_taken = ui->has_met_focus = ui->is_over_panel = ui->wants_text = false;
    ui->had_menu = ui->focus == FOCUS_MENU;
    ui->toolbar = (rectangle){0};
    ui->view = (rectangle){0, 0, overlay->frame.width, overlay->frame.height};
    const input_kind kind = ui->event.kind;
    if (kind == INPUT_KEY_DOWN || kind == INPUT_KEY_UP)
        return;
    ui->x = ui->event.x;
    ui->y = ui->event.y;
    ui->has_pointer = kind != INPUT_POINTER_LEFT && kind != INPUT_FOCUS_LOST;
    if (kind == INPUT_BUTTON_DOWN) {
        ui->press_x = ui->event.button == INPUT_LEFT_BUTTON ? ui->x : -1;
        ui->press_y = ui->y;
        ui->is_pressed = true;
    }
}

bool ui_end(ui *ui)
{
    const input_kind kind = ui->event.kind;
    const bool is_covered = ui->is_over_panel || ui->had_menu || ui->has_taken;
    if (!ui->has_met_focus || kind == INPUT_FOCUS_LOST)
        ui->focus = FOCUS_NONE;
    if (kind == INPUT_BUTTON_DOWN) {
        ui->is_pressed = is_covered;
        if (ui->had_menu && !rectangle_contains(ui->menu_plate, ui->x, ui->y)) {
            // A user who goes to another menu and clicks it means to open that menu.
            if (!ui->is_menu_unclicked || !rectangle_contains(ui->focus_area, ui->x, ui->y))
                ui->focus = FOCUS_NONE;
            ui->is_menu_unclicked = false;
            ui->press_x = -1; // The press that closes a menu clicks nothing.
        }
    }
    ui->has_taken |= (kind == INPUT_WHEEL && is_covered) ||
                     (ui->is_pressed && kind >= INPUT_BUTTON_DOWN && kind <= INPUT_MOTION);
    if (kind == INPUT_BUTTON_UP || kind == INPUT_FOCUS_LOST)
        ui->is_pressed = false;
    ui->overlay->is_out_of_memory |=
        !LIST_APPEND(ui->overlay->items, ui->top.items.items, ui->top.items.count);
    return ui->has_taken;
}

void ui_free(ui *ui)
{
    overlay_free(&ui->top);
}

// While a menu is open, nothing else answers.
static bool is_within_reach(const ui *ui)
{
    return !ui->had_menu || ui->overlay == &ui->top;
}

bool ui_is_hovered(const ui *ui, rectangle area)
{
    return ui->has_pointer && is_within_reach(ui) && rectangle_contains(area, ui->x, ui->y);
}

// Tells whether the left button went down in the area, and is still down.
static bool is_held(const ui *ui, rectangle area)
{
    return ui->is_pressed && is_within_reach(ui) &&
           rectangle_contains(area, ui->press_x, ui->press_y);
}

bool ui_take_click(ui *ui, rectangle area)
{
    if (ui->event.kind != INPUT_BUTTON_UP || !is_held(ui, area) || !ui_is_hovered(ui, area))
        return false;
    ui->is_pressed = false;
    take(ui);
    return true;
}

bool ui_take_key(ui *ui, uint32_t key)
{
    if (!is_key_press(&ui->event, key) || !is_within_reach(ui))
        return false;
    take(ui);
    return true;
}

double ui_take_wheel(ui *ui, rectangle area)
{
    const double notches = ui->event.notches;
    if (ui->event.kind != INPUT_WHEEL || !ui_is_hovered(ui, area))
        return 0;
    take(ui);
    return notches;
}

bool ui_take_typing(ui *ui, char *text, size_t size)
{
    ui->wants_text = true;
    size_t length = strlen(text);
    if (ui->event.kind != INPUT_KEY_DOWN || !is_within_reach(ui))
        return false;
    if (ui->event.key == INPUT_BACKSPACE && length > 0) {
        while (--length > 0 && ((text[length] & 0xc0) == 0x80 || ui->event.control)) {
        }
        text[length] = '\0';
    } else if (ui->event.text[0] && length + strlen(ui->event.text) < size) {
        snprintf(text + length, size - length, "%s", ui->event.text);
    } else {
        return false;
    }
    take(ui);
    return true;
}

void ui_take_letters(ui *ui)
{
    const input_event *event = &ui->event;
    if (event->kind == INPUT_KEY_DOWN && !event->control && is_within_reach(ui) &&
        (event->text[0] || (event->key >= ' ' && event->key < INPUT_LEFT)))
        take(ui);
}

// What has the keyboard keeps plain keys from the viewer.
static void take_other_keys(ui *ui)
{
    if (ui->event.kind == INPUT_KEY_DOWN && !ui->event.control)
        take(ui);
}

static bool has_focus(ui *ui, unsigned kind, rectangle area)
{
    const bool has = ui->focus == kind && ui->focus_area.x == area.x && ui->focus_area.y == area.y;
    ui->has_met_focus |= has;
    return has;
}

// Layout.

double ui_size(const ui *ui, double pixels)
{
    return metric_across(&ui->overlay->metric, pixels, round(pixels / CELL_WIDTH));
}

static double height_of(const ui *ui, double pixels)
{
    return fmax(metric_down(&ui->overlay->metric, pixels), ui->overlay->metric.line_height);
}

double ui_row(const ui *ui)
{
    return height_of(ui, ROW_HEIGHT);
}

rectangle ui_cut_top(rectangle *area, double height)
{
    area->y += height;
    area->height -= height;
    return (rectangle){area->x, area->y - height, area->width, height};
}

rectangle ui_cut_bottom(rectangle *area, double height)
{
    area->height -= height;
    return (rectangle){area->x, area->y + area->height, area->width, height};
}

rectangle ui_cut_left(rectangle *area, double width)
{
    area->x += width;
    area->width -= width;
    return (rectangle){area->x - width, area->y, width, area->height};
}

rectangle ui_cut_right(rectangle *area, double width)
{
    area->width -= width;
    return (rectangle){area->x + area->width, area->y, width, area->height};
}

static rectangle inset(rectangle area, double x, double y)
{
    return (rectangle){area.x + x, area.y + y, area.width - 2 * x, area.height - 2 * y};
}

// Plates, text and buttons.

void ui_cover(ui *ui, rectangle area)
{
    ui->is_over_panel |= ui->has_pointer && rectangle_contains(area, ui->x, ui->y);
}

static void draw_outlined(ui *ui, rectangle area, uint32_t outline, uint32_t color)
{
    const double line = metric_down(&ui->overlay->metric, 1);
    overlay_box(ui->overlay, area, outline);
    overlay_box(ui->overlay, inset(area, line, line), color);
}

rectangle ui_panel(ui *ui, rectangle area)
{
    ui_cover(ui, area);
    draw_outlined(ui, area, OVERLAY_BUTTON_COLOR, OVERLAY_PLATE_COLOR);
    return inset(area, ui_size(ui, 12), metric_down(&ui->overlay->metric, 10));
}

void ui_label(ui *ui, rectangle area, double align, uint32_t color, const char *text)
{
    overlay *overlay = ui->overlay;
    const double spare = align > 0 ? fmax(area.width - overlay_text_width(overlay, text), 0) : 0;
    overlay_name(overlay, area.x + align * spare,
                 area.y + (area.height - overlay->metric.line_height) / 2, area.width, color, text);
}

void ui_take_line(const ui *ui, const char **text, double width, char line[OVERLAY_MAX_TEXT])
{
    size_t length = strcspn(*text, " ");
    while ((*text)[length]) {
        const size_t longer = length + 1 + strcspn(*text + length + 1, " ");
        snprintf(line, OVERLAY_MAX_TEXT, "%.*s", (int)longer, *text);
        if (overlay_text_width(ui->overlay, line) > width)
            break;
        length = longer;
    }
    snprintf(line, OVERLAY_MAX_TEXT, "%.*s", (int)length, *text);
    *text += length + ((*text)[length] == ' ');
}

// Puts a plate above its owner in the lower half of the frame, and otherwise below.
static rectangle place_beside(const ui *ui, rectangle owner, double x, double width, double height)
{
    const tumble_image *frame = &ui->overlay->frame;
    const double gap = metric_down(&ui->overlay->metric, PADDING);
    width = fmin(width, frame->width - 2 * gap);
    const double y =
        owner.y > frame->height / 2.0 ? owner.y - gap - height : owner.y + owner.height + gap;
    return metric_snap(
        &ui->overlay->metric,
        (rectangle){fmax(gap, fmin(x, frame->width - gap - width)), y, width, height});
}

void ui_tooltip(ui *ui, rectangle area, const char *text, const char *key)
{
    if (!text || !ui_is_hovered(ui, area) || ui->is_pressed)
        return;
    overlay *below = ui->overlay;
    const double padding = ui_size(ui, PADDING);
    const double key_width = key ? overlay_text_width(below, key) + 1.5 * padding : 0;
    const double width = overlay_text_width(below, text) + key_width + 2 * padding;
    const rectangle owner = rectangle_contains(ui->toolbar, ui->x, ui->y) ? ui->toolbar : area;
    rectangle plate = place_beside(ui, owner, area.x + (area.width - width) / 2, width,
                                   height_of(ui, ITEM_HEIGHT));
    ui->overlay = &ui->top;
    draw_outlined(ui, plate, OVERLAY_TRACK_COLOR, OVERLAY_PLATE_COLOR);
    plate = inset(plate, padding, 0);
    ui_label(ui, ui_cut_right(&plate, key_width), 1, OVERLAY_DIM_COLOR, key ? key : "");
    ui_label(ui, plate, 0, OVERLAY_TEXT_COLOR, text);
    ui->overlay = below;
}

// A terminal shows no icons.
static double icon_width(const ui *ui, ui_face face)
{
    return metric_down(&ui->overlay->metric, !face.icon ? 0 : ICON_SIDE + (face.label ? GAP : 0));
}

double ui_button_width(const ui *ui, ui_face face)
{
    return icon_width(ui, face) + overlay_text_width(ui->overlay, face.label) +
           2 * ui_size(ui, face.label ? PADDING : GAP);
}

// The icon and the label are centred in `inside`.
static void draw_face(ui *ui, rectangle area, rectangle inside, ui_face face, bool is_lit)
{
    if (face.is_primary && !face.is_disabled)
        overlay_box(ui->overlay, area, is_lit ? OVERLAY_TEXT_COLOR : OVERLAY_ACCENT_COLOR);
    else if (face.is_on || (is_lit && !face.is_disabled))
        overlay_box(ui->overlay, area, face.is_on ? OVERLAY_SELECTION_COLOR : OVERLAY_BUTTON_COLOR);
    const uint32_t color = face.is_disabled  ? OVERLAY_TRACK_COLOR
                           : face.is_primary ? OVERLAY_PLATE_COLOR
                                             : OVERLAY_TEXT_COLOR;
    const double content = icon_width(ui, face) + overlay_text_width(ui->overlay, face.label);
    inside = inset(inside, fmax(floor((inside.width - content) / 2), 0), 0);
    const double side = ui_size(ui, ICON_SIDE);
    overlay_icon(ui->overlay, (rectangle){inside.x, inside.y, side, inside.height}, side, color,
                 face.icon);
    ui_cut_left(&inside, icon_width(ui, face));
    if (face.label)
        ui_label(ui, inside, 0, color, face.label);
    ui_tooltip(ui, area, face.tooltip, face.key);
}

bool ui_button(ui *ui, rectangle area, ui_face face)
{
    ui_cover(ui, area);
    draw_face(ui, area, area, face, ui_is_hovered(ui, area));
    return ui_take_click(ui, area) && !face.is_disabled;
}

size_t ui_choices(ui *ui, rectangle area, const char *const *names, size_t count, size_t chosen)
{
    const double width = floor(area.width / (double)count);
    for (size_t i = 0; i < count; i++)
        if (ui_button(ui, ui_cut_left(&area, width),
                      (ui_face){.label = names[i], .is_on = i == chosen}))
            chosen = i;
    return chosen;
}

// Forms and strips.

static bool run_close_button(ui *ui, rectangle *row)
{
    const ui_face close = {ICON_CLOSE, metric_has_cells(&ui->overlay->metric) ? "x" : NULL, "Close",
                           .key = "Esc"};
    return ui_button(ui, ui_cut_right(row, ui_button_width(ui, close)), close);
}

bool ui_heading(ui *ui, rectangle area, const char *title)
{
    const bool closes = run_close_button(ui, &area);
    ui_label(ui, area, 0, OVERLAY_ACCENT_COLOR, title);
    return closes;
}

rectangle ui_form_row(ui *ui, rectangle *room, const char *label)
{
    rectangle row = ui_cut_top(room, ui_row(ui) + metric_down(&ui->overlay->metric, FORM_GAP));
    row.height = ui_row(ui);
    if (label)
        ui_label(ui, ui_cut_left(&row, ui_size(ui, FORM_LABEL_WIDTH)), 0, OVERLAY_DIM_COLOR, label);
    return row;
}

double ui_strip_pitch(const text_metric *metric)
{
    return metric_has_cells(metric)
               ? 2 * metric->line_height
               : metric_down(metric, STRIP_MARGIN) + metric_down(metric, ROW_HEIGHT) +
                     2 * metric_down(metric, STRIP_EDGE);
}

bool ui_strip(ui *ui, rectangle *row, double width, const char *title, const char *keys)
{
    const text_metric *metric = &ui->overlay->metric;
    const double edge = metric_down(metric, STRIP_EDGE), padding = ui_size(ui, PADDING);
    const double title_width =
        fmin(overlay_text_width(ui->overlay, title) + 2 * padding, ui->view.width / 2);
    width += title_width + ui_size(ui, ROW_HEIGHT) + 2 * edge;
    if (ui->stacks_strips)
        width = fmax(width, ui_size(ui, STACKED_STRIP_WIDTH));
    rectangle plate = ui_cut_top(&ui->view, ui_strip_pitch(metric));
    ui_cut_top(&plate, metric_down(metric, STRIP_MARGIN));
    if (!metric_has_cells(metric))
        plate = inset(plate, fmax(floor((plate.width - width) / 2), edge), 0);
    ui_panel(ui, plate);
    *row = inset(plate, edge, edge);
    if (metric_has_cells(metric))
        ui_label(ui, inset(ui_cut_bottom(row, metric->line_height), padding, 0), 0,
                 OVERLAY_DIM_COLOR, keys);
    ui_label(ui, inset(ui_cut_left(row, title_width), padding, 0), 0, OVERLAY_ACCENT_COLOR, title);
    return run_close_button(ui, row);
}

// Scrolling.

void ui_scroll_bar(ui *ui, rectangle track, double *scroll, double room, double count)
{
    const double last = fmax(count - room, 0);
    const double length =
        fmin(fmax(track.height * room / fmax(count, 1), ui_row(ui)), track.height);
    if (is_held(ui, track))
        *scroll = last * (ui->y - track.y - length / 2) / fmax(track.height - length, 1);
    *scroll = fmax(fmin(*scroll, last), 0);
    if (last == 0)
        return;
    const bool is_lit = ui_is_hovered(ui, track) || is_held(ui, track);
    rectangle thumb = inset(track, metric_down(&ui->overlay->metric, 3), 0);
    thumb.y += (track.height - length) * *scroll / last;
    thumb.height = length;
    overlay_box(ui->overlay, thumb, is_lit ? OVERLAY_DIM_COLOR : OVERLAY_TRACK_COLOR);
}

static double rows_that_fit(rectangle area, double height)
{
    return fmax(floor(area.height / height + 1e-6), 1);
}

ui_rows ui_scroll(ui *ui, rectangle area, double *scroll, size_t count, double height)
{
    const double room = rows_that_fit(area, height);
    *scroll -= 3 * ui_take_wheel(ui, area);
    const double width = (double)count > room ? metric_across(&ui->overlay->metric, 12, 1) : 0;
    ui_scroll_bar(ui, ui_cut_right(&area, width), scroll, room, (double)count);
    const size_t first = (size_t)*scroll;
    return (ui_rows){area, height, first, (size_t)fmin((double)first + room, (double)count)};
}

rectangle ui_row_area(const ui_rows *rows, size_t row)
{
    return (rectangle){rows->area.x,
                       rows->area.y + ((double)row - (double)rows->first) * rows->height,
                       rows->area.width, rows->height};
}

ui_rows ui_sheet(ui *ui, rectangle area, double *scroll, const panel_row *rows, size_t count)
{
    const ui_rows shown = ui_scroll(ui, area, scroll, count, ui->overlay->metric.line_height);
    for (size_t i = shown.first; i < shown.end; i++)
        overlay_row(ui->overlay, ui_row_area(&shown, i), &rows[i]);
    return shown;
}

// Lists and menus.

bool ui_matches(const char *text, const char *filter)
{
    for (size_t length; *filter; filter += length + (filter[length] == ' ')) {
        length = strcspn(filter, " ");
        char word[OVERLAY_MAX_TEXT];
        snprintf(word, sizeof word, "%.*s", (int)length, filter);
        if (!strcasestr(text, word))
            return false;
    }
    return true;
}

bool ui_list_filter(ui *ui, rectangle *area, ui_list_state *state, bool has_keyboard)
{
    const bool has_changed =
        has_keyboard && ui_take_typing(ui, state->filter, sizeof state->filter);
    if (has_changed)
        state->scroll = (double)(state->cursor = 0);
    const ui_face face = {ICON_SEARCH,
                          .label = has_keyboard ? "Type to filter" : "Click to filter"};
    if (area)
        ui_draw_field(ui, ui_form_row(ui, area, NULL), face, state->filter, has_keyboard);
    return has_changed;
}

double ui_list_row_height(const ui *ui)
{
    return height_of(ui, ITEM_HEIGHT);
}

ui_rows ui_list_rows(ui *ui, rectangle area, ui_list_state *state, size_t count)
{
    const double room = rows_that_fit(area, ui_list_row_height(ui));
    double step = ui_take_key(ui, INPUT_DOWN) - ui_take_key(ui, INPUT_UP);
    step += room * (ui_take_key(ui, INPUT_PAGE_DOWN) - ui_take_key(ui, INPUT_PAGE_UP));
    step += (double)count * (ui_take_key(ui, INPUT_END) - ui_take_key(ui, INPUT_HOME));
    const double cursor = fmax(fmin((double)state->cursor + step, (double)count - 1), 0);
    state->cursor = (size_t)cursor;
    if (step != 0 || state->must_reveal_cursor)
        state->scroll = fmax(fmin(state->scroll, cursor), cursor + 1 - room);
    state->must_reveal_cursor = false;
    return ui_scroll(ui, area, &state->scroll, count, ui_list_row_height(ui));
}

void ui_draw_check_box(ui *ui, rectangle area, bool is_on)
{
    if (metric_has_cells(&ui->overlay->metric)) {
        ui_label(ui, area, 0, OVERLAY_ACCENT_COLOR, is_on ? "[x]" : "[ ]");
        return;
    }
    const double side = ui_size(ui, 16);
    const rectangle box = inset(area, (area.width - side) / 2, (area.height - side) / 2);
    if (is_on) {
        overlay_box(ui->overlay, box, OVERLAY_ACCENT_COLOR);
        overlay_icon(ui->overlay, box, ui_size(ui, 12), OVERLAY_WELL_COLOR, ICON_CHECK);
    } else {
        draw_outlined(ui, box, ui_is_hovered(ui, area) ? OVERLAY_ACCENT_COLOR : OVERLAY_DIM_COLOR,
                      OVERLAY_PLATE_COLOR);
    }
}

ui_hit ui_list_row(ui *ui, rectangle line, ui_item item, bool is_current)
{
    const rectangle whole = line;
    if (item.starts_group)
        overlay_box(ui->overlay,
                    (rectangle){line.x, line.y, line.width, metric_down(&ui->overlay->metric, 1)},
                    OVERLAY_TRACK_COLOR);
    if (is_current || (item.indent + item.has_box > 0 && ui_is_hovered(ui, line)))
        overlay_box(ui->overlay, line, is_current ? OVERLAY_SELECTION_COLOR : OVERLAY_BUTTON_COLOR);
    const rectangle mark = ui_cut_left(&line, ui_size(ui, ROW_HEIGHT));
    if (item.has_box)
        ui_draw_check_box(ui, mark, item.is_on);
    else if (item.is_on)
        overlay_icon(ui->overlay, mark, ui_size(ui, 14), OVERLAY_ACCENT_COLOR, ICON_CHECK);

    rectangle indent = ui_cut_left(&line, item.indent * ui_size(ui, INDENT));
    const rectangle arrow = ui_cut_right(&indent, ui_size(ui, INDENT));
    if (item.fold && metric_has_cells(&ui->overlay->metric))
        ui_label(ui, arrow, 0, OVERLAY_DIM_COLOR, item.fold == UI_FOLDED ? "+" : "-");
    else if (item.fold)
        overlay_icon(ui->overlay, arrow, ui_size(ui, ARROW_SIDE), OVERLAY_DIM_COLOR,
                     item.fold == UI_FOLDED ? ICON_RIGHT : ICON_DOWN);

    ui_cut_right(&line, ui_size(ui, PADDING));
    if (item.key)
        ui_label(
            ui,
            ui_cut_right(&line, overlay_text_width(ui->overlay, item.key) + ui_size(ui, PADDING)),
            1, OVERLAY_DIM_COLOR, item.key);
    const uint32_t color = item.is_dim                   ? OVERLAY_DIM_COLOR
                           : item.is_on && !item.has_box ? OVERLAY_ACCENT_COLOR
                                                         : OVERLAY_TEXT_COLOR;
    ui_label(ui, line, 0, color, item.label);
    if (ui->overlay != &ui->top && ui_is_hovered(ui, line) &&
        overlay_text_width(ui->overlay, item.label) > line.width)
        ui_tooltip(ui, line, item.label, NULL);
    if (!ui_take_click(ui, whole))
        return UI_HIT_NOTHING;
    return item.has_box && ui_is_hovered(ui, mark) ? UI_HIT_BOX
           : item.fold && ui_is_hovered(ui, arrow) ? UI_HIT_ARROW
                                                   : UI_HIT_LABEL;
}

static bool passes(ui_items items, size_t index, const ui_list_state *state)
{
    return ui_matches(items.item(items.context, index).label, state->filter);
}

static bool shows_filter(const ui_list_state *state, ui_items items)
{
    return items.count > SHORT_LIST || state->filter[0];
}

// In a menu the cursor follows the pointer.
static size_t run_list(ui *ui, rectangle area, ui_list_state *state, ui_items items)
{
    ui_list_filter(ui, shows_filter(state, items) ? &area : NULL, state, true);
    size_t count = 0, choice = UI_NO_CHOICE;
    for (size_t i = 0; i < items.count; i++)
        count += passes(items, i, state);
    const ui_rows rows = ui_list_rows(ui, area, state, count);
    for (size_t i = 0, row = 0; i < items.count; i++) {
        if (!passes(items, i, state))
            continue;
        if (row >= rows.first && row < rows.end) {
            const rectangle line = ui_row_area(&rows, row);
            if (ui->event.kind == INPUT_MOTION && ui_is_hovered(ui, line))
                state->cursor = row;
            if (ui_list_row(ui, line, items.item(items.context, i), row == state->cursor))
                choice = i;
        }
        if (row++ == state->cursor && ui_take_key(ui, INPUT_ENTER))
            choice = i;
    }
    return choice;
}

// A menu opens at the item that is on, and is as wide as its longest name.
static void open_menu(ui *ui, rectangle area, ui_items items)
{
    ui->focus = FOCUS_MENU;
    ui->focus_area = area;
    ui->menu = (ui_list_state){0};
    double width = ui_size(ui, 100);
    for (size_t i = items.count; i-- > 0;) {
        const ui_item item = items.item(items.context, i);
        ui->menu.cursor = item.is_on ? i : ui->menu.cursor;
        width = fmax(width, overlay_text_width(ui->overlay, item.label) +
                                overlay_text_width(ui->overlay, item.key));
    }
    ui->menu.must_reveal_cursor = true;
    ui->menu_plate.width = width + ui_size(ui, 72);
}

static size_t run_menu(ui *ui, rectangle area, ui_items items)
{
    const double edge = metric_down(&ui->overlay->metric, 4), line = height_of(ui, ITEM_HEIGHT);
    const double field = ui_row(ui) + metric_down(&ui->overlay->metric, FORM_GAP);
    const double fixed = 2 * edge + (shows_filter(&ui->menu, items) ? field : 0);
    const double room = fmax(area.y, ui->overlay->frame.height - area.y - area.height) - 4 * edge;
    const double rows =
        fmin(fmin((double)items.count, MAX_MENU_ROWS), floor((room - fixed) / line));
    ui->menu_plate =
        place_beside(ui, area, area.x, ui->menu_plate.width, fixed + fmax(rows, 1) * line);
    overlay *below = ui->overlay;
    ui->overlay = &ui->top;
    draw_outlined(ui, ui->menu_plate, OVERLAY_TRACK_COLOR, OVERLAY_PLATE_COLOR);
    const size_t choice = run_list(ui, inset(ui->menu_plate, edge, edge), &ui->menu, items);
    if (choice != UI_NO_CHOICE || ui_take_key(ui, INPUT_ESCAPE))
        ui->focus = FOCUS_NONE;
    take_other_keys(ui);
    ui->overlay = below;
    return choice;
}

double ui_menu_width(const ui *ui, ui_face face)
{
    return ui_button_width(ui, face) + ui_size(ui, ARROW_SIDE);
}

size_t ui_menu(ui *ui, rectangle area, ui_face face, ui_items items)
{
    ui_cover(ui, area);
    // With a menu open, the pointer opens any other in its row that it passes over.
    const bool is_passed = ui->had_menu && ui->event.kind == INPUT_MOTION &&
                           ui->focus_area.y == area.y && ui->focus_area.x != area.x &&
                           rectangle_contains(area, ui->x, ui->y);
    if (is_passed || ui_take_click(ui, area)) {
        open_menu(ui, area, items);
        ui->is_menu_unclicked = is_passed;
    }
    const bool is_open = has_focus(ui, FOCUS_MENU, area);
    rectangle inside = area;
    const double side = ui_size(ui, ARROW_SIDE);
    rectangle arrow = ui_cut_right(&inside, side);
    arrow.x -= ui_size(ui, 3);
    draw_face(ui, area, inside, face, is_open || ui_is_hovered(ui, area));
    overlay_icon(ui->overlay, arrow, side, OVERLAY_DIM_COLOR,
                 area.y > ui->overlay->frame.height / 2.0 ? ICON_UP : ICON_DOWN);
    return is_open ? run_menu(ui, area, items) : UI_NO_CHOICE;
}

// Values.

void ui_progress(ui *ui, rectangle area, double fraction)
{
    const double thickness = metric_down(&ui->overlay->metric, 4);
    rectangle track = thickness > 0 ? inset(area, 0, (area.height - thickness) / 2) : area;
    overlay_box(ui->overlay, track, OVERLAY_TRACK_COLOR);
    track.width *= fmin(fmax(fraction, 0), 1);
    overlay_box(ui->overlay, track, OVERLAY_ACCENT_COLOR);
}

bool ui_slider(ui *ui, rectangle area, double *value, double least, double most)
{
    ui_cover(ui, area);
    const double knob = ui_size(ui, 8);
    const rectangle track = inset(area, knob / 2, 0);
    const bool moves = is_held(ui, area) &&
                       (ui->event.kind == INPUT_BUTTON_DOWN || ui->event.kind == INPUT_MOTION);
    if (moves)
        *value = least + (most - least) * fmin(fmax((ui->x - track.x) / track.width, 0), 1);
    const double fraction = most > least ? fmin(fmax((*value - least) / (most - least), 0), 1) : 0;
    ui_progress(ui, track, fraction);
    const double height = fmin(ui_size(ui, 16), area.height);
    overlay_box(ui->overlay,
                (rectangle){area.x + fraction * track.width, area.y + (area.height - height) / 2,
                            knob, height},
                OVERLAY_TEXT_COLOR);
    return moves;
}

void ui_draw_field(ui *ui, rectangle area, ui_face face, const char *text, bool has_caret)
{
    draw_outlined(ui, area, has_caret && *text ? OVERLAY_ACCENT_COLOR : OVERLAY_TRACK_COLOR,
                  OVERLAY_WELL_COLOR);
    area = inset(area, ui_size(ui, PADDING), 0);
    overlay_icon(ui->overlay, ui_cut_left(&area, icon_width(ui, face)), ui_size(ui, 13),
                 OVERLAY_DIM_COLOR, face.icon);
    ui_label(ui, area, 0, *text ? OVERLAY_TEXT_COLOR : OVERLAY_DIM_COLOR,
             *text ? text : face.label);
    area.x += fmin(overlay_text_width(ui->overlay, text), area.width);
    area.width = metric_down(&ui->overlay->metric, 1);
    if (has_caret && area.width > 0)
        overlay_box(ui->overlay, inset(area, 0, ui_size(ui, GAP)), OVERLAY_ACCENT_COLOR);
}

bool ui_field(ui *ui, rectangle area, char *text, size_t size, const char *hint)
{
    ui_cover(ui, area);
    if (ui_take_click(ui, area)) {
        ui->focus = FOCUS_FIELD;
        ui->focus_area = area;
    }
    const bool is_active = has_focus(ui, FOCUS_FIELD, area);
    const bool has_changed = is_active && ui_take_typing(ui, text, size);
    if (is_active && (ui_take_key(ui, INPUT_ENTER) || ui_take_key(ui, INPUT_ESCAPE) ||
                      (ui->event.kind == INPUT_BUTTON_DOWN && !ui_is_hovered(ui, area))))
        ui->focus = FOCUS_NONE;
    if (is_active)
        take_other_keys(ui);
    ui_draw_field(ui, area, (ui_face){.label = hint}, text, is_active);
    return has_changed;
}
