// Mip levels, from Williams, "Pyramidal Parametrics" (1983). Each texel is the mean of the area
// that it covers in the level before.
#include "model/mipmap.h"

#include "os/memory.h"

#include <assert.h>
#include <string.h>

// A level in plain rows.
typedef struct raster {
    const uint32_t *pixels;
    uint32_t width, height;
    size_t stride;
} raster;

static uint32_t half_of(uint32_t size)
{
    return size > 1 ? size / 2 : 1;
}

static uint32_t strip_count(uint32_t width)
{
    return width / STRIP_WIDTH + 1;
}

// A few rows at a time, so that the reads and the writes both stay in the cache.
static void store_level(uint32_t *texels, const mip_level *level, raster from)
{
    enum { BAND = 16 };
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

// Works on two channels at once, each with a byte of room above it.
static uint32_t average(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    const uint32_t mask = 0x00ff00ff, rounding = 0x00020002;
    const uint32_t even = (a & mask) + (b & mask) + (c & mask) + (d & mask) + rounding;
    const uint32_t odd =
        (a >> 8 & mask) + (b >> 8 & mask) + (c >> 8 & mask) + (d >> 8 & mask) + rounding;
    return (even >> 2 & mask) | (odd >> 2 & mask) << 8;
}

void mipmap_halve(uint32_t *to, const uint32_t *from, uint32_t width, uint32_t height,
                  size_t stride)
{
    assert(width % 2 == 0 && height % 2 == 0);
    for (size_t y = 0; y < height / 2; y++, to += width / 2) {
        const uint32_t *upper = from + 2 * y * stride, *lower = upper + stride;
        for (size_t x = 0; x < width / 2; x++)
            to[x] = average(upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1]);
    }
}

// Along one axis: the three larger texels that a smaller one may cover, and their shares of 256.
typedef struct box_filter {
    uint32_t sources[3], weights[3];
} box_filter;

// When 2n + 1 texels become n, the box of number i takes n - i, n and i + 1 parts of three.
static box_filter box_filter_for(uint32_t index, uint32_t larger_size)
{
    const uint32_t first = 2 * index, size = larger_size / 2;
    if (larger_size == 1)
        return (box_filter){.weights = {256}};
    if (larger_size % 2 == 0)
        return (box_filter){{first, first + 1, first + 1}, {128, 128}};
    const uint32_t before = (256 * (size - index) + size) / larger_size;
    const uint32_t middle = (256 * size + size) / larger_size;
    return (box_filter){{first, first + 1, first + 2}, {before, middle, 256 - before - middle}};
}

static uint32_t weigh(const uint32_t weights[3], uint32_t a, uint32_t b, uint32_t c)
{
    const uint32_t mask = 0x00ff00ff, rounding = 0x00800080;
    const uint32_t even =
        (a & mask) * weights[0] + (b & mask) * weights[1] + (c & mask) * weights[2] + rounding;
    const uint32_t odd = (a >> 8 & mask) * weights[0] + (b >> 8 & mask) * weights[1] +
                         (c >> 8 & mask) * weights[2] + rounding;
    return (even >> 8 & mask) | (odd & ~mask);
}

// `blended` has room for one of the larger rows.
static void halve_odd(uint32_t *restrict to, raster from, uint32_t *restrict blended)
{
    const uint32_t width = half_of(from.width);
    for (uint32_t y = 0; y < half_of(from.height); y++) {
        const box_filter down = box_filter_for(y, from.height);
        const uint32_t *rows[3];
        for (int i = 0; i < 3; i++)
            rows[i] = from.pixels + down.sources[i] * from.stride;
        for (size_t x = 0; x < from.width; x++)
            blended[x] = weigh(down.weights, rows[0][x], rows[1][x], rows[2][x]);
        for (uint32_t x = 0; x < width; x++) {
            const box_filter across = box_filter_for(x, from.width);
            to[(size_t)y * width + x] =
                weigh(across.weights, blended[across.sources[0]], blended[across.sources[1]],
                      blended[across.sources[2]]);
        }
    }
}

// Gives the number of texels in all.
static int32_t lay_out(mipmap *layout, uint32_t width, uint32_t height)
{
    int32_t texel_count = 0;
    for (int32_t i = 0; i < MIPMAP_MAX_LEVELS; i++) {
        mip_level *level = &layout->levels[i];
        if (i > 0 && level[-1].width == 1 && level[-1].height == 1) {
            *level = level[-1];
            continue;
        }
        *level = (mip_level){(float)width, (float)height, texel_count,
                             (int32_t)(height + 2) * STRIP_STRIDE};
        texel_count += (int32_t)strip_count(width) * level->strip_size;
        layout->level_count++;
        width = half_of(width);
        height = half_of(height);
    }
    return texel_count;
}

static uint8_t least_alpha_of(raster image)
{
    uint32_t least = UINT32_MAX;
    for (size_t y = 0; y < image.height; y++)
        for (const uint32_t *pixel = image.pixels + y * image.stride, *end = pixel + image.width;
             pixel < end; pixel++)
            least = *pixel < least ? *pixel : least;
    return (uint8_t)(least >> 24);
}

// The smaller levels are made in turn in the two parts of `scratch`, and it ends with a row.
static void fill_levels(mipmap *mipmap, raster level, uint32_t *scratch, const size_t sizes[2])
{
    store_level(mipmap->texels, &mipmap->levels[0], level);
    for (int32_t i = 1; i < mipmap->level_count; i++) {
        uint32_t *smaller = scratch + (i % 2 ? 0 : sizes[0]);
        if (level.width % 2 || level.height % 2)
            halve_odd(smaller, level, scratch + sizes[0] + sizes[1]);
        else
            mipmap_halve(smaller, level.pixels, level.width, level.height, level.stride);
        level =
            (raster){smaller, half_of(level.width), half_of(level.height), half_of(level.width)};
        store_level(mipmap->texels, &mipmap->levels[i], level);
    }
}

mipmap *mipmap_create(const uint32_t *pixels, uint32_t width, uint32_t height, size_t stride)
{
    assert(width > 0 && width <= MIPMAP_MAX_SIZE && height > 0 && height <= MIPMAP_MAX_SIZE);
    const raster image = {pixels, width, height, stride};
    mipmap layout = {.least_alpha = least_alpha_of(image)};
    const size_t texel_count = (size_t)lay_out(&layout, width, height);
    const size_t sizes[2] = {(size_t)half_of(width) * half_of(height),
                             (size_t)half_of(half_of(width)) * half_of(half_of(height))};
    uint32_t *scratch = memory_allocate(sizes[0] + sizes[1] + width, sizeof *scratch);
    mipmap *mipmap =
        scratch ? memory_allocate(1, sizeof layout + texel_count * sizeof(uint32_t)) : NULL;
    if (mipmap) {
        *mipmap = layout;
        fill_levels(mipmap, image, scratch, sizes);
    }
    free(scratch);
    return mipmap;
}
