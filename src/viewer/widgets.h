// The widgets that the bar, the gallery and the panels are made of. A widget keeps no state of its
// own: one call lays it out, draws it and tells what the user did to it. The viewer runs all these
// calls once for each event, with the drawing thrown away, and once for each frame.
//
//     const rectangle inside = ui_panel(ui, area);
//     if (ui_button(ui, ui_cut_top(&inside, ui_row(ui)), (ui_face){.label = "Save"}))
//         save();
//
// Areas are in frame pixels. The theme's colours are in overlay.h.
#pragma once

#include "overlay/overlay.h"
#include "viewer/input.h"

// What a button shows. It needs an icon or a label.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that it is written.
typedef struct ui_face {
    icon icon;
    const char *label;
    const char *tooltip, *key; // May be NULL.
    bool is_on;                // What the button switches is on.
    bool is_primary;           // The button that a panel is for.
    bool is_disabled;
} ui_face;

typedef struct ui_item {
    const char *label, *key; // The key may be NULL.
    bool is_on;
    bool starts_group; // A line parts it from the item before.
    // The rest is for a row of a tree.
    bool has_box; // `is_on` shows in a box that can be clicked.
    enum { UI_LEAF, UI_FOLDED, UI_UNFOLDED } fold;
    uint32_t indent; // In steps. The arrow that folds the row takes the last step.
    bool is_dim;
} ui_item;

typedef struct ui_items {
    size_t count;
    ui_item (*item)(void *context, size_t index);
    void *context;
} ui_items;

#define UI_NO_CHOICE SIZE_MAX

// A zeroed list is at its start. Rows are counted among the items that pass the filter.
typedef struct ui_list_state {
    char filter[64];
    size_t cursor;
    double scroll; // The rows above the first that shows.
    bool must_reveal_cursor;
} ui_list_state;

// The rows from `first` up to `end` show in `area`, and each is `height` high.
typedef struct ui_rows {
    rectangle area;
    double height;
    size_t first, end;
} ui_rows;

// Which part of a list's row was clicked.
typedef enum ui_hit { UI_HIT_NOTHING, UI_HIT_LABEL, UI_HIT_BOX, UI_HIT_ARROW } ui_hit;

// Start from zeros.
typedef struct ui {
    double x, y, press_x, press_y; // The pointer, and where its left button last went down.
    bool has_pointer;
    bool is_pressed; // A button went down on a panel or a menu, and is still down.
    bool is_over_panel;
    // The open menu and the text field that has the keyboard are known by their areas.
    enum { FOCUS_NONE, FOCUS_MENU, FOCUS_FIELD } focus;
    rectangle focus_area, menu_plate;
    ui_list_state menu;
    bool is_menu_unclicked; // The open menu was opened by the pointer passing over its button.
    bool wants_text;        // Something takes typed characters.

    // These last for one pass.
    overlay *overlay;
    overlay top;       // The menu and the tooltip, which go over everything else.
    input_event event; // Its kind is INPUT_KEY_UP, which no widget reads, in a frame or once taken.
    rectangle toolbar; // The tooltips of the widgets inside this area keep clear of all of it.
    rectangle view;    // The room that is left for strips. The viewer narrows it for a dock.
    bool stacks_strips; // The strips are all of one width, so that their edges line up.
    bool has_taken, has_met_focus, had_menu;
} ui;

// A pass has an event or, for a frame, NULL. ui_end() tells whether the widgets took the event.
void ui_begin(ui *ui, overlay *overlay, const input_event *event);
bool ui_end(ui *ui);
void ui_free(ui *ui);

// Gives a length that is `pixels` on an ordinary display, in whole cells in a terminal.
double ui_size(const ui *ui, double pixels);
// Gives the height of a button, a slider or a field.
double ui_row(const ui *ui);

// Each of these gives a strip from one side of `area`, which keeps the rest.
rectangle ui_cut_top(rectangle *area, double height);
rectangle ui_cut_bottom(rectangle *area, double height);
rectangle ui_cut_left(rectangle *area, double width);
rectangle ui_cut_right(rectangle *area, double width);

