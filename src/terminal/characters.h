// Turns a picture into characters: ASCII, or half blocks.
#pragma once

#include "terminal/cells.h"

#include <tumble/render.h>

// The pixels that a cell, or half a cell, stands for. `right` and `bottom` are just outside.
typedef struct footprint {
    uint32_t left, top, right, bottom;
} footprint;

// Gives as 0xAARRGGBB the share of the footprint that is covered, and the mean colour of that
// share.
uint32_t footprint_average(const tumble_image *image, footprint footprint);

// Shows surfaces by their brightness, and lines and outlines by their direction.
// Fills the first `rows` rows from an image whose background is transparent, and whose lines are
// about a quarter of a cell wide. `background` is 0xAARRGGBB. A transparent background is not
// painted, but still tells whether characters are lighter than it or darker.
void ascii_draw(cells *cells, int rows, const tumble_image *image, color_depth depth,
                uint32_t background);

// Fills the first `rows` rows with half blocks, which give a cell two colours. Where the image is
// transparent the terminal's background shows.
void blocks_draw(cells *cells, int rows, const tumble_image *image, color_depth depth);
