// A function of two variables with three channels, tabulated for bilinear interpolation.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Three channels, and a fourth number that makes arithmetic on them one vector instruction.
typedef float rgb __attribute__((vector_size(16)));

// For each channel, a + bx + cy + dxy across one square of the table. A pixel then loads a row for
// each channel, where interpolating would take one for each of four corners.
typedef struct table_cell {
    float rows[3][4];
} table_cell;

// Makes `size` by `size` cells from the values at their corners, which are `size` + 1 to a row.
static inline void table_fill(table_cell *cells, const rgb *corners, int32_t size)
{
    for (ptrdiff_t y = 0; y < size; y++) {
        const rgb *upper = corners + y * (size + 1), *lower = upper + size + 1;
        for (ptrdiff_t x = 0; x < size; x++) {
            const rgb across = upper[x + 1] - upper[x];
            const rgb terms[4] = {upper[x], across, lower[x] - upper[x],
                                  lower[x + 1] - lower[x] - across};
            for (int channel = 0; channel < 3; channel++)
                for (int term = 0; term < 4; term++)
                    cells[y * size + x].rows[channel][term] = terms[term][channel];
        }
    }
}
