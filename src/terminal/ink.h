// Colours as a terminal names them.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum color_depth { COLORS_NONE, COLORS_16, COLORS_256, COLORS_TRUE } color_depth;

// INK_DEFAULT, INK_INDEXED | index, or INK_DIRECT | 0xRRGGBB.
typedef uint32_t ink;

enum { INK_DEFAULT = 0, INK_INDEXED = 1 << 24, INK_DIRECT = 2 << 24 };

// Gives the closest match at this depth for 0xRRGGBB; the top byte is ignored.
ink ink_nearest(uint32_t color, color_depth depth);

// Writes the parameters of the SGR sequence that selects it.
void ink_write(FILE *stream, ink ink, bool background);
