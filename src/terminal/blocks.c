#include "terminal/blocks.h"

#include "terminal/footprint.h"

// This is well under half, so that a line which straddles two blocks shows in at least one.
enum { VISIBLE_COVERAGE = 64 };

static ink half_block_ink(const tumble_image *image, footprint footprint, color_depth depth)
{
    const uint32_t color = footprint_average(image, footprint);
    return color >> 24 < VISIBLE_COVERAGE ? INK_DEFAULT : ink_nearest(color, depth);
}

static cell block_cell(ink upper, ink lower)
{
    if (upper == lower)
        return (cell){.text = " ", .style = {.background = lower}};
    // Only a cell's background can be the terminal's own.
    if (upper == INK_DEFAULT)
        return (cell){.text = "▄", .style = {.foreground = lower}};
    return (cell){.text = "▀", .style = {.foreground = upper, .background = lower}};
}

void blocks_draw(cells *cells, int rows, const tumble_image *image, color_depth depth)
{
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < cells->columns; column++) {
            const footprint upper =
                footprint_of_grid(image, column, 2 * row, cells->columns, 2 * rows);
            const footprint lower =
                footprint_of_grid(image, column, 2 * row + 1, cells->columns, 2 * rows);
            *cells_at(cells, column, row) = block_cell(half_block_ink(image, upper, depth),
                                                       half_block_ink(image, lower, depth));
        }
    }
}
