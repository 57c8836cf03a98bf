// An image with its mip levels, laid out for the sampler.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MIPMAP_MAX_SIZE = 16384, MIPMAP_MAX_LEVELS = 16 };

// Each level has a border one texel wide, copied from its opposite side. The four texels around
// any point are then two adjacent pairs, with no wrapping to work out.
typedef struct mipmap {
    int32_t widths[MIPMAP_MAX_LEVELS], heights[MIPMAP_MAX_LEVELS]; // Without the border.
    int32_t offsets[MIPMAP_MAX_LEVELS]; // Where each level's border starts in `texels`.
    int32_t level_count;                // The entries after these repeat the last.
    uint8_t least_alpha;
    uint32_t texels[];
} mipmap;

// From 0xAARRGGBB pixels, the top row first and `stride` pixels a row. NULL is out of memory, and
// free() releases it.
mipmap *mipmap_create(const uint32_t *pixels, uint32_t width, uint32_t height, size_t stride);

// Where a row starts in `texels`, inside the border. The border's own rows are -1 and the height.
static inline ptrdiff_t mipmap_row_start(const mipmap *mipmap, int32_t level, int32_t y)
{
    const ptrdiff_t stride = mipmap->widths[level] + 2;
    return mipmap->offsets[level] + (y + 1) * stride + 1;
}

// As 0xAARRGGBB.
static inline uint32_t mipmap_texel(const mipmap *mipmap, int32_t level, int32_t x, int32_t y)
{
    return mipmap->texels[mipmap_row_start(mipmap, level, y) + x];
}
