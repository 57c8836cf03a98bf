// An image with its mip levels, laid out for the sampler.
#pragma once

#include "model/image.h"

enum { MIPMAP_MAX_LEVELS = 16 };

// A level has a border one texel wide, copied from its opposite side, so there is no wrapping to
// work out. It is stored in upright strips, which keeps texels that are near in the image near in
// memory. Each row of a strip also repeats the first texel of the next strip. The four texels
// around any point are then two adjacent pairs, STRIP_STRIDE apart.
enum { STRIP_BITS = 3, STRIP_WIDTH = 1 << STRIP_BITS, STRIP_STRIDE = STRIP_WIDTH + 1 };

// The sampler loads this as one row of four fields.
typedef struct mip_level {
    float width, height; // Without the border.
    int32_t offset;      // The index of the level's first texel in `texels`.
    int32_t strip_size;  // In texels.
} mip_level;

// The smaller levels of a colour are kept twice: as means of the stored values, and for the studio
// as means of the light. Both hold sRGB.
typedef enum mip_chain { MIP_STORED, MIP_LINEAR, MIP_CHAIN_COUNT } mip_chain;

typedef struct mipmap {
    mip_level levels[MIP_CHAIN_COUNT][MIPMAP_MAX_LEVELS]; // The last level repeats.
    int32_t level_count;
    uint32_t texels[];
} mipmap;

static inline int32_t mipmap_level_count(uint32_t width, uint32_t height)
{
    return 32 - __builtin_clz(width | height);
}

// Allocates levels for mipmap_fill(), from one of this size down to one texel. `shared_levels` has
// a bit for each level that is the same in both chains. free() releases the result, which is NULL
// when out of memory.
mipmap *mipmap_allocate(uint32_t width, uint32_t height, uint32_t shared_levels);

// Stores `image` as level `image_level`, and halves it for the following levels before `end`.
// `image_level` is negative for an image that is larger than level 0. `pool` may be NULL. Returns
// false when out of memory.
bool mipmap_fill(mipmap *mipmap, const image *image, int32_t image_level, int32_t end, pool *pool);

// A texel's place in its level, with the border's first column and row as 0. It is a macro, to
// serve integers and vectors alike.
#define TEXEL_INDEX(column, row, strip_size)                                                       \
    (((column) >> STRIP_BITS) * (strip_size) + (row)*STRIP_STRIDE + ((column) & (STRIP_WIDTH - 1)))

// As 0xAARRGGBB. Here the image's own first column and row are 0.
static inline uint32_t mipmap_texel(const mipmap *mipmap, int32_t level, int32_t x, int32_t y)
{
    const mip_level *in = &mipmap->levels[MIP_STORED][level];
    return mipmap->texels[in->offset + TEXEL_INDEX(x + 1, y + 1, in->strip_size)];
}
