// The depth test. Two faces in one plane, such as a wall and a decal, never get quite the same
// depths. So depths within a tolerance of each other are a tie, and the later face in the file
// wins.
#pragma once

#include "render/passes/stages.h"

#include <math.h>

#define settle_ties KERNEL(settle_ties)
#define test_queued_fragments KERNEL(test_queued_fragments)
#define test_queued_strokes KERNEL(test_queued_strokes)

// Returns the lanes of `ties` where `id` wins over what the stamp at `index` holds.
uint32_t settle_ties(const raster *raster, size_t index, uint32_t ties, const float *depths,
                     int32_t id);

// Returns the lanes of a stamp that are `inside` a triangle and pass the depth test.
INLINE mask test_depths(const raster *raster, size_t index, mask inside, floats depth,
                        floats tolerance, int32_t id)
{
    const tile *tile = raster->tile;
    const floats lead = choose(inside, depth - load_floats(tile->depths + index), splat(-INFINITY));
    mask passes = less(tolerance, lead);
    const mask is_clear = less(tolerance, absolute(lead));
    if (__builtin_expect(!all(is_clear), 0)) {
        float depths[LANES];
        store_floats(depths, depth);
        // A row that is walked again meets the triangle's own pixels.
        const mask is_own = equal(load_ints(tile->ids + index), splat_int(id));
        passes |= mask_from_bits(
            settle_ties(raster, index, mask_bits(inside & negate(is_clear | is_own)), depths, id));
    }
    return passes;
}

INLINE void keep_where(tile *tile, size_t index, mask passes, floats depth, int32_t id)
{
    // The depths are stored whole, since a load that follows a masked store has to wait for it.
    floats kept = choose(passes, depth, load_floats(tile->depths + index));
    keep_in_register(kept);
    store_floats(tile->depths + index, kept);
    store_where(tile->ids + index, passes, splat_int(id));
}

// The first pixel centre at or after `position`, within 0 to `size`.
INLINE floats next_center(floats position, floats size)
{
    return -round_down(-minimum(maximum(position, splat(0)), size));
}

// Raises a line or a point clear of any face that it lies on.
INLINE floats lift(const frame *frame, floats depth)
{
    return depth + frame->line_lift * depth_scale(&frame->view, depth);
}

// The depth test for one pixel, without a branch, which would be mispredicted half the time.
// Strokes come in an order that depends on the width of a vector, so with `may_tie` equal depths go
// to the lower id.
INLINE void keep_nearer(tile *tile, uint32_t index, float depth, int32_t id, bool may_tie)
{
    const float old_depth = tile->depths[index];
    const int32_t old_id = tile->ids[index];
    const bool wins = (depth > old_depth) | (may_tie & (depth >= old_depth) & (id < old_id));
    tile->ids[index] = old_id ^ ((old_id ^ id) & -(int32_t)wins);
    tile->depths[index] = larger(depth, old_depth);
}

// Pixels that are found one a lane lie scattered, and two may be the same pixel. So they are queued
// as fragments, and later tested one at a time. `numbers` are their elements' numbers within the
// cluster. The queue's count is passed in and returned, to keep it in a register.
INLINE uint32_t queue_fragments(raster_scratch *scratch, uint32_t count, uint32_t lanes, ints x,
                                ints y, floats depth, ints numbers)
{
    store_selected(scratch->fragment_depths + count, (ints)depth, lanes);
    return count + store_selected(scratch->fragment_places + count,
                                  PIXEL_INDEX(x, y) << CLUSTER_BITS | numbers, lanes);
}

// Moves the `lanes` of the vector of fragments at `from` down to `to`, and returns their end. A
// whole vector is stored, but it ends no later than the vector that was read.
INLINE uint32_t keep_fragments(raster_scratch *scratch, uint32_t to, uint32_t from, mask lanes)
{
    const uint32_t bits = mask_bits(lanes);
    store_selected(scratch->fragment_depths + to, load_ints(scratch->fragment_depths + from), bits);
    store_selected(scratch->fragment_tolerances + to,
                   load_ints(scratch->fragment_tolerances + from), bits);
    return to + store_selected(scratch->fragment_places + to,
                               load_ints(scratch->fragment_places + from), bits);
}

// Each tests the queued fragments and empties the queue. A triangle's fragments also have
// `fragment_tolerances`. A stroke's need none, since strokes are raised clear of faces.
void test_queued_fragments(const raster *raster);
void test_queued_strokes(const raster *raster);

// A texture's holes must be known before depth is written, so they are tested while rasterising.
// That comes after the depth test, which spares the lookups for hidden pixels.

#define queue_cutout KERNEL(queue_cutout)
#define test_queued_cutouts KERNEL(test_queued_cutouts)
#define drop_holes KERNEL(drop_holes)

static inline bool shows_holes(const draw_material *material, bool has_texcoords)
{
    return material->has_holes && (has_texcoords || material->source->has_vertex_holes);
}

// Queues the lanes of a stamp that have passed the other tests, to have their holes looked up. The
// queue takes only one triangle's stamps, so none of them can cover another.
void queue_cutout(const raster *raster, size_t index, mask passes, floats depth, floats tolerance,
                  int32_t id);

// Draws the queued stamps' pixels that are not holes, and empties the queue.
void test_queued_cutouts(const raster *raster);

// Takes the fragments that fall in holes out of the queue of fragments, which is not empty.
void drop_holes(const raster *raster);
