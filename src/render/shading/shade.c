// The colour pass. It shades each visible pixel once, while the tile is still in cache.
#include "render/shading/stamp.h"
#include "render/shading/visible.h"

static void shade_list(batch *batch, const stamp_list *list, uint32_t background, uint32_t *colors)
{
    for (uint32_t first = 0; first < list->count; first += BATCH_SIZE) {
        batch->indices = list->indices + first;
        batch->ids = list->ids + first * (batch->is_uniform ? 1 : LANES);
        batch->count = list->count - first < BATCH_SIZE ? list->count - first : BATCH_SIZE;
        interpolate_stamps(batch);
        if (look_is_physical(&batch->frame->look))
            light_in_studio(batch);
        else if (batch->frame->look.channel)
            paint_channel(batch);
        else
            paint_stamps(batch);
        light_stamps(batch, background, colors);
    }
}

void shade_pixels(const frame *frame, tile *tile, uint32_t background, uint32_t *colors)
{
    find_visible(frame, tile, background, colors);
    batch batch;
    batch.frame = frame;
    batch.tile = tile;
    batch.is_uniform = true;
    shade_list(&batch, &tile->shading.uniform, background, colors);
    batch.is_uniform = false;
    shade_list(&batch, &tile->shading.mixed, background, colors);
}
