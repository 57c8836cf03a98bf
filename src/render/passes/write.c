// Copies a finished tile, block by block, into the picture's rows.
#include "os/memory.h"
#include "render/passes/stages.h"

enum { ROWS_AHEAD = 8, PIXELS_IN_CACHE_LINE = CACHE_LINE / sizeof(uint32_t) };

// A tile's rows lie far apart in the picture, so the processor does not foresee the next ones.
static void prefetch_later_row(const uint32_t *row, size_t stride, const tile *tile, int32_t y)
{
    if (y + ROWS_AHEAD < tile->height)
        for (int32_t x = 0; x < tile->width; x += PIXELS_IN_CACHE_LINE)
            __builtin_prefetch(row + ROWS_AHEAD * stride + x, 1, 2);
}

// Pixels and depths are both four bytes, and are moved alike.
static void copy_out(void *picture, size_t stride, const tile *tile, const void *blocks)
{
    static const uint32_t blocks_along[MAX_LANES] = {
        [4] = 4 * ROW_OFFSET, [8] = 8 * ROW_OFFSET, [12] = 12 * ROW_OFFSET};
    const int32_t width = tile->width, height = tile->height;
    for (int32_t y = 0; y < height; y++) {
        uint32_t *row = (uint32_t *)picture + (size_t)(tile->y + y) * stride + tile->x;
        const uint32_t *from = (const uint32_t *)blocks + PIXEL_INDEX(0, y);
        prefetch_later_row(row, stride, tile, y);
        int32_t x = 0;
        for (; x + LANES <= width; x += LANES)
            store_floats(row + x, join_quads(from + x * BLOCK_SIZE, blocks_along));
        for (; x < width; x++)
            memcpy(row + x, from + PIXEL_INDEX(x, 0), sizeof *row);
    }
}

static void fill(void *picture, size_t stride, const tile *tile, uint32_t value)
{
    const int32_t width = tile->width, height = tile->height;
    for (int32_t y = 0; y < height; y++) {
        uint32_t *row = (uint32_t *)picture + (size_t)(tile->y + y) * stride + tile->x;
        prefetch_later_row(row, stride, tile, y);
        int32_t x = 0;
        for (; x + LANES <= width; x += LANES)
            store_ints(row + x, splat_int((int32_t)value));
        for (; x < width; x++)
            memcpy(row + x, &value, sizeof *row);
    }
}

static void write_distances(const frame *frame, const tile *tile)
{
    const view *view = &frame->view;
    float distances[TILE_PIXELS];
    for (int32_t i = 0; i < TILE_PIXELS; i += LANES) {
        const floats depth = load_floats(tile->depths + i);
        const floats distance = view->is_orthographic
                                    ? depth * view->distance_scale + view->distance_offset
                                    : view->distance_scale / depth;
        store_floats(distances + i, choose(less(splat(NO_DEPTH), depth), distance, splat(0)));
    }
    copy_out(frame->distances, frame->distance_stride, tile, distances);
}

void write_tile(const frame *frame, const tile *tile)
{
    if (frame->pixels)
        copy_out(frame->pixels, frame->stride, tile, tile->colors);
    if (frame->depths)
        copy_out(frame->depths, frame->depth_stride, tile, tile->depths);
    if (frame->distances)
        write_distances(frame, tile);
}

void write_background(const frame *frame, const tile *tile)
{
    if (frame->pixels)
        fill(frame->pixels, frame->stride, tile, frame->look.background);
    if (frame->depths)
        fill(frame->depths, frame->depth_stride, tile, (uint32_t)((ints)splat(NO_DEPTH))[0]);
    if (frame->distances)
        fill(frame->distances, frame->distance_stride, tile, 0);
}
