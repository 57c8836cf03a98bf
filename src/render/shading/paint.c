// Gives each pixel its base colour: its material's, its vertices' or its texture's.
#include "render/shading/color.h"
#include "render/shading/sample.h"
#include "render/shading/stamp.h"

#include <stdatomic.h>

// A texture lookup whose addresses are known. Lookups are queued and then made together, so that
// their cache misses overlap.
typedef struct request {
    lookup lookup;
    mask lanes;
    ints *result;
    bool is_product; // With what `result` holds.
} request;

typedef struct queue {
    request requests[BATCH_SIZE];
    uint32_t count;
} queue;

void count_demand(const sampler *sampler, const ints *lods, uint32_t lanes)
{
    const ints levels = maximum((*lods >> LOD_BITS) + sampler->missing_levels, splat_int(0));
    for (uint32_t remaining = lanes; remaining;) {
        mask same;
        const int32_t level = next_value(&levels, &remaining, &same);
        atomic_fetch_add_explicit(&sampler->demand[level],
                                  (uint32_t)__builtin_popcount(mask_bits(same) & lanes),
                                  memory_order_relaxed);
    }
}

// a x b / 255, rounded.
INLINE shorts multiply_bytes(shorts a, shorts b)
{
    const words product = (words)a * (words)b + 128;
    return (shorts)((product + (product >> 8)) >> 8);
}

static void make_lookups(queue *queue)
{
    for (const request *request = queue->requests, *end = request + queue->count; request < end;
         request++) {
        channels color = sample(&request->lookup);
        if (request->is_product) {
            const channels beneath = split_channels(*request->result);
            color = (channels){multiply_bytes(color.red_blue, beneath.red_blue),
                               multiply_bytes(color.alpha_green, beneath.alpha_green)};
        }
        *request->result = choose(request->lanes, join_channels(color), *request->result);
    }
    queue->count = 0;
}

INLINE lookup *add_request(queue *queue, mask lanes, ints *result, bool is_product)
{
    if (queue->count == BATCH_SIZE)
        make_lookups(queue);
    request *request = &queue->requests[queue->count++];
    request->lanes = lanes;
    request->result = result;
    request->is_product = is_product;
    return &request->lookup;
}

static void paint_textures(batch *batch)
{
    const frame *frame = batch->frame;
    queue queue;
    queue.count = 0;
    for (stamp *stamp = batch->stamps, *end = stamp + batch->count; stamp < end; stamp++) {
        stamp->bump = splat_int(0);
        for (uint32_t remaining = ALL_LANES; remaining;) {
            mask lanes;
            const int32_t key = next_value(&stamp->keys, &remaining, &lanes);
            const draw_material *material = material_of_key(frame, key);
            if (!(key & KEY_IS_TEXTURED))
                continue;
            if (material->color_map.mipmap)
                plan_trilinear(add_request(&queue, lanes, &stamp->color, material->is_tinted),
                               &material->color_map, &stamp->uv, lanes);
            // One mip level will do: a step in the bumps' sharpness does not show.
            if (material->normal_map.mipmap)
                plan_bilinear(add_request(&queue, lanes, &stamp->bump, false),
                              &material->normal_map, &stamp->uv, lanes);
        }
    }
    make_lookups(&queue);
}

void paint_stamps(batch *batch)
{
    const frame *frame = batch->frame;
    if (!is_varying_used(frame, VARYING_COLOR))
        for (stamp *stamp = batch->stamps, *end = stamp + batch->count; stamp < end; stamp++)
            stamp->color = base_colors(frame, stamp->keys);
    if (is_varying_used(frame, VARYING_UV))
        paint_textures(batch);
}
