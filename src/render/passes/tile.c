// One tile, from start to finish.
#include "os/memory.h"
#include "render/cap.h"
#include "render/maps.h"
#include "render/passes/stages.h"

// Copies a finished tile, block by block, into the picture's rows.

enum { ROWS_AHEAD = 8, PIXELS_IN_CACHE_LINE = CACHE_LINE / sizeof(uint32_t) };

// A larger picture would only push the model and its textures out of the caches.
enum { CACHED_PIXELS = 1 << 19 };

// Streaming stores go past the caches, and do not first read the lines that they fill. They pay
// only for whole lines.
static bool can_stream(const frame *frame, const uint32_t *first, size_t stride)
{
    return frame->width * frame->height > CACHED_PIXELS && (uintptr_t)first % CACHE_LINE == 0 &&
           stride * sizeof *first % CACHE_LINE == 0;
}

// Pixels and depths are both four bytes, and are moved alike. `blocks` is NULL to fill with
// `value`.
INLINE void write_rows(uint32_t *first, size_t stride, const tile *tile, const uint32_t *blocks,
                       uint32_t value, bool streams)
{
    static const uint32_t blocks_along[MAX_LANES] = {
        [4] = 4 * ROW_OFFSET, [8] = 8 * ROW_OFFSET, [12] = 12 * ROW_OFFSET};
    const int32_t width = tile->width, height = tile->height;
    for (int32_t y = 0; y < height; y++) {
        uint32_t *row = first + (size_t)y * stride;
        const uint32_t *from = blocks ? blocks + PIXEL_INDEX(0, y) : NULL;
        // A tile's rows lie far apart in the picture, so the processor does not foresee the next
        // ones.
        for (int32_t x = 0; !streams && y + ROWS_AHEAD < height && x < width;
             x += PIXELS_IN_CACHE_LINE)
            __builtin_prefetch(row + ROWS_AHEAD * stride + x, 1, 2);
        int32_t x = 0;
#pragma GCC unroll 4
        for (; x + LANES <= width; x += LANES) {
            const floats pixels = blocks ? join_quads(from + x * BLOCK_SIZE, blocks_along)
                                         : (floats)splat_int((int32_t)value);
            if (streams)
                stream_floats(row + x, pixels);
            else
                store_floats(row + x, pixels);
        }
        for (; x < width; x++)
            memcpy(row + x, blocks ? from + PIXEL_INDEX(x, 0) : &value, sizeof *row);
    }
}

// `picture` starts at the row `top`.
INLINE void write_rectangle(const frame *frame, void *picture, size_t stride, int32_t top,
                            const tile *tile, const uint32_t *blocks, uint32_t value)
{
    uint32_t *first = (uint32_t *)picture + (size_t)(tile->y - top) * stride + tile->x;
    if (can_stream(frame, first, stride)) {
        write_rows(first, stride, tile, blocks, value, true);
        finish_streaming();
    } else {
        write_rows(first, stride, tile, blocks, value, false);
    }
}

__attribute__((nonnull)) static void copy_out(const frame *frame, void *picture, size_t stride,
                                              int32_t top, const tile *tile, const void *blocks)
{
    write_rectangle(frame, picture, stride, top, tile, blocks, 0);
}

static void fill(const frame *frame, void *picture, size_t stride, int32_t top, const tile *tile,
                 uint32_t value)
{
    write_rectangle(frame, picture, stride, top, tile, NULL, value);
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
    copy_out(frame, frame->distances, frame->distance_stride, 0, tile, distances);
}

static void write_tile(const frame *frame, const tile *tile)
{
    if (frame->pixels)
        copy_out(frame, frame->pixels, frame->stride, frame->pixel_rows.begin, tile, tile->colors);
    if (frame->depths)
        copy_out(frame, frame->depths, frame->depth_stride, frame->depth_rows.begin, tile,
                 tile->depths);
    if (frame->distances)
        write_distances(frame, tile);
}

void write_background(const frame *frame, const tile *tile)
{
    if (frame->pixels)
        fill(frame, frame->pixels, frame->stride, frame->pixel_rows.begin, tile,
             frame->look.background);
    if (frame->depths)
        fill(frame, frame->depths, frame->depth_stride, frame->depth_rows.begin, tile,
             (uint32_t)((ints)splat(NO_DEPTH))[0]);
    if (frame->distances)
        fill(frame, frame->distances, frame->distance_stride, 0, tile, 0);
}

// One tile, from start to finish. A tile has one owner, so nothing here takes a lock.

static void clear_visibility(tile *tile)
{
    for (int32_t i = 0; i < TILE_PIXELS; i += LANES) {
        store_floats(tile->depths + i, splat(NO_DEPTH));
        store_ints(tile->ids + i, splat_int(NO_ID));
    }
}

static void resolve_colors(const frame *frame, tile *tile, bool has_cap)
{
    shade_pixels(frame, tile, frame->look.background, tile->colors);
    if (has_cap)
        cap_shade(frame->cap, tile);
    if (tile->opaque_count < tile->draw_count)
        blend_translucent_layers(frame, tile);
}

// The maps show the nearest surface even if it is translucent, but colours start from the opaque
// ones. So those wait in the arrays that peeling will use.
static void resolve_maps(const frame *frame, tile *tile)
{
    layers *spare = &tile->layers;
    const bool has_translucent = tile->opaque_count < tile->draw_count;
    if (has_translucent) {
        memcpy(spare->opaque_depths, tile->depths, sizeof spare->opaque_depths);
        memcpy(spare->ceiling_ids, tile->ids, sizeof spare->ceiling_ids);
        draw_clusters(frame, tile, tile->opaque_count, tile->draw_count);
    }
    maps_resolve(frame, tile);
    if (has_translucent) {
        memcpy(tile->depths, spare->opaque_depths, sizeof spare->opaque_depths);
        memcpy(tile->ids, spare->ceiling_ids, sizeof spare->ceiling_ids);
    }
}

static void draw_tile(const frame *frame, tile *tile)
{
    bin_clusters(frame, tile);
    const bool has_cap = cap_touches(frame->cap, tile);
    if (tile->draw_count == 0 && !has_cap) {
        write_background(frame, tile);
        if (frame_has_maps(frame))
            maps_clear(frame, tile);
        return;
    }
    clear_visibility(tile);
    if (has_cap)
        cap_rasterize(frame->cap, tile);
    draw_clusters(frame, tile, 0, tile->opaque_count);
    if (frame_has_maps(frame))
        resolve_maps(frame, tile);
    if (frame->pixels)
        resolve_colors(frame, tile, has_cap);
    else if (!frame->skips_translucent) // The nearest surface has the depth, whatever it is.
        draw_clusters(frame, tile, tile->opaque_count, tile->draw_count);
    write_tile(frame, tile);
}

const kernels KERNEL(kernels) = {
    .cull = cull_clusters, .draw = draw_tile, .eye_dome = light_eye_dome, .refine = refine_row};
