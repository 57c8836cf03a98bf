// A picture as half blocks: two colours a cell, one above the other.
#pragma once

#include "terminal/cells.h"

#include <tumble/render.h>

// Fills the first `rows` rows. Where the image is transparent the terminal's background shows.
void blocks_draw(cells *cells, int rows, const tumble_image *image, color_depth depth);
