// A cluster is hidden when everything already drawn in its rectangle is nearer than it can be.
// The tile's depths are in cache, and a row of blocks is contiguous, so reading them outright is
// cheaper than keeping a pyramid of them up to date.
#include "render/passes/stages.h"

static int32_t within(int32_t value, int32_t size)
{
    return value < 0 ? 0 : value > size ? size : value;
}

bool is_occluded(const frame *frame, const tile *tile, uint32_t entry)
{
    const rectangles *rectangles = &frame->list.entry_rectangles;
    const int32_t left = within(rectangles->left[entry] - tile->x, tile->width);
    const int32_t right = within(rectangles->right[entry] - tile->x, tile->width);
    const int32_t top = within(rectangles->top[entry] - tile->y, tile->height);
    const int32_t bottom = within(rectangles->bottom[entry] - tile->y, tile->height);
    const floats nearest = splat(frame->list.entries[entry].nearest);
    const int32_t begin = left / BLOCK_SIZE * BLOCK_PIXELS;
    const int32_t end = (right + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_PIXELS;

    for (int32_t y = top & -BLOCK_SIZE; y < bottom; y += BLOCK_SIZE) {
        const float *row = tile->depths + y * TILE_WIDTH;
        floats farthest = load_floats(row + begin);
        for (int32_t i = begin + LANES; i < end; i += LANES)
            farthest = minimum(farthest, load_floats(row + i));
        if (!all(less(nearest, farthest)))
            return false;
    }
    return true;
}
