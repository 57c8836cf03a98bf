// Mip levels, from Williams, "Pyramidal Parametrics" (1983).
#include "model/mipmap.h"

#include "os/memory.h"

#include <assert.h>
#include <string.h>

typedef struct storing {
    uint32_t *texels;
    const mip_level *level;
    image from;
} storing;

// Stores some of a level's rows, counting its border's. It takes a few at a time, so that the reads
// and the writes both stay in the cache.
static void store_rows(void *context, job_range range)
{
    enum { BAND = 16 };
    const storing *storing = context;
    uint32_t *texels = storing->texels;
    const mip_level *level = storing->level;
    const image from = storing->from;
    assert(from.height > 0);
    for (uint32_t band = (uint32_t)range.begin; band < range.end; band += BAND) {
        const uint32_t count = MIN((uint32_t)range.end - band, BAND);
        const uint32_t *rows[BAND];
        for (uint32_t i = 0; i < count; i++)
            rows[i] = from.pixels + (band + i + from.height - 1) % from.height * (size_t)from.width;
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

mipmap *mipmap_allocate(uint32_t width, uint32_t height, uint32_t shared_levels)
{
    assert(width > 0 && width <= IMAGE_MAX_SIZE && height > 0 && height <= IMAGE_MAX_SIZE);
    mipmap layout = {.level_count = mipmap_level_count(width, height)};
    int32_t texel_count = 0;
    for (mip_chain chain = 0; chain < MIP_CHAIN_COUNT; chain++) {
        mip_level *levels = layout.levels[chain];
        for (uint32_t i = 0; i < MIPMAP_MAX_LEVELS; i++) {
            if (i >= (uint32_t)layout.level_count) {
                levels[i] = levels[i - 1];
            } else if (chain == MIP_LINEAR && shared_levels >> i & 1) {
                levels[i] = layout.levels[MIP_STORED][i];
            } else {
                const uint32_t columns = level_size(width, i), rows = level_size(height, i);
                levels[i] = (mip_level){(float)columns, (float)rows, texel_count,
                                        (int32_t)(rows + 2) * STRIP_STRIDE};
                texel_count += (int32_t)(columns / STRIP_WIDTH + 1) * levels[i].strip_size;
            }
        }
    }
    mipmap *mipmap = memory_allocate(1, sizeof layout + (size_t)texel_count * sizeof(uint32_t));
    if (mipmap)
        *mipmap = layout;
    return mipmap;
}

static bool is_shared(const mipmap *mipmap, int32_t level)
{
    return mipmap->levels[MIP_LINEAR][level].offset == mipmap->levels[MIP_STORED][level].offset;
}

// With `tables` this fills the linear chain, and without them the stored chain.
static bool fill_chain(mipmap *mipmap, const image *source, int32_t source_level, int32_t end,
                       const srgb_tables *tables, pool *pool)
{
    enum { ROWS_PER_JOB = 64 };
    image owned = {0};
    bool has_memory = true;
    for (int32_t level = MAX(source_level, 0); has_memory && level < end; level++) {
        if (level > source_level) {
            image smaller = {0};
            has_memory =
                image_reduce(&smaller, source, (uint32_t)(level - source_level), tables, pool);
            image_free(&owned);
            owned = smaller;
            source = &owned;
            source_level = level;
        }
        if (has_memory && !(tables && is_shared(mipmap, level)))
            pool_run_ranges(pool, source->height + 2, ROWS_PER_JOB, store_rows,
                            &(storing){mipmap->texels,
                                       &mipmap->levels[tables ? MIP_LINEAR : MIP_STORED][level],
                                       *source});
    }
    image_free(&owned);
    return has_memory;
}

bool mipmap_fill(mipmap *mipmap, const image *image, int32_t image_level, int32_t end, pool *pool)
{
    assert(image_level < end && end >= 1 && end <= mipmap->level_count);
    if (!fill_chain(mipmap, image, image_level, end, NULL, pool))
        return false;
    if (is_shared(mipmap, end - 1))
        return true;
    srgb_tables tables;
    srgb_tables_fill(&tables);
    return fill_chain(mipmap, image, image_level, end, &tables, pool);
}
