// A picture as sixel or kitty graphics. The picture starts at the cursor, and the cells show
// where it is transparent.
#pragma once

#include <tumble/render.h>

#include <stdio.h>

// A sixel picture is a whole number of bands, each of this many pixels.
enum { SIXEL_BAND_HEIGHT = 6 };

void graphics_write_sixel(FILE *stream, const tumble_image *image);

// Writes a picture in the plainest form, over this many cells.
void graphics_write_kitty(FILE *stream, const tumble_image *image, int columns, int rows);

// Writes one of many frames: compressed, with an id to delete it by, and leaving the cursor where
// it is. Returns false when memory runs out.
bool graphics_write_kitty_frame(FILE *stream, const tumble_image *image, int columns, int rows,
                                unsigned id);

// Frees a picture and takes it off the screen. `id` is a string literal.
#define KITTY_DELETE(id) "\033_Ga=d,d=I,q=2,i=" id "\033\\"
