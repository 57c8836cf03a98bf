// Lists of fragments, after Carpenter, "The A-buffer" (1984). Translucent triangles are rasterised
// once, in any order, and each pixel's list is then sorted. The lists' first fragments make up the
// first layer, their second fragments the second layer, and so on.
//
// A list has a fixed length. One that fills up keeps its nearest fragments, and the last of those
// becomes the pixel's floor, behind which nothing more is added. In the next round that fragment is
// the pixel's ceiling, and only what lies behind the ceiling is added.
#include "render/visibility/layers.h"

#include <float.h>

uint32_t later_in_file(const frame *frame, const tile *tile, uint32_t ties, const ints *firsts,
                       const ints *seconds)
{
    uint32_t later = 0;
    while (ties) {
        const uint32_t lane = next_lane(&ties);
        later |= (uint32_t)(file_order(frame, tile, (*firsts)[lane]) >
                            file_order(frame, tile, (*seconds)[lane]))
                 << lane;
    }
    return later;
}

// An insertion sort of one list in each lane. Clusters come roughly from near to far, so few
// fragments move far.
INLINE void sort_stamp(const frame *frame, tile *tile, size_t index)
{
    layer *lists = tile->layers.lists;
    const ints counts = load_ints(tile->layers.counts + index);
    for (int32_t next = 1; any(less(splat_int(next), counts)); next++) {
        mask is_moving = less(splat_int(next), counts);
        layer *at = &lists[next];
        fragments held = load_fragments(at, index);
        do {
            const fragments before = load_fragments(at - 1, index);
            is_moving = is_in_front(frame, tile, is_moving, held.depth - before.depth,
                                    minimum(held.tolerance, before.tolerance), held.id, before.id);
            store_fragments(at--, index, choose_fragments(is_moving, before, held));
            held = choose_fragments(is_moving, held, before);
        } while (any(is_moving) && at > lists);
        store_fragments(at, index, held);
    }
}

void trim_stamp(const frame *frame, tile *tile, size_t index)
{
    sort_stamp(frame, tile, index);
    int32_t *counts = tile->layers.counts + index;
    const mask is_cut = less(splat_int(KEPT_LAYERS), load_ints(counts));
    const fragments last = load_fragments(&tile->layers.lists[KEPT_LAYERS - 1], index);
    store_ints(counts, minimum(load_ints(counts), splat_int(KEPT_LAYERS)));
    store_floats(tile->depths + index,
                 choose(is_cut, last.depth, load_floats(tile->depths + index)));
    store_ints(tile->ids + index, choose(is_cut, last.id, load_ints(tile->ids + index)));
}

// Every fragment is written, and only counted if it reaches its floor. A branch would often be
// mispredicted.
void add_queued_fragments(const raster *raster)
{
    tile *tile = raster->tile;
    raster_scratch *scratch = &tile->scratch;
    const int32_t first_id = raster->first_id;
    for (uint32_t i = 0, count = scratch->fragment_count; i < count; i++) {
        const uint32_t place = (uint32_t)scratch->fragment_places[i], index = place >> CLUSTER_BITS;
        const float depth = scratch->fragment_depths[i],
                    tolerance = scratch->fragment_tolerances[i];
        const int32_t length = tile->layers.counts[index];
        const int32_t longer = length + (-tolerance < depth - tile->depths[index]);
        layer *layer = &tile->layers.lists[length];
        layer->depths[index] = depth;
        layer->tolerances[index] = tolerance;
        layer->ids[index] = first_id | (int32_t)(place % CLUSTER_MAX_ELEMENTS);
        tile->layers.counts[index] = longer;
        if (__builtin_expect(longer == MAX_LAYERS, 0))
            trim_stamp(raster->frame, tile, index & -(uint32_t)LANES);
    }
    scratch->fragment_count = 0;
}

// In the lanes that were ever cut, only the first KEPT_LAYERS are known to have none missing
// between them, and the last of those is the new ceiling.
static void set_ceilings(tile *tile, size_t index)
{
    layers *layers = &tile->layers;
    const mask is_cut = is_covered(tile, index);
    const fragments last = load_fragments(&layers->lists[KEPT_LAYERS - 1], index);
    store_ints(layers->counts + index,
               choose(is_cut, splat_int(KEPT_LAYERS), load_ints(layers->counts + index)));
    // A tie's winner may be a hair nearer than an earlier ceiling, which must not come again.
    const floats earlier =
        layers->has_ceilings ? load_floats(layers->ceilings + index) : splat(FLT_MAX);
    store_floats(layers->ceilings + index, minimum(last.depth, earlier));
    store_ints(layers->ceiling_ids + index, choose(is_cut, last.id, splat_int(NO_ID)));
}

bool find_layers(const frame *frame, tile *tile)
{
    layers *layers = &tile->layers;
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        store_ints(layers->counts + i, splat_int(0));
        store_ints(tile->ids + i, splat_int(NO_ID));
    }
    tile->is_layering = true;
    draw_clusters(frame, tile, tile->opaque_count, tile->draw_count);
    tile->is_layering = false;

    bool has_more = false;
    layers->stamp_count = 0;
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        if (!any(has_bits(load_ints(layers->counts + i), -1)))
            continue;
        layers->stamps[layers->stamp_count++] = (uint16_t)i;
        sort_stamp(frame, tile, i);
        has_more |= any(is_covered(tile, i));
    }
    for (size_t i = 0; has_more && i < TILE_PIXELS; i += LANES)
        set_ceilings(tile, i);
    return has_more;
}

bool peel_layer(const frame *frame, tile *tile)
{
    layers *layers = &tile->layers;
    for (size_t i = 0; i < TILE_PIXELS; i += LANES)
        store_ints(tile->ids + i, splat_int(NO_ID));
    tile->is_peeling = true;
    draw_clusters(frame, tile, tile->opaque_count, tile->draw_count);
    tile->is_peeling = false;

    layers->stamp_count = 0;
    for (size_t i = 0; i < TILE_PIXELS; i += LANES) {
        const mask is_hit = is_covered(tile, i);
        store_ints(layers->counts + i, choose(is_hit, splat_int(1), splat_int(0)));
        store_ints(layers->ceiling_ids + i, load_ints(tile->ids + i));
        if (!any(is_hit))
            continue;
        layers->stamps[layers->stamp_count++] = (uint16_t)i;
        store_floats(layers->ceilings + i, load_floats(tile->depths + i));
        store_floats(layers->lists->depths + i, load_floats(tile->depths + i));
        store_ints(layers->lists->ids + i, load_ints(tile->ids + i));
    }
    return layers->stamp_count > 0;
}
