// The one table of what keys and the mouse do. It drives both front ends, the help screen and the
// bar.
#pragma once

#include "viewer/state.h"

// Settings that are one of a list. A key goes round the list, and the bar shows it as a menu.

typedef struct choice_list {
    const char *title;
    // Gives NULL past the end.
    const char *(*name)(const viewer *viewer, size_t index);
    size_t (*current)(const viewer *viewer);
    void (*choose)(viewer *viewer, size_t index);
} choice_list;

extern const choice_list STYLE_CHOICES, SHADING_CHOICES, CHANNEL_CHOICES, BACKGROUND_CHOICES,
    CLIP_CHOICES, VARIANT_CHOICES;

// The bar's buttons, in order.
typedef enum menu_id {
    MENU_NONE,
    MENU_PLAY,
    MENU_CLIP,
    MENU_VIEW,
    MENU_STYLE,
    MENU_SHADING,
    MENU_CHANNEL,
    MENU_VARIANT,
    MENU_GRID,
    MENU_TOOLS,
    MENU_PICTURE,
    MENU_HELP,
    MENU_COUNT,
} menu_id;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that the table reads best.
typedef struct action {
    uint32_t key; // It is 0 in a row that is only for the help screen or the bar.
    void (*run)(viewer *viewer, int argument);
    int argument;
    const choice_list *choices; // The key goes round these, in place of `run`.
    const char *heading;        // A row with this starts a group of the help screen.
    // These are the help screen's two columns, or NULL where the row above speaks for this one too.
    const char *input, *effect;
    menu_id menu;
    const char *label, *key_name; // In that menu, or in the tooltip of a button that is only this.
    enum {
        ACTION_ONCE,
        ACTION_REPEATS, // It runs again when its key repeats.
        ACTION_FLIES,   // It goes by the key's place, and lasts while the key is held.
    } kind;
    bool (*is_offered)(const front_end *front_end); // When this is NULL, it always is.
    bool needs_no_model;                            // It also works during the first load.
} action;

enum { MAX_HELP_ROWS = 96 };

extern const action actions[];
extern const size_t action_count;

void actions_press(viewer *viewer, const input_event *event);
void actions_release(viewer *viewer, const input_event *event);

// Writes the help screen's rows for what this front end can do, and gives their count.
size_t actions_describe(const front_end *front_end, panel_row rows[MAX_HELP_ROWS]);

// Makes the bar's buttons and menus from the table of actions.

bar_content menus_content(viewer *viewer);
