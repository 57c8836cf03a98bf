// Turns the bytes that a terminal sends into keys, mouse reports and replies to queries. ncurses
// has already turned the keys that terminfo knows into codes, and the decoder reads what it passes
// through.
#pragma once

#include "viewer/input.h"

#include <stddef.h>

struct text_metric; // Its header is not included, since ncurses has an `overlay` of its own.

enum { ESCAPE = 0x1b };

typedef enum report_kind {
    REPORT_NONE,
    REPORT_KEY,         // A byte, or a named key of viewer/input.h.
    REPORT_MOUSE,       // xterm's button code, the column and the row, from 1.
    REPORT_ATTRIBUTES,  // The terminal's class, then its features.
    REPORT_CELL_SIZE,   // Height and width, in pixels.
    REPORT_SIXEL_LIMIT, // The largest width and height.
    REPORT_BACKGROUND,  // 0xRRGGBB.
    REPORT_TRUE_COLOR,
    REPORT_KITTY,
    REPORT_RECEIPT, // The terminal has dealt with all that came before the request.
} report_kind;

enum { REPORT_NUMBER_LIMIT = 32 };

typedef struct report {
    report_kind kind;
    int numbers[REPORT_NUMBER_LIMIT];
    bool released; // A mouse button went up.
} report;

// A zeroed struct is ready for the first byte. A sequence may arrive in any number of pieces.
typedef struct decoder {
    enum {
        DECODER_GROUND,
        DECODER_ESCAPE,
        DECODER_SEQUENCE,
        DECODER_STRING,
        DECODER_OLD_MOUSE,
    } state;
    char body[128];
    size_t length;
    bool has_paused; // Input has paused since the last escape.
} decoder;

report decoder_feed(decoder *decoder, int code);

// Call when no more input is coming just now: an escape that nothing has followed is the Esc key.
report decoder_pause(decoder *decoder);

// Turns a key or a mouse report into the viewer's event, and returns false for any other report.
// The event's time is left for the caller.
bool event_from_report(const report *report, const struct text_metric *metric, input_event *event);
