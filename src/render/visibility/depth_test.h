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

// Each tests the queued fragments and empties the queue. A triangle's fragments also have
// `fragment_tolerances`. A stroke's need none, since strokes are raised clear of faces.
void test_queued_fragments(const raster *raster);
void test_queued_strokes(const raster *raster);

// A texture's holes must be known before depth is written, so they are tested while rasterising.
// That comes after the depth test, which spares the lookups for hidden pixels.

#define queue_cutout KERNEL(queue_cutout)
#define test_queued_cutouts KERNEL(test_queued_cutouts)
#define solid_fragments KERNEL(solid_fragments)

static inline bool element_has_holes(const raster *raster, uint32_t number)
{
    const draw_material *material = frame_material(raster->frame, &raster->draw, number);
    return material->has_holes && (raster->draw.elements[number] & ELEMENT_HAS_TEXCOORDS ||
                                   material->source->has_vertex_holes);
}

// Queues the lanes of a stamp that have passed the other tests, to have their holes looked up.
void queue_cutout(const raster *raster, size_t index, mask passes, floats depth, floats tolerance,
                  int32_t id);

// Draws the queued stamps' pixels that are not holes, and empties the queue.
void test_queued_cutouts(const raster *raster);

// Returns a mask without the `lanes` whose fragments fall in holes. The fragments may be of any of
// the cluster's elements.
uint32_t solid_fragments(const raster *raster, uint32_t lanes, ints places);
