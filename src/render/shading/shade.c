// Colours each visible pixel once, while the tile is still in cache.
#include "render/shading/stamp.h"

enum { BATCH_SIZE = 128 / LANES };

static void shade_batch(const frame *frame, stamp *stamps, uint32_t count, uint32_t background,
                        uint32_t *colors)
{
    interpolate_stamps(frame, stamps, count);
    paint_stamps(frame, stamps, count);
    light_stamps(frame, stamps, count, background, colors);
}

void shade_pixels(const frame *frame, const tile *tile, uint32_t background, uint32_t *colors)
{
    const int32_t row_size = (tile->width + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_PIXELS;
    stamp stamps[BATCH_SIZE];
    uint32_t count = 0;
    ints last_ids = splat_int(NO_ID);
    for (int32_t block_y = 0; block_y < tile->height; block_y += BLOCK_SIZE) {
        for (int32_t along = 0; along < row_size; along += LANES) {
            const int32_t index = block_y * TILE_WIDTH + along;
            const ints ids = load_ints(tile->ids + index);
            const mask is_covered = less(ids, splat_int(NO_ID));
            if (!any(is_covered)) {
                store_ints(colors + index, splat_int((int32_t)background));
                continue;
            }
            stamp *stamp = &stamps[count];
            stamp->index = index;
            stamp->x = tile->x + PIXEL_X(index);
            stamp->y = tile->y + PIXEL_Y(index);
            stamp->is_covered = is_covered;
            if (count > 0 && !any(is_covered & negate(equal(ids, last_ids)))) {
                stamp->seen = stamp[-1].seen;
            } else {
                // Empty lanes borrow a neighbour's triangle, so that every load is of something.
                const int32_t spare = tile->ids[index + __builtin_ctz(mask_bits(is_covered))];
                last_ids = choose(is_covered, ids, splat_int(spare));
                identify(&stamp->own, frame->model, last_ids);
                stamp->seen = &stamp->own;
            }
            if (++count == BATCH_SIZE) {
                shade_batch(frame, stamps, count, background, colors);
                count = 0;
            }
        }
    }
    shade_batch(frame, stamps, count, background, colors);
}
