// A picture as ASCII: surfaces by their brightness, and lines and outlines by their direction.
#pragma once

#include "terminal/cells.h"

#include <tumble/render.h>

// Fills the first `rows` rows from an image whose background is transparent, and whose lines are
// about a quarter of a cell wide. `background` is 0xAARRGGBB. A transparent one is not painted, but
// still tells whether characters are lighter than it or darker.
void ascii_draw(cells *cells, int rows, const tumble_image *image, color_depth depth,
                uint32_t background);
