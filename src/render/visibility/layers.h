// The visibility pass for translucent surfaces, which keeps a list of fragments at each pixel where
// the opaque pass keeps only the nearest fragment.
#pragma once

#include "render/passes/stages.h"

#define add_fragments KERNEL(add_fragments)
#define add_queued_fragments KERNEL(add_queued_fragments)
#define test_ceilings KERNEL(test_ceilings)
#define find_layers KERNEL(find_layers)

// Returns the lanes whose `depth` is nearer than the `floor`, or ties with the floor.
INLINE mask reaches_floor(floats depth, floats tolerance, floats floor)
{
    return less(-tolerance, depth - floor);
}

// Returns those of the `lanes` that lie behind their pixels' ceilings.
uint32_t test_ceilings(const raster *raster, uint32_t lanes, const ints *indices,
                       const floats *depths, const floats *tolerances, const ints *ids);

// Whether earlier rounds have dealt with all of the draw list's entry. A fragment's tolerance is at
// most its cluster's range of depths, and a back face is pushed away by twice its tolerance.
static inline bool is_before_ceilings(const frame *frame, const tile *tile, uint32_t entry)
{
    const draw_entry *box = &frame->list.entries[entry];
    return tile->is_layering && tile->layers.has_ceilings &&
           box->farthest - 3 * (box->nearest - box->farthest) > tile->layers.nearest_ceiling;
}

// Adds one triangle's fragments to the lists of the stamp at `index`, in the `lanes` given.
void add_fragments(const raster *raster, size_t index, uint32_t lanes, const floats *depths,
                   float tolerance, int32_t id);

// Adds the queued fragments that reach their floors, and empties the queue.
void add_queued_fragments(const raster *raster);

// One round: rasterises the translucent draws over the floors in the tile's `depths`, sorts the
// lists, and notes the stamps that have any fragment. Returns whether some pixel has fragments left
// for another round. Only such a pixel then has a ceiling.
bool find_layers(const frame *frame, tile *tile);
