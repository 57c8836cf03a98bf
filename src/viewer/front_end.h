// What a window or a terminal tells the viewer that it can do.
#pragma once

#include "stage/compose.h"

typedef struct front_end {
    void *context;
    // Takes the `C` key's command or the gallery's paths, without a final newline.
    void (*share_command)(void *context, const char *command);
    // Takes a warning or an error that is meant for standard error. May be NULL.
    void (*report)(void *context, const char *message);
    // When this is NULL, F11 is not offered.
    void (*toggle_full_screen)(void *context);
    // Says, without waiting, whether an event is ready to be read. May be NULL.
    bool (*has_input)(void *context);

    bool reports_key_releases; // If not, each press of a flight key is one step.
    bool has_close_button;     // If not, Q quits.
    bool follows_pointer;      // Moves are reported with no button down, as the bar needs.
    bool shows_failure;        // Nobody reads report(), so a failed first load stays on show.
    background_rule background;
    // Saved pictures and commands are enlarged until their longer side has this many pixels.
    uint32_t least_picture_size;
} front_end;
