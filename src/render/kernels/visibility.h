// The depth test. Positive floats are in the same order as their bits, so depths are compared as
// integers. A tie goes to the lower id, which makes the result independent of the drawing order.
#pragma once

#include "render/kernels/stages.h"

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

// For one pixel, without a branch that would be mispredicted half the time.
INLINE void keep_if_nearer(tile *tile, int32_t index, int32_t depth, int32_t id)
{
    int32_t old_depth;
    memcpy(&old_depth, &tile->depths[index], sizeof old_depth);
    const int32_t old_id = tile->ids[index];
    const int32_t passes = -(int32_t)(old_depth + ((id - old_id) >> 31) < depth);
    const int32_t new_depth = depth > old_depth ? depth : old_depth;
    memcpy(&tile->depths[index], &new_depth, sizeof new_depth);
    tile->ids[index] = old_id ^ ((old_id ^ id) & passes);
}
