#include "model/halve.h"

#include "math/srgb.h"

// Works on two channels at once, each with a byte of room above it.
static uint32_t average(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    const uint32_t mask = 0x00ff00ff, rounding = 0x00020002;
    const uint32_t even = (a & mask) + (b & mask) + (c & mask) + (d & mask) + rounding;
    const uint32_t odd =
        (a >> 8 & mask) + (b >> 8 & mask) + (c >> 8 & mask) + (d >> 8 & mask) + rounding;
    return (even >> 2 & mask) | (odd >> 2 & mask) << 8;
}

static void halve_even(uint32_t *restrict to, pixel_rows from)
{
    for (size_t y = 0; y < from.height / 2; y++, to += from.width / 2) {
        const uint32_t *upper = from.pixels + 2 * y * from.stride, *lower = upper + from.stride;
        for (size_t x = 0; x < from.width / 2; x++)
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

static void halve_odd(uint32_t *restrict to, pixel_rows from, uint32_t *restrict blended)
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

void halve_stored(uint32_t *restrict to, pixel_rows from, uint32_t *restrict scratch)
{
    if (from.width % 2 || from.height % 2)
        halve_odd(to, from, scratch);
    else
        halve_even(to, from);
}

void srgb_tables_fill(srgb_tables *tables)
{
    const float most = LINEAR_STEPS - 1;
    for (int32_t stored = 0, linear = 0; stored < 256; stored++) {
        tables->to_linear[stored] = (uint16_t)lrintf(most * srgb_to_linear((float)stored / 255));
        const int32_t last = (int32_t)(most * srgb_to_linear(((float)stored + 0.5f) / 255));
        while (linear <= last)
            tables->to_stored[linear++] = (uint8_t)stored;
    }
}

// Four channels of 16 bits, with room to add up four pixels. Alpha is linear as it is.
static uint64_t decode(const srgb_tables *tables, uint32_t pixel)
{
    const uint16_t *linear = tables->to_linear;
    return (uint64_t)(pixel >> 24) << 48 | (uint64_t)linear[pixel >> 16 & 255] << 32 |
           (uint64_t)linear[pixel >> 8 & 255] << 16 | linear[pixel & 255];
}

// From blue, green, red and alpha.
static uint32_t encode(const srgb_tables *tables, const uint32_t linear[4])
{
    const uint8_t *stored = tables->to_stored;
    return linear[3] << 24 | (uint32_t)stored[linear[2]] << 16 | (uint32_t)stored[linear[1]] << 8 |
           stored[linear[0]];
}

static uint32_t average_light(const srgb_tables *tables, const uint32_t *upper,
                              const uint32_t *lower)
{
    const uint64_t sums = decode(tables, upper[0]) + decode(tables, upper[1]) +
                          decode(tables, lower[0]) + decode(tables, lower[1]) + 0x0002000200020002;
    uint32_t means[4];
    for (int i = 0; i < 4; i++)
        means[i] = (uint16_t)(sums >> 16 * i) / 4u;
    return encode(tables, means);
}

static uint32_t weigh_light(const srgb_tables *tables, pixel_rows from, box_filter across,
                            box_filter down)
{
    uint32_t sums[4] = {0};
    for (int k = 0; k < 9; k++) {
        const uint64_t light =
            decode(tables, from.pixels[down.sources[k / 3] * from.stride + across.sources[k % 3]]);
        for (int i = 0; i < 4; i++)
            sums[i] += (uint16_t)(light >> 16 * i) * down.weights[k / 3] * across.weights[k % 3];
    }
    for (int i = 0; i < 4; i++)
        sums[i] = (sums[i] + 0x8000) >> 16;
    return encode(tables, sums);
}

void halve_linear(uint32_t *restrict to, pixel_rows from, const srgb_tables *tables)
{
    const uint32_t width = half_of(from.width);
    for (uint32_t y = 0; y < half_of(from.height); y++, to += width) {
        if (from.width % 2 || from.height % 2) {
            const box_filter down = box_filter_for(y, from.height);
            for (uint32_t x = 0; x < width; x++)
                to[x] = weigh_light(tables, from, box_filter_for(x, from.width), down);
        } else {
            const uint32_t *upper = from.pixels + (size_t)2 * y * from.stride;
            for (size_t x = 0; x < width; x++)
                to[x] = average_light(tables, upper + 2 * x, upper + from.stride + 2 * x);
        }
    }
}
