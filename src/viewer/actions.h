// The one table of what keys and the mouse do. It drives both front ends and the help screen.
#pragma once

#include "viewer/tools/tool.h"

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that the table reads best.
typedef struct action {
    uint32_t key; // 0 in a row that is only for the help screen.
    void (*run)(viewer *viewer, int argument);
    int argument;
    // The help screen's two columns; NULL where the row above speaks for this one too.
    const char *input, *effect;
    enum {
        ACTION_ONCE,
        ACTION_REPEATS, // Runs again when its key repeats.
        ACTION_FLIES,   // Goes by the key's place, and lasts while the key is held.
    } kind;
    enum { ACTION_ANYWHERE, ACTION_IN_WINDOW, ACTION_IN_TERMINAL } where;
    bool needs_no_model; // It also works during the first load.
} action;

enum { MAX_ACTIONS = 64 }; // Held keys are the bits of one number.

extern const action actions[];
extern const size_t action_count;

// The action for a key event, or NULL.
const action *action_find(const input_event *event, bool is_terminal);

bool action_is_offered(const action *action, bool is_terminal);
