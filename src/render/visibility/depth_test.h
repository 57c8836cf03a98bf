// The depth test. Positive floats are in the same order as their bits, so depths are compared as
// integers. A tie goes to the lower id, which makes the result independent of the drawing order.
#pragma once

#include "render/passes/stages.h"

INLINE mask are_nearer(const tile *tile, int32_t index, ints depth, int32_t id)
{
    const ints wins_tie = (id - load_ints(tile->ids + index)) >> 31;
    return less(load_ints(tile->depths + index) + wins_tie, depth);
}

INLINE void keep_where(tile *tile, int32_t index, mask passes, ints depth, int32_t id)
{
    store_ints(tile->depths + index, choose(passes, depth, load_ints(tile->depths + index)));
    store_ints(tile->ids + index, choose(passes, splat_int(id), load_ints(tile->ids + index)));
}

// Pixels that are found one a lane lie scattered, and two may be the same. They are queued, and
// then tested one at a time. `numbers` are their elements' within the cluster.
INLINE void queue_fragments(workbench *bench, uint32_t lanes, ints x, ints y, ints depth,
                            ints numbers)
{
    const uint32_t count = bench->fragment_count;
    store_selected(bench->fragment_depths + count, depth, lanes);
    bench->fragment_count =
        count + store_selected(bench->fragment_places + count,
                               PIXEL_INDEX(x, y) << CLUSTER_BITS | numbers, lanes);
}

// Without a branch, which would be mispredicted half the time.
static inline void test_queued_fragments(tile *tile, uint32_t cluster_number)
{
    workbench *bench = &tile->bench;
    for (uint32_t i = 0, count = bench->fragment_count; i < count; i++) {
        const uint32_t place = (uint32_t)bench->fragment_places[i], index = place >> CLUSTER_BITS;
        const int32_t id = (int32_t)(cluster_number << CLUSTER_BITS | place % CLUSTER_MAX_ELEMENTS);
        const int32_t depth = bench->fragment_depths[i], old_id = tile->ids[index];
        int32_t old_depth;
        memcpy(&old_depth, &tile->depths[index], sizeof old_depth);
        const int32_t passes = -(int32_t)(old_depth + ((id - old_id) >> 31) < depth);
        const int32_t new_depth = depth > old_depth ? depth : old_depth;
        memcpy(&tile->depths[index], &new_depth, sizeof new_depth);
        tile->ids[index] = old_id ^ ((old_id ^ id) & passes);
    }
    bench->fragment_count = 0;
}
