#include "model/image.h"

#include "base/arena.h"
#include "base/error.h"
#include "math/srgb.h"

#include <assert.h>
#include <stdatomic.h>

bool image_allocate(image *image, uint32_t width, uint32_t height, tumble_error *error)
{
    assert(width > 0 && width <= IMAGE_MAX_SIZE && height > 0 && height <= IMAGE_MAX_SIZE);
    *image = (struct image){memory_allocate(height, width * sizeof(uint32_t)), width, height};
    return image->pixels || error_out_of_memory(error);
}

void image_free(image *image)
{
    free(image->pixels);
    *image = (struct image){0};
}

uint8_t image_least_alpha(const image *image)
{
    uint32_t least = UINT32_MAX;
    for (size_t i = 0, count = image_pixel_count(image); i < count; i++)
        least = MIN(least, image->pixels[i]);
    return (uint8_t)(least >> 24);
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

// The larger level's rows that one row of the smaller level covers.
typedef struct row_box {
    const uint32_t *rows[3];
    box_filter down;
    uint32_t width; // Of `rows`.
    bool is_even;   // The larger level's width and height both are, so each box is 2x2.
} row_box;

// Works on two channels at once, each with a byte of room above it.
static uint32_t average(uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    const uint32_t mask = 0x00ff00ff, rounding = 0x00020002;
    const uint32_t even = (a & mask) + (b & mask) + (c & mask) + (d & mask) + rounding;
    const uint32_t odd =
        (a >> 8 & mask) + (b >> 8 & mask) + (c >> 8 & mask) + (d >> 8 & mask) + rounding;
    return (even >> 2 & mask) | (odd >> 2 & mask) << 8;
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

// `blended` is scratch memory for one of the larger rows.
static void halve_stored(uint32_t *restrict to, const row_box *box, uint32_t *restrict blended)
{
    const uint32_t *upper = box->rows[0], *middle = box->rows[1], *lower = box->rows[2];
    const uint32_t larger_width = box->width, width = level_size(larger_width, 1);
    if (box->is_even) {
        for (size_t x = 0; x < width; x++)
            to[x] = average(upper[2 * x], upper[2 * x + 1], middle[2 * x], middle[2 * x + 1]);
        return;
    }
    for (size_t x = 0; x < larger_width; x++)
        blended[x] = weigh(box->down.weights, upper[x], middle[x], lower[x]);
    for (uint32_t x = 0; x < width; x++) {
        const box_filter across = box_filter_for(x, larger_width);
        to[x] = weigh(across.weights, blended[across.sources[0]], blended[across.sources[1]],
                      blended[across.sources[2]]);
    }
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

static uint32_t weigh_light(const srgb_tables *tables, const row_box *box, box_filter across)
{
    uint32_t sums[4] = {0};
    for (int k = 0; k < 9; k++) {
        const uint64_t light = decode(tables, box->rows[k / 3][across.sources[k % 3]]);
        const uint32_t weight = box->down.weights[k / 3] * across.weights[k % 3];
        for (int i = 0; i < 4; i++)
            sums[i] += (uint16_t)(light >> 16 * i) * weight;
    }
    for (int i = 0; i < 4; i++)
        sums[i] = (sums[i] + 0x8000) >> 16;
    return encode(tables, sums);
}

static void halve_linear(uint32_t *restrict to, const row_box *box, const srgb_tables *tables)
{
    const uint32_t width = level_size(box->width, 1);
    if (box->is_even)
        for (size_t x = 0; x < width; x++)
            to[x] = average_light(tables, box->rows[0] + 2 * x, box->rows[1] + 2 * x);
    else
        for (uint32_t x = 0; x < width; x++)
            to[x] = weigh_light(tables, box, box_filter_for(x, box->width));
}

// The levels between the image and the result are never whole. Each keeps its latest rows in a
// ring.
enum { RING_ROWS = 3, MAX_HALVINGS = 14 };

typedef struct reduction {
    const image *image, *reduced;
    uint32_t times;
    const srgb_tables *tables;
    atomic_bool *is_out_of_memory;
    // The result is made in runs of rows. Each run has its own copy of what follows.
    uint32_t *rings[MAX_HALVINGS], *blended;
    uint32_t made_rows[MAX_HALVINGS];
} reduction;

// Makes row `y` of `level` from the level before. Each level's rows are asked for in order.
// NOLINTNEXTLINE(misc-no-recursion): it is at most MAX_HALVINGS deep.
static void make_row(uint32_t *to, reduction *reduction, uint32_t level, uint32_t y)
{
    const image *image = reduction->image;
    const uint32_t larger = level - 1, width = level_size(image->width, larger),
                   height = level_size(image->height, larger);
    row_box box = {
        .down = box_filter_for(y, height), .width = width, .is_even = (width | height) % 2 == 0};
    for (int i = 0; i < 3; i++) {
        const uint32_t row = box.down.sources[i];
        uint32_t *pixels = larger == 0
                               ? image->pixels + (size_t)row * width
                               : reduction->rings[larger] + (size_t)(row % RING_ROWS) * width;
        assert(pixels);
        if (larger > 0 && row == reduction->made_rows[larger])
            make_row(pixels, reduction, larger, reduction->made_rows[larger]++);
        box.rows[i] = pixels;
    }
    if (reduction->tables)
        halve_linear(to, &box, reduction->tables);
    else
        halve_stored(to, &box, reduction->blended);
}

static void reduce_rows(void *context, job_range rows)
{
    reduction reduction = *(const struct reduction *)context;
    const image *image = reduction.image, *reduced = reduction.reduced;
    const uint32_t times = reduction.times;
    // The rings' widths add up to less than the image's, but for the levels that are one wide.
    SCOPED_FREE uint32_t *scratch = reduction.blended =
        memory_allocate(image->width + times, (1 + RING_ROWS) * sizeof *scratch);
    if (!scratch) {
        *reduction.is_out_of_memory = true;
        return;
    }
    uint32_t *ring = scratch + image->width;
    for (uint32_t level = 1; level < times; level++) {
        reduction.rings[level] = ring;
        reduction.made_rows[level] = (uint32_t)rows.begin << (times - level);
        ring += (size_t)RING_ROWS * level_size(image->width, level);
    }
    for (size_t y = rows.begin; y < rows.end; y++)
        make_row(reduced->pixels + y * reduced->width, &reduction, times, (uint32_t)y);
}

bool image_reduce(image *reduced, const image *image, uint32_t times, const srgb_tables *tables,
                  pool *pool)
{
    enum { ROWS_PER_JOB = 16 };
    assert(times >= 1 && times <= MAX_HALVINGS && reduced != image);
    if (!image_allocate(reduced, level_size(image->width, times), level_size(image->height, times),
                        NULL))
        return false;
    atomic_bool is_out_of_memory = false;
    pool_run_ranges(
        pool, reduced->height, pool ? ROWS_PER_JOB : reduced->height, reduce_rows,
        &(reduction){image, reduced, times, tables, .is_out_of_memory = &is_out_of_memory});
    if (is_out_of_memory)
        image_free(reduced);
    return reduced->pixels;
}
