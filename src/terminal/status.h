// The text that the terminal adds to the viewer's own.
#pragma once

#include "terminal/canvas.h"

// Draws the last row: the file's name and the keys that a newcomer needs.
void status_draw_line(canvas *canvas, const char *title);

// Draws a shell command over the top of the picture, on as many rows as it takes.
void status_draw_command(canvas *canvas, const char *command);
