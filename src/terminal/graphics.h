// A picture as sixel or kitty graphics, encoded by libchafa. Both start at the cursor.
#pragma once

#include <stdio.h>
#include <tumble/render.h>

// A sixel picture is a whole number of bands, each of this many pixels.
enum { SIXEL_BAND_HEIGHT = 6 };

// Where the image is transparent, what is on the screen stays.
void graphics_write_sixel(FILE *stream, const tumble_image *image);

typedef struct kitty_placement {
    int columns, rows;
    int cell_width, cell_height; // The pixels to send for each cell; the terminal scales them.
    unsigned id;                 // Replaces the picture of that id; 0 is none.
} kitty_placement;

// The picture lies under any text, and the cursor does not move.
void graphics_write_kitty(FILE *stream, const tumble_image *image, kitty_placement placement);

// Frees a picture and takes it off the screen. `id` is a string literal.
#define KITTY_DELETE(id) "\033_Ga=d,d=I,q=2,i=" id "\033\\"
