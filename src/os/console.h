// The terminal that the program runs in. The library calls none of this.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef struct console_size {
    int columns, rows;
    int cell_width, cell_height; // In pixels; 0 is unknown.
} console_size;

// Measures standard output, or else the controlling terminal, or else gives 80 by 24.
console_size console_measure(void);

bool console_is_utf8(void);

// The number of colours, for a build that cannot ask terminfo.
int console_guess_colors(void);

// The rest is for the `terminal` feature, which needs ncurses and so a POSIX system.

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

// Opens the terminal for reading and writing, or gives NULL. One is open at a time.
FILE *console_open(void);
void console_close(FILE *console, bool restores_modes);

bool console_is_in_foreground(void);

// Stops the echo and the line editing.
void console_quieten(FILE *console);
void console_stop_flow_control(FILE *console);

// Stops the process as Ctrl+Z does, until it is in the foreground again or is told to end.
void console_suspend(FILE *console);

typedef struct console_news {
    bool has_hung_up, can_read, can_write;
} console_news;

// Waits until there is news, the descriptor `other` is readable or the time is up. `other` may be
// -1.
console_news console_wait(FILE *console, bool wants_to_write, int other, double seconds);

// Writes what the terminal takes without blocking, and adds that to `*count`. Returns false after a
// hang-up.
bool console_write_some(FILE *console, const char *bytes, size_t size, size_t *count);
void console_discard_output(FILE *console);

// Gives -1 when no byte is waiting.
int console_read_byte(FILE *console);