bool ui_is_hovered(const ui *ui, rectangle area);
// Each of these takes the event if it is that click or key. `key` is as in input.h.
bool ui_take_click(ui *ui, rectangle area);
bool ui_take_key(ui *ui, uint32_t key);
// Gives the wheel's notches over the area, or 0.
double ui_take_wheel(ui *ui, rectangle area);
// Takes any key that would type a character, and so keeps the key from the viewer.
void ui_take_letters(ui *ui);
// Applies a typed character or Backspace to the end of `text`.
bool ui_take_typing(ui *ui, char *text, size_t size);

// Draws a plate, which keeps the mouse from the model behind it. Gives the area inside its padding.
rectangle ui_panel(ui *ui, rectangle area);
// Draws a title with a button that closes its panel. Returns true when that is clicked.
bool ui_heading(ui *ui, rectangle area, const char *title);
// Cuts a row of a form from `room`, and gives what is left after its label, which may be NULL.
rectangle ui_form_row(ui *ui, rectangle *room, const char *label);

// A strip is a panel of one row at the top of the view, under any earlier strips. `row` gets up to
// `width` pixels between the title and the button that closes the strip, which returns true. A
// terminal has no tooltips, and shows `keys` in a second line.
bool ui_strip(ui *ui, rectangle *row, double width, const char *title, const char *keys);
// Gives the height that each strip takes from the view.
double ui_strip_pitch(const text_metric *metric);

// Keeps the mouse from the model, and draws nothing.
void ui_cover(ui *ui, rectangle area);

// `align` is 0 for the left, 0.5 for the middle and 1 for the right. A long text loses its middle.
void ui_label(ui *ui, rectangle area, double align, uint32_t color, const char *text);
// Moves `*text` past as many words as fit in `width`, and at least one, and copies them to `line`.
void ui_take_line(const ui *ui, const char **text, double width, char line[OVERLAY_MAX_TEXT]);
// Shows a line near the area while the pointer is there.
void ui_tooltip(ui *ui, rectangle area, const char *text, const char *key);

double ui_button_width(const ui *ui, ui_face face);
// Returns true when it is clicked.
bool ui_button(ui *ui, rectangle area, ui_face face);

// Draws a box in the middle of an area whose clicks the caller takes.
void ui_draw_check_box(ui *ui, rectangle area, bool is_on);
// Runs a row of buttons of which one is on, and gives the choice.
size_t ui_choices(ui *ui, rectangle area, const char *const *names, size_t count, size_t chosen);

// Runs a scroll bar for `count` rows, of which `room` show and `*scroll` are above those.
void ui_scroll_bar(ui *ui, rectangle track, double *scroll, double room, double count);
// Scrolls `count` rows by the wheel and, if they do not all fit, by a scroll bar.
ui_rows ui_scroll(ui *ui, rectangle area, double *scroll, size_t count, double height);
// Gives the area of a row, whether or not the row shows.
rectangle ui_row_area(const ui_rows *rows, size_t row);
// Draws rows of text that scroll.
ui_rows ui_sheet(ui *ui, rectangle area, double *scroll, const panel_row *rows, size_t count);

// A list is these three calls. The first cuts a field from the area, unless that is NULL, and
// returns true when typing has changed the filter. The second scrolls, and moves the cursor by the
// keys. The third runs each row that shows.
bool ui_list_filter(ui *ui, rectangle *area, ui_list_state *state, bool has_keyboard);
ui_rows ui_list_rows(ui *ui, rectangle area, ui_list_state *state, size_t count);
ui_hit ui_list_row(ui *ui, rectangle line, ui_item item, bool is_current);
double ui_list_row_height(const ui *ui);

// A menu is a button that opens a list, and gives the item chosen or UI_NO_CHOICE. The list takes
// the arrows, Enter, and typing to filter.
double ui_menu_width(const ui *ui, ui_face face);
size_t ui_menu(ui *ui, rectangle area, ui_face face, ui_items items);

// Both of these return true when the user changes the value.
bool ui_slider(ui *ui, rectangle area, double *value, double least, double most);
// A click gives the field the keyboard. `hint` shows while the text is empty.
bool ui_field(ui *ui, rectangle area, char *text, size_t size, const char *hint);
// Draws a field whose typing the caller takes.
void ui_draw_field(ui *ui, rectangle area, ui_face face, const char *text, bool has_caret);

// `fraction` is from 0 to 1.
void ui_progress(ui *ui, rectangle area, double fraction);

// Tells whether the text has each word of the filter, in any letter case.
bool ui_matches(const char *text, const char *filter);
