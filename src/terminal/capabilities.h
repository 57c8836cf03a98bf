// What a terminal can show: first as the environment says, then as it answers when asked.
#pragma once

#include "options/arguments.h"
#include "terminal/cells.h"
#include "terminal/decoder.h"

typedef struct capabilities {
    color_depth color_depth;
    bool has_unicode, has_sixel, has_kitty;
    bool refuses_color;  // NO_COLOR is set.
    bool is_multiplexer; // tmux or screen would lose a picture at the next redraw.
    bool has_answered, gives_receipts;
    uint32_t background;           // 0x00RRGGBB; black when unknown.
    int cell_width, cell_height;   // In pixels; 0 is unknown.
    int sixel_width, sixel_height; // The largest picture; 0 is unknown.
} capabilities;

// Every terminal answers this, and in order, so its answer is the last to all that went before.
#define ASK_FOR_ATTRIBUTES "\033[c"
#define ASK_FOR_RECEIPT "\033[5n"

// `colors` is terminfo's count.
capabilities capabilities_from_environment(int colors);

// Gives the questions to send. They end with ASK_FOR_ATTRIBUTES, and leave the cursor's line blank.
const char *capabilities_questions(const capabilities *capabilities);

// Takes note of an answer, and ignores any other report. Gives further questions, which also end
// with ASK_FOR_ATTRIBUTES, or NULL.
const char *capabilities_learn(capabilities *capabilities, const report *report);

// Gives a mode other than TERMINAL_AUTO. No answer changes whether that mode is TERMINAL_ASCII.
terminal_mode capabilities_mode(const capabilities *capabilities, terminal_mode wanted);

color_depth capabilities_color_depth(const capabilities *capabilities, terminal_mode mode);
