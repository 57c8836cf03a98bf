// Mip levels, from Williams, "Pyramidal Parametrics" (1983).
#include "model/mipmap.h"

#include "os/memory.h"

#include <string.h>

static uint32_t *level_row(mipmap *mipmap, int32_t level, int32_t y)
{
    return mipmap->texels + mipmap_row_start(mipmap, level, y);
}

static void fill_border(mipmap *mipmap, int32_t level)
{
    const int32_t width = mipmap->widths[level], height = mipmap->heights[level];
    for (int32_t y = 0; y < height; y++) {
        uint32_t *row = level_row(mipmap, level, y);
        row[-1] = row[width - 1];
        row[width] = row[0];
    }
    const size_t row_size = (size_t)(width + 2) * sizeof(uint32_t);
    memcpy(level_row(mipmap, level, -1) - 1, level_row(mipmap, level, height - 1) - 1, row_size);
    memcpy(level_row(mipmap, level, height) - 1, level_row(mipmap, level, 0) - 1, row_size);
}

// Two channels at once, each with a byte of room above it.
static uint32_t average(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    const uint32_t mask = 0x00ff00ff, rounding = 0x00020002;
    const uint32_t even = (a & mask) + (b & mask) + (c & mask) + (d & mask) + rounding;
    const uint32_t odd =
        (a >> 8 & mask) + (b >> 8 & mask) + (c >> 8 & mask) + (d >> 8 & mask) + rounding;
    return (even >> 2 & mask) | (odd >> 2 & mask) << 8;
}

// The first of the two larger texels that lie around the centre of a smaller one. An odd size
// loses its middle texel rather than its last, so that the image does not drift.
static int32_t source_of(int32_t index, int32_t size, int32_t larger_size)
{
    return 2 * index + (larger_size > 2 * size && 2 * index >= size);
}

static void halve_into(mipmap *mipmap, int32_t level)
{
    const int32_t width = mipmap->widths[level], height = mipmap->heights[level];
    const int32_t larger_width = mipmap->widths[level - 1];
    for (int32_t y = 0; y < height; y++) {
        const int32_t source_y = source_of(y, height, mipmap->heights[level - 1]);
        const uint32_t *upper = level_row(mipmap, level - 1, source_y);
        const uint32_t *lower = level_row(mipmap, level - 1, source_y + 1);
        uint32_t *row = level_row(mipmap, level, y);
        for (int32_t x = 0; x < width; x++) {
            const int32_t at = source_of(x, width, larger_width);
            row[x] = average(upper[at], upper[at + 1], lower[at], lower[at + 1]);
        }
    }
}

mipmap *mipmap_create(const uint32_t *pixels, uint32_t width, uint32_t height, size_t stride)
{
    mipmap layout = {0};
    int32_t texel_count = 0;
    for (int32_t level = 0; level < MIPMAP_MAX_LEVELS; level++) {
        layout.widths[level] = width >> level ? (int32_t)(width >> level) : 1;
        layout.heights[level] = height >> level ? (int32_t)(height >> level) : 1;
        if ((width | height) >> level) {
            layout.offsets[layout.level_count++] = texel_count;
            texel_count += (layout.widths[level] + 2) * (layout.heights[level] + 2);
        } else {
            layout.offsets[level] = layout.offsets[level - 1];
        }
    }
    mipmap *mipmap = memory_allocate(1, sizeof layout + (size_t)texel_count * sizeof(uint32_t));
    if (!mipmap)
        return NULL;
    *mipmap = layout;

    uint32_t least = UINT32_MAX;
    for (uint32_t y = 0; y < height; y++) {
        uint32_t *row = level_row(mipmap, 0, (int32_t)y);
        for (uint32_t x = 0; x < width; x++) {
            row[x] = pixels[y * stride + x];
            least = row[x] < least ? row[x] : least;
        }
    }
    mipmap->least_alpha = (uint8_t)(least >> 24);
    fill_border(mipmap, 0);
    for (int32_t level = 1; level < mipmap->level_count; level++) {
        halve_into(mipmap, level);
        fill_border(mipmap, level);
    }
    return mipmap;
}
