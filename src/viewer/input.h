// What the user does, in the terms that the window and the terminal share.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A key is one of these, or else its character, with letters in lower case.
enum {
    INPUT_BACKSPACE = '\b',
    INPUT_TAB = '\t',
    INPUT_ENTER = '\r',
    INPUT_ESCAPE = 0x1b,
    INPUT_LEFT = 0x110000, // Past the end of Unicode.
    INPUT_RIGHT,
    INPUT_UP,
    INPUT_DOWN,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_HOME,
    INPUT_END,
    INPUT_F2,
    INPUT_F5,
    INPUT_F11,
    INPUT_F12,
};

typedef enum input_kind {
    INPUT_KEY_DOWN, // Also comes when a held key repeats.
    INPUT_KEY_UP,   // Never comes from a terminal.
    INPUT_BUTTON_DOWN,
    INPUT_BUTTON_UP,
    INPUT_MOTION,
    INPUT_WHEEL,
    INPUT_FOCUS_LOST,   // Lets go of every key and button.
    INPUT_POINTER_LEFT, // The pointer has left the window.
    // The viewer works out these two for its tools. A front end never sends them.
    INPUT_CLICK, // The left button was pressed and released in one place.
    INPUT_DRAG,  // Replaces INPUT_MOTION while a button is down.
} input_kind;

typedef enum input_button {
    INPUT_NO_BUTTON,
    INPUT_LEFT_BUTTON,
    INPUT_MIDDLE_BUTTON,
    INPUT_RIGHT_BUTTON,
} input_button;

typedef struct input_event {
    input_kind kind;
    double time; // In seconds, on viewer_advance()'s clock.
    bool shift, control;

    uint32_t key;   // The key as it is labelled.
    uint32_t place; // The key in the same place on a US keyboard, or 0 when that is not known.
    // What was typed, as UTF-8. A window sends it in a press of its own, with no key, and only
    // while viewer_wants_text(). A terminal sends it a byte at a time, along with the key.
    char text[32];
    bool is_repeat;

    input_button button;
    double x, y;             // The pointer, in pixels from the frame's top left corner.
    double dx, dy;           // The move of an INPUT_DRAG, in pixels.
    double notches;          // The wheel's turn away from the user. A trackpad gives fractions.
    double sideways_notches; // Its scroll to the right.
} input_event;

static inline bool is_key_press(const input_event *event, uint32_t key)
{
    return event->kind == INPUT_KEY_DOWN && event->key == key;
}
