// Gives each pixel its base colour: its material's, its vertices' or its texture's.
#include "render/shading/lookups.h"
#include "render/shading/stamp.h"

INLINE void paint_lanes(lookup_queue *queue, const frame *frame, stamp *stamp, int32_t key,
                        mask lanes)
{
    const draw_material *material = material_of_key(frame, key);
    if (!frame->has_vertex_colors)
        stamp->color = choose(lanes, splat_int((int32_t)material->base_color), stamp->color);
    if (key & KEY_IS_TEXTURED && material->color_map.mipmap)
        request_lookup(queue, &material->color_map, &stamp->uv, lanes,
                       material->is_tinted ? LOOKUP_PRODUCT : 0, &stamp->color);
}

static void paint_textures(batch *batch)
{
    const frame *frame = batch->frame;
    lookup_queue queue;
    queue.count = 0;
    for (stamp *stamp = batch->stamps, *end = stamp + batch->count; stamp < end; stamp++) {
        // There is seldom more than one material in a stamp.
        for (uint32_t remaining = ALL_LANES; remaining;) {
            mask lanes;
            const int32_t key = next_value(&stamp->keys, &remaining, &lanes);
            paint_lanes(&queue, frame, stamp, key, lanes);
        }
    }
    make_lookups(&queue);
}

void paint_stamps(batch *batch)
{
    const frame *frame = batch->frame;
    if (is_varying_used(frame, VARYING_UV))
        paint_textures(batch);
    else if (!frame->has_vertex_colors)
        for (stamp *stamp = batch->stamps, *end = stamp + batch->count; stamp < end; stamp++)
            stamp->color = base_colors(frame, stamp->keys);
}
