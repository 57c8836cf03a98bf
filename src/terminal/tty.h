// The terminal device: its modes, its size, its signals, and bytes in and out.
#pragma once

#include "terminal/decoder.h"

#include <tumble/common.h>

#include <stdio.h>

// Has the main loop deal with signals in its own time. Gives a descriptor that is readable when a
// signal has come, or -1.
int signals_catch(void);

// Puts the old handlers back. If a signal asked the process to end, it now does.
void signals_release(void);

typedef struct signal_news {
    bool should_end, should_suspend, was_continued, was_resized;
} signal_news;

// Gives what has come since the last call. `should_end` stays.
signal_news signals_take(void);

typedef struct tty tty;

typedef struct tty_size {
    int columns, rows;
    int cell_width, cell_height; // In pixels; 0 is unknown.
} tty_size;

bool tty_is_terminal(FILE *stream);

// Measures standard output, or else the controlling terminal, or else gives 80 by 24.
tty_size tty_measure(void);

// Takes the whole screen, the keys and the mouse.
tty *tty_open_screen(tumble_error *error);

// Only stops the echo and the line editing, so that answers can be read. NULL when this process
// has no business reading them.
tty *tty_open_for_answers(void);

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
