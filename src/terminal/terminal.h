// The terminal as a front end. Without the `terminal` feature there is only a frame of characters.
#pragma once

#include "options/arguments.h"

// Tells whether standard output is a terminal.
bool terminal_is_available(void);

// Runs the interactive viewer until the user quits. A signal
// that would end the process still does, once the terminal is restored.
bool terminal_run(const arguments *arguments, const assets *assets, tumble_error *error);

// Writes one frame on standard output, which the caller flushes.
bool terminal_print(const arguments *arguments, const assets *assets, const tumble_model *model,
                    tumble_error *error);
