// The visibility pass for translucent surfaces, which keeps a list of fragments at each pixel where
// the opaque pass keeps only the nearest fragment.
#pragma once

#include "render/passes/stages.h"

#define later_in_file KERNEL(later_in_file)
#define add_queued_fragments KERNEL(add_queued_fragments)
#define trim_stamp KERNEL(trim_stamp)
#define peel_layer KERNEL(peel_layer)
#define find_layers KERNEL(find_layers)

// Returns the lanes whose `depth` is nearer than the `floor`, or ties with the floor.
INLINE mask reaches_floor(floats depth, floats tolerance, floats floor)
{
    return less(-tolerance, depth - floor);
}

// Returns the lanes of `ties` where the first element comes later in the file than the second.
uint32_t later_in_file(const frame *frame, const tile *tile, uint32_t ties, const ints *firsts,
                       const ints *seconds);

// Returns those of the `lanes` where the first fragment hides the second. `lead` is how much
// greater the first's depth is.
INLINE mask is_in_front(const frame *frame, const tile *tile, mask lanes, floats lead,
                        floats tolerance, ints first_ids, ints second_ids)
{
    const mask is_clear = lanes & less(tolerance, lead);
    const uint32_t ties = mask_bits(lanes & negate(less(tolerance, absolute(lead))));
    if (__builtin_expect(!ties, 1))
        return is_clear;
    const ints ids[2] = {first_ids, second_ids};
    return is_clear | mask_from_bits(later_in_file(frame, tile, ties, &ids[0], &ids[1]));
}

static inline bool has_ceilings(const tile *tile)
{
    return tile->is_layering && tile->layers.has_ceilings;
}

// Whether earlier rounds have dealt with all of the draw list's entry. A fragment's tolerance is at
// most its cluster's range of depths, and a back face is pushed away by twice its tolerance.
static inline bool is_before_ceilings(const frame *frame, const tile *tile, uint32_t entry)
{
    const draw_entry *box = &frame->list.entries[entry];
    return has_ceilings(tile) &&
           box->farthest - 3 * (box->nearest - box->farthest) > tile->layers.nearest_ceiling;
}

// One fragment in each lane.
typedef struct fragments {
    floats depth, tolerance;
    ints id;
} fragments;

INLINE fragments load_fragments(const layer *layer, size_t index)
{
    return (fragments){load_floats(layer->depths + index), load_floats(layer->tolerances + index),
                       load_ints(layer->ids + index)};
}

INLINE void store_fragments(layer *layer, size_t index, fragments value)
{
    store_floats(layer->depths + index, value.depth);
    store_floats(layer->tolerances + index, value.tolerance);
    store_ints(layer->ids + index, value.id);
}

INLINE fragments choose_fragments(mask mask, fragments yes, fragments no)
{
    return (fragments){choose(mask, yes.depth, no.depth), choose(mask, yes.tolerance, no.tolerance),
                       choose(mask, yes.id, no.id)};
}

// Cuts a stamp's long lists down to KEPT_LAYERS. The tile's `ids` note the pixels that lost some.
void trim_stamp(const frame *frame, tile *tile, size_t index);

// Appends to the lists of the stamp at `index`, in one step for each length that they have.
INLINE void append_fragments(const frame *frame, tile *tile, size_t index, mask lanes,
                             fragments added)
{
    int32_t *counts = tile->layers.counts + index;
    const ints lengths = load_ints(counts);
    bool is_full = false;
    for (uint32_t remaining = mask_bits(lanes); remaining;) {
        const int32_t length = counts[__builtin_ctz(remaining)];
        const mask is_alike = lanes & equal(lengths, splat_int(length));
        layer *layer = &tile->layers.lists[length];
        store_where((int32_t *)layer->depths + index, is_alike, (ints)added.depth);
        store_where((int32_t *)layer->tolerances + index, is_alike, (ints)added.tolerance);
        store_where(layer->ids + index, is_alike, added.id);
        remaining &= ~mask_bits(is_alike);
        is_full |= length == MAX_LAYERS - 1;
    }
    store_ints(counts, choose(lanes, lengths + 1, lengths));
    if (__builtin_expect(is_full, 0))
        trim_stamp(frame, tile, index);
}

// Returns those of the `lanes` whose fragments lie behind these ceilings.
INLINE mask test_ceilings(const raster *raster, mask lanes, fragments tested, floats ceilings,
                          ints ceiling_ids)
{
    return is_in_front(raster->frame, raster->tile, lanes & less(ceiling_ids, splat_int(NO_ID)),
                       ceilings - tested.depth, tested.tolerance, ceiling_ids, tested.id);
}

// Returns those of a stamp's `lanes` whose fragments belong to this round.
INLINE mask test_range(const raster *raster, size_t index, mask lanes, fragments tested)
{
    const tile *tile = raster->tile;
    lanes &= reaches_floor(tested.depth, tested.tolerance, load_floats(tile->depths + index));
    return has_ceilings(tile)
               ? test_ceilings(raster, lanes, tested, load_floats(tile->layers.ceilings + index),
                               load_ints(tile->layers.ceiling_ids + index))
               : lanes;
}

// Adds the queued fragments that reach their floors, and empties the queue.
void add_queued_fragments(const raster *raster);

// One round: rasterises the translucent draws over the floors in the tile's `depths`, sorts the
// lists, and notes the stamps that have any fragment. Returns whether some pixel has fragments left
// for another round. Only such a pixel then has a ceiling.
bool find_layers(const frame *frame, tile *tile);

// A first round that keeps only the nearest fragment. It skips what is hidden, as the opaque pass
// does, and so is quicker where that fragment is all that shows.
bool peel_layer(const frame *frame, tile *tile);
