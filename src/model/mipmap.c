// Mip levels, from Williams, "Pyramidal Parametrics" (1983).
#include "model/mipmap.h"

#include "os/memory.h"

#include <assert.h>
#include <string.h>

static uint32_t strip_count(uint32_t width)
{
    return width / STRIP_WIDTH + 1;
}

// A few rows at a time, so that the reads and the writes both stay in the cache.
static void store_level(uint32_t *texels, const mip_level *level, pixel_rows from)
{
    enum { BAND = 16 };
    assert(from.height > 0);
    for (uint32_t band = 0; band < from.height + 2; band += BAND) {
        const uint32_t count = from.height + 2 - band < BAND ? from.height + 2 - band : BAND;
        const uint32_t *rows[BAND];
        for (uint32_t i = 0; i < count; i++)
            rows[i] = from.pixels + (band + i + from.height - 1) % from.height * from.stride;
        for (uint32_t column = 0; column <= from.width; column += STRIP_WIDTH) {
            uint32_t *to =
                texels + level->offset + TEXEL_INDEX(column, band, (size_t)level->strip_size);
            const bool has_border = column == 0 || column + STRIP_WIDTH > from.width;
            for (uint32_t i = 0; i < count && !has_border; i++)
                memcpy(to + i * STRIP_STRIDE, rows[i] + column - 1, STRIP_STRIDE * sizeof *to);
            for (uint32_t x = 0; x < STRIP_STRIDE && has_border; x++) {
                const uint32_t wrapped = (column + x + from.width - 1) % from.width;
                for (uint32_t i = 0; i < count; i++)
                    to[i * STRIP_STRIDE + x] = rows[i][wrapped];
            }
        }
    }
}

// Puts a chain's levels after `texel_count` texels, and gives the new count.
static int32_t lay_out(mip_level *levels, uint32_t width, uint32_t height, int32_t texel_count)
{
    for (mip_level *level = levels;; level++) {
        *level = (mip_level){(float)width, (float)height, texel_count,
                             (int32_t)(height + 2) * STRIP_STRIDE};
        texel_count += (int32_t)strip_count(width) * level->strip_size;
        if (width == 1 && height == 1)
            return texel_count;
        width = half_of(width);
        height = half_of(height);
    }
}

// The chains share what is the same in both: the full-size level, or all that is not a colour.
static int32_t lay_out_chains(mipmap *layout, uint32_t width, uint32_t height, int32_t shared_count)
{
    mip_level *stored = layout->levels[MIP_STORED], *linear = layout->levels[MIP_LINEAR];
    int32_t texel_count = lay_out(stored, width, height, 0);
    memcpy(linear, stored, sizeof layout->levels[0]);
    layout->level_count = 32 - __builtin_clz(width | height);
    if (shared_count < layout->level_count)
        texel_count = lay_out(linear + shared_count, (uint32_t)stored[shared_count].width,
                              (uint32_t)stored[shared_count].height, texel_count);
    for (int32_t i = layout->level_count; i < MIPMAP_MAX_LEVELS; i++) {
        stored[i] = stored[i - 1];
        linear[i] = linear[i - 1];
    }
    return texel_count;
}

static uint8_t least_alpha_of(pixel_rows image)
{
    uint32_t least = UINT32_MAX;
    for (size_t y = 0; y < image.height; y++)
        for (const uint32_t *pixel = image.pixels + y * image.stride, *end = pixel + image.width;
             pixel < end; pixel++)
            least = *pixel < least ? *pixel : least;
    return (uint8_t)(least >> 24);
}

// The smaller levels are made in turn in the two buffers.
typedef struct scratch {
    uint32_t *buffers[2], *row;
    srgb_tables tables;
} scratch;

// Stores the chain's levels from `first`, whose top is the image halved `skipped` times.
static void fill_chain(mipmap *mipmap, mip_chain chain, int32_t first, pixel_rows image,
                       int32_t skipped, const scratch *scratch)
{
    for (int32_t level = -skipped;; level++) {
        if (level >= first)
            store_level(mipmap->texels, &mipmap->levels[chain][level], image);
        if (level + 1 == mipmap->level_count)
            return;
        uint32_t *smaller = scratch->buffers[(level + skipped) % 2];
        if (chain == MIP_LINEAR)
            halve_linear(smaller, image, &scratch->tables);
        else
            halve_stored(smaller, image, scratch->row);
        image = (pixel_rows){smaller, half_of(image.width), half_of(image.height),
                             half_of(image.width)};
    }
}

mipmap *mipmap_create(pixel_rows image, uint32_t skipped, bool is_color)
{
    const uint32_t width = image.width >> skipped, height = image.height >> skipped;
    assert(width > 0 && width <= MIPMAP_MAX_SIZE && height > 0 && height <= MIPMAP_MAX_SIZE);
    const int32_t shared_count = is_color ? skipped == 0 : MIPMAP_MAX_LEVELS;
    mipmap layout = {.least_alpha = least_alpha_of(image)};
    const size_t texel_count = (size_t)lay_out_chains(&layout, width, height, shared_count);
    const size_t sizes[2] = {(size_t)half_of(image.width) * half_of(image.height),
                             (size_t)half_of(image.width / 2) * half_of(image.height / 2)};
    uint32_t *memory = memory_allocate(sizes[0] + sizes[1] + image.width, sizeof *memory);
    mipmap *mipmap =
        memory ? memory_allocate(1, sizeof layout + texel_count * sizeof(uint32_t)) : NULL;
    if (mipmap) {
        *mipmap = layout;
        scratch scratch = {{memory, memory + sizes[0]}, .row = memory + sizes[0] + sizes[1]};
        fill_chain(mipmap, MIP_STORED, 0, image, (int32_t)skipped, &scratch);
        if (shared_count < layout.level_count) {
            srgb_tables_fill(&scratch.tables);
            fill_chain(mipmap, MIP_LINEAR, shared_count, image, (int32_t)skipped, &scratch);
        }
    }
    free(memory);
    return mipmap;
}
