// The one table of what keys and the mouse do. It drives both front ends, the help screen and the
// bar.
#pragma once

#include "viewer/state.h"

// A setting that is one of a list. A key goes round the list, and the bar shows it as a menu.
typedef struct choice_list {
    const char *title;
    size_t (*current)(const viewer *viewer);
    void (*choose)(viewer *viewer, size_t index);
    // The choices are these names, which end with NULL, and then any of the model's own.
    const char *const *names;
    size_t (*own_count)(const tumble_model *model);
    const char *(*own_name)(const tumble_model *model, size_t index);
} choice_list;

size_t choices_count(const choice_list *list, const viewer *viewer);
const char *choices_name(const choice_list *list, const viewer *viewer, size_t index);

// The bar's buttons, in order.
typedef enum menu_id {
    MENU_NONE,
    MENU_PLAY,
    MENU_CLIP,
    MENU_OPEN,
    MENU_PREVIOUS,
    MENU_PLACE,
    MENU_NEXT,
    MENU_VIEW,
    MENU_STYLE,
    MENU_SHADING,
    MENU_CHANNEL,
    MENU_VARIANT,
    MENU_CAMERA,
    MENU_SCENE,
    MENU_LIGHT,
    MENU_GRID,
    MENU_TOOLS,
    MENU_CONTROLS,
    MENU_PICTURE,
    MENU_HELP,
    MENU_COUNT,
} menu_id;

// Added to an action's key when Ctrl is held with it.
enum { WITH_CONTROL = 1 << 24 };

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that the table reads best.
typedef struct action {
    uint32_t key; // As in input.h, or 0 in a row that is only for the help screen or the bar.
    // An action is one of these three: a function with an argument, a function without, or a list
    // that the key goes round.
    void (*run_with)(viewer *viewer, int argument);
    int argument;
    void (*run)(viewer *viewer);
    const choice_list *choices;
    const char *heading; // Starts a group of the help screen.
    // The help screen's two columns, or NULL where an earlier row describes this key too.
    const char *input, *effect;
    menu_id menu; // The bar's menu that offers the action, or MENU_NONE.
    const char *label,
        *key_name;     // The menu's two columns, or the tooltip of a lone action's button.
    bool starts_group; // The menu has a line above the action.
    size_t tick; // The offset in the viewer of the bool that the menu ticks the action for, or 0.
    enum {
        ACTION_ONCE,
        ACTION_REPEATS, // Runs again when the key repeats.
        ACTION_FLIES,   // Goes by the key's place, and lasts while the key is held. In the first 64
                        // rows.
    } kind;
    // What a front end must have, to offer the action.
    enum { NEEDS_NOTHING, NEEDS_FULL_SCREEN, NEEDS_CLOSE_BUTTON, NEEDS_NO_CLOSE_BUTTON } needs;
    bool needs_no_model; // The action also works during the first load.
} action;

enum { MAX_HELP_ROWS = 128 };

extern const action actions[];
extern const size_t action_count;

void actions_run(viewer *viewer, const action *action);
// Tells whether what the action switches is on.
bool actions_is_on(const viewer *viewer, const action *action);

void actions_press(viewer *viewer, const input_event *event);
void actions_release(viewer *viewer, const input_event *event);

// Writes the help screen's rows for what this front end can do, and gives their count.
size_t actions_describe(const front_end *front_end, panel_row rows[MAX_HELP_ROWS]);
