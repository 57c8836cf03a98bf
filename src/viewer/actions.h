// The one table of what keys and the mouse do. It drives both front ends and the help screen.
#pragma once

#include "viewer/state.h"

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that the table reads best.
typedef struct action {
    uint32_t key; // It is 0 in a row that is only for the help screen.
    void (*run)(viewer *viewer, int argument);
    int argument;
    // These are the help screen's two columns, or NULL where the row above speaks for this one too.
    const char *input, *effect;
    enum {
        ACTION_ONCE,
        ACTION_REPEATS, // It runs again when its key repeats.
        ACTION_FLIES,   // It goes by the key's place, and lasts while the key is held.
    } kind;
    bool (*is_offered)(const front_end *front_end); // When this is NULL, it always is.
    bool needs_no_model;                            // It also works during the first load.
} action;

enum { MAX_ACTIONS = 64 }; // Held keys are the bits of one number.

extern const action actions[];
extern const size_t action_count;

void actions_press(viewer *viewer, const input_event *event);
void actions_release(viewer *viewer, const input_event *event);

// Writes the help screen's rows for what this front end can do, and gives their count.
size_t actions_describe(const front_end *front_end, panel_row rows[MAX_ACTIONS]);
