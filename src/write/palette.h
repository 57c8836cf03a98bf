// Reduces pictures to 256 colours.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { PALETTE_SIZE = 256, PALETTE_CACHE_BITS = 16 };

typedef struct palette {
    uint32_t colors[PALETTE_SIZE]; // 0xRRGGBB
    uint32_t count;
    // Recent answers of palette_nearest(): a colour, with its index plus 1 in the top byte.
    uint32_t cache[1 << PALETTE_CACHE_BITS];
} palette;

// Chooses at most `limit` colours, which is below PALETTE_SIZE, to stand for the samples. It has
// all of theirs if they are no more than that. Reorders the samples; there is at least one.
void palette_choose(palette *palette, uint32_t limit, uint32_t *samples, size_t sample_count);

// Alpha is ignored.
uint8_t palette_nearest(palette *palette, uint32_t color);
