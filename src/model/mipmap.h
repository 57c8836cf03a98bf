// An image with its mip levels, laid out for the sampler.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MIPMAP_MAX_SIZE = 16384, MIPMAP_MAX_LEVELS = 16 };

// A level has a border one texel wide, copied from its opposite side, so there is no wrapping to
// work out. It is stored in upright strips, which keeps texels that are near in the image near in
// memory. Each row of a strip also repeats the first texel of the next strip. The four texels
// around any point are then two adjacent pairs, STRIP_STRIDE apart.
enum { STRIP_BITS = 3, STRIP_WIDTH = 1 << STRIP_BITS, STRIP_STRIDE = STRIP_WIDTH + 1 };

// The sampler loads this as one row of four fields.
typedef struct mip_level {
    float width, height; // Without the border.
    int32_t offset;      // Where it starts in `texels`.
    int32_t strip_size;
} mip_level;

typedef struct mipmap {
    mip_level levels[MIPMAP_MAX_LEVELS]; // Those past the count repeat the last.
    int32_t level_count;
    uint8_t least_alpha;
    uint32_t texels[];
} mipmap;

// From 0xAARRGGBB pixels, the top row first and `stride` pixels a row. NULL is out of memory, and
// free() releases it.
mipmap *mipmap_create(const uint32_t *pixels, uint32_t width, uint32_t height, size_t stride);

// Makes the next level of an image whose sides are both even. `to` may be `from`.
void mipmap_halve(uint32_t *to, const uint32_t *from, uint32_t width, uint32_t height,
                  size_t stride);

// A texel's place in its level, with the border's first column and row as 0. It is a macro, to
// serve integers and vectors alike.
#define TEXEL_INDEX(column, row, strip_size)                                                       \
    (((column) >> STRIP_BITS) * (strip_size) + (row)*STRIP_STRIDE + ((column) & (STRIP_WIDTH - 1)))

// As 0xAARRGGBB. Here the image's own first column and row are 0.
static inline uint32_t mipmap_texel(const mipmap *mipmap, int32_t level, int32_t x, int32_t y)
{
    const mip_level *in = &mipmap->levels[level];
    return mipmap->texels[in->offset + TEXEL_INDEX(x + 1, y + 1, in->strip_size)];
}
