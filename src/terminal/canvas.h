// A frame on its way to a terminal: the pixels that the viewer draws, and the cells made of them.
#pragma once

#include "os/console.h"
#include "overlay/overlay.h"
#include "terminal/capabilities.h"

// A zeroed struct is ready for canvas_arrange().
typedef struct canvas {
    terminal_mode mode; // Never TERMINAL_AUTO.
    color_depth color_depth;
    bool has_unicode;
    uint32_t paper;     // 0xAARRGGBB. The background in ASCII, which is no part of the image.
    int columns, rows;  // The image covers this many cells, from the top left.
    tumble_image image; // Square pixels, in the shape that the cells have on the screen.
    text_metric metric; // The metric's context is the canvas, which must not move.
    cells cells;
} canvas;

// Lays out a screen of `size`, whose last `spare_rows` are left out of the image. The image also
// stops short where the screen is larger than the mode allows. Returns false when memory runs out.
bool canvas_arrange(canvas *canvas, const arguments *arguments, const capabilities *capabilities,
                    console_size size, int spare_rows);
void canvas_free(canvas *canvas);

// Makes the cells from the image and its text. Under sixel and kitty they hold only the text.
void canvas_compose(canvas *canvas, const overlay *overlay);

// Makes the image transparent under every cell that is not blank, so that the cell shows.
void canvas_cut_out_text(canvas *canvas);
