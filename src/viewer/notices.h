// What the viewer says for a few seconds: one message, and the model's warnings.
#pragma once

#include "viewer/front_end.h"

#include <tumble/model.h>

// Zero it, and then set `front_end`.
typedef struct notices {
    const front_end *front_end;
    double now;
    char message[sizeof(tumble_error) + 64];
    bool is_warning;
    double message_until, warnings_until; // Each is 0 when it is not on show.
    bool have_changed;                    // Whoever draws them clears this.
} notices;

void notices_announce(notices *notices, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// These two also go to the front end's report().
void notices_warn(notices *notices, const char *format, ...) __attribute__((format(printf, 2, 3)));
void notices_show_warnings(notices *notices, const tumble_model *model);

// Removes what has had its time.
void notices_advance(notices *notices, double now);
// Gives the time at which something will go, or infinity.
double notices_next_time(const notices *notices);
