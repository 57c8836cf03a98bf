// A screenful of coloured characters, and the bytes that draw them.
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum color_depth { COLORS_NONE, COLORS_16, COLORS_256, COLORS_TRUE } color_depth;

// A colour as a terminal names it: INK_DEFAULT, INK_INDEXED | index, or INK_DIRECT | 0xRRGGBB.
typedef uint32_t ink;

enum { INK_DEFAULT = 0, INK_INDEXED = 1 << 24, INK_DIRECT = 2 << 24 };

// Gives the closest match at this depth for 0xRRGGBB; the top byte is ignored.
ink ink_nearest(uint32_t color, color_depth depth);

typedef struct cell_style {
    ink foreground, background;
    bool reverse;
} cell_style;

typedef struct cell {
    // One character and its combining marks, in UTF-8 and padded with zeros. Empty in the right
    // half of a wide character.
    char text[16];
    cell_style style;
    // 0xAARRGGBB of the panel that the cell is part of, or 0. This colour is never sent.
    uint32_t plate;
} cell;

// A zeroed grid is empty.
typedef struct cells {
    cell *items;
    int columns, rows;
} cells;

static inline cell *cells_at(const cells *cells, int column, int row)
{
    assert(column >= 0 && column < cells->columns && row >= 0 && row < cells->rows);
    return &cells->items[(size_t)row * (size_t)cells->columns + (size_t)column];
}

// Gives the grid this size and blanks it. Returns false when memory runs out.
bool cells_reset(cells *cells, int columns, int rows);
void cells_free(cells *cells);

// Tells whether the cell is a space through which the terminal's own background shows.
bool cell_is_blank(const cell *cell);

// Half a wide character cannot be shown, so this blanks any that straddles either end of a run of
// cells which is about to be overwritten.
void cells_split_wide_characters(cells *cells, int column, int row, int width);

// Writes UTF-8 from `column` on, clipped to the row. Whatever is unprintable becomes '?', as does
// all but ASCII without `unicode`. Gives what did not fit on the right.
const char *cells_put_text(cells *cells, int column, int row, const char *text, cell_style style,
                           bool unicode);

// Counts the columns that cells_put_text takes.
int cells_text_width(const char *text, bool unicode);

// Both encoders start and end in the default style. This one turns a screen that shows
// `before` into `after`, which is of the same size. It writes nothing when they are equal.
void encode_changes(FILE *stream, const cells *before, const cells *after);

// Writes lines of text from the cursor down, without trailing blanks. Over a picture it steps over
// the other blank cells too, so that the picture under them stays.
void encode_lines(FILE *stream, const cells *cells, bool is_over_picture);
