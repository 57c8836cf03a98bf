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
} ui_list_state;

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
    bool wants_text; // Something takes typed characters.

    // These last for one pass.
    overlay *overlay;
    overlay top;       // The menu and the tooltip, which go over everything else.
    input_event event; // Its kind is INPUT_KEY_UP, which no widget reads, in a frame or once taken.
    rectangle toolbar; // The tooltips of the widgets inside this area keep clear of all of it.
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
// Tells whether the left button went down in the area, and is still down.
bool ui_is_held(const ui *ui, rectangle area);
// Each of these takes the event if it is that click or key. `key` is as in input.h.
bool ui_take_click(ui *ui, rectangle area);
bool ui_take_key(ui *ui, uint32_t key);
// Gives the wheel's notches over the area, or 0.
double ui_take_wheel(ui *ui, rectangle area);
// Applies a typed character or Backspace to the end of `text`.
bool ui_take_typing(ui *ui, char *text, size_t size);

// Draws a plate, which keeps the mouse from the model behind it. Gives the area inside its padding.
rectangle ui_panel(ui *ui, rectangle area);
// Keeps the mouse from the model, and draws nothing.
void ui_cover(ui *ui, rectangle area);

// `align` is 0 for the left, 0.5 for the middle and 1 for the right. A long text loses its middle.
void ui_label(ui *ui, rectangle area, double align, uint32_t color, const char *text);
// Shows a line near the area while the pointer is there.
void ui_tooltip(ui *ui, rectangle area, const char *text, const char *key);

double ui_button_width(const ui *ui, ui_face face);
// Returns true when it is clicked.
bool ui_button(ui *ui, rectangle area, ui_face face);

// A menu is a button that opens a list. Both of these give the item chosen, or UI_NO_CHOICE. A list
// takes the arrows, Enter, and typing to filter.
double ui_menu_width(const ui *ui, ui_face face);
size_t ui_menu(ui *ui, rectangle area, ui_face face, ui_items items);
size_t ui_list(ui *ui, rectangle area, ui_list_state *state, ui_items items);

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
