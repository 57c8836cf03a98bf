// Colours as a terminal names them.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum palette { PALETTE_NONE, PALETTE_16, PALETTE_256, PALETTE_TRUE } palette;

// INK_DEFAULT, INK_INDEXED | index, or INK_DIRECT | 0xRRGGBB.
typedef uint32_t ink;

enum { INK_DEFAULT = 0, INK_INDEXED = 1 << 24, INK_DIRECT = 2 << 24 };

// The palette's closest match for 0xRRGGBB; the top byte is ignored.
ink ink_nearest(uint32_t color, palette palette);

// Writes the parameters of the SGR sequence that selects it.
void ink_write(FILE *stream, ink ink, bool background);
