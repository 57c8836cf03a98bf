// The terminal device: its screen, the questions put to it, and bytes in and out.
#pragma once

#include "os/console.h"
#include "terminal/capabilities.h"

#include <tumble/common.h>

// Finds out what standard output can show, for one picture in the `wanted` mode. This alone is in
// every build.
bool tty_find_capabilities(capabilities *capabilities, terminal_mode wanted, tumble_error *error);

// Gives what terminfo says of TERM.
int tty_color_count(void);

typedef struct tty tty;

// Takes the whole screen, the keys and the mouse.
tty *tty_open_screen(tumble_error *error);

// Restores all that was changed. NULL is allowed.
void tty_close(tty *tty);

// Hands the screen back and stops the process until `fg`.
void tty_suspend(tty *tty);

// Takes the screen again, blank, after the process was stopped. Answers that were due are lost.
void tty_resume(tty *tty);

// Takes bytes to send, after any that are waiting. Returns false when memory runs out.
bool tty_send(tty *tty, const char *bytes, size_t count);
bool tty_send_text(tty *tty, const char *text);

// Sets what is sent whenever the screen is handed back. The text must last, and may be NULL.
void tty_set_farewell(tty *tty, const char *bytes);

bool tty_is_sending(const tty *tty);

// Sends what the device takes without blocking, and waits until there is input, some bytes have
// gone, `other` is readable or the time is up. `other` may be -1. Returns false after a hang-up.
bool tty_wait(tty *tty, int other, double seconds);

// Says, without waiting, whether the terminal has said more.
bool tty_has_input(const tty *tty);

// Gives the next thing that the terminal said, or REPORT_NONE. Keys are as in viewer/input.h.
report tty_read(tty *tty);
