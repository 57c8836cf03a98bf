// What ncurses does here: terminfo, the alternate screen, the line discipline and named keys. It
// draws nothing, since it has no true colour for each cell and no pictures.
#pragma once

#include <stdio.h>
#include <tumble/common.h>

typedef struct screen curses_screen;

// Gives what terminfo says of TERM.
int curses_color_count(void);

// There is one at a time, and the functions below act on it.
curses_screen *curses_screen_open(FILE *device, tumble_error *error);
void curses_screen_close(curses_screen *screen);

// Switches to a blank alternate screen with no cursor, echo or line editing; and back.
void curses_screen_enter(void);
void curses_screen_leave(void);

// Gives a byte, a named key of viewer/input.h, or -1 when nothing is waiting.
int curses_screen_read(void);
