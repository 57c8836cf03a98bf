// Finds the pixels of triangles and puts them in the visibility buffer. Tiny triangles stay one a
// lane; the others are walked a block at a time.
#include "render/visibility/cutout.h"
#include "render/visibility/depth_test.h"
#include "render/visibility/walk.h"

// A bit for each pixel of a block-sized box, set where the triangle covers it. Only `size` rows
// and columns are tried. They are taken last to first, each pushing its bit in from below.
INLINE ints cover_tiny(const setups *setups, int32_t size)
{
    const edges *edges = setups->edges;
    ints rows[3];
#pragma GCC unroll 3
    for (int32_t k = 0; k < 3; k++)
        rows[k] =
            wrapping_sum(edges[k].at_corner, (edges[k].step_x + edges[k].step_y) * (size - 1));
    uints outside = {0};
#pragma GCC unroll 1
    for (int32_t j = 0; j < size; j++) {
        ints a = rows[0], b = rows[1], c = rows[2];
        outside <<= BLOCK_SIZE - size;
#pragma GCC unroll 4
        for (int32_t i = 0; i < size; i++) {
            outside = outside + outside + ((uints)(a | b | c) >> 31);
            a -= edges[0].step_x;
            b -= edges[1].step_x;
            c -= edges[2].step_x;
        }
#pragma GCC unroll 3
        for (int32_t k = 0; k < 3; k++)
            rows[k] -= edges[k].step_y;
    }
    const ints columns = (1 << minimum(setups->width, splat_int(size))) - 1;
    const ints rows_in_box = (1 << minimum(setups->height, splat_int(size)) * BLOCK_SIZE) - 1;
    const ints two_rows = columns | columns << BLOCK_SIZE;
    return ~(ints)outside & (two_rows | two_rows << 2 * BLOCK_SIZE) & rows_in_box;
}

// Finds the pixels of the tiny triangles, which are then no longer left to be drawn.
OUTLINE void cover_all_tiny(ints *covered, setups *at, const setups *end)
{
    for (; at < end; at++, covered++) {
        const ints longer_side = maximum(at->width, at->height);
        const mask is_tiny = at->is_drawn & less(longer_side, splat_int(BLOCK_SIZE + 1));
        at->is_drawn &= negate(is_tiny);
        *covered = splat_int(0);
        if (any(is_tiny & less(splat_int(2), longer_side)))
            *covered = choose(is_tiny, cover_tiny(at, BLOCK_SIZE), splat_int(0));
        else if (any(is_tiny))
            *covered = choose(is_tiny, cover_tiny(at, 2), splat_int(0));
    }
}

// Each round takes one pixel from every triangle that has any left.
OUTLINE void queue_tiny(raster_scratch *scratch, const ints *covered, const setups *at,
                        const setups *end)
{
    uint32_t count = 0;
    for (; at < end; at++, covered++) {
        ints left_over = *covered;
        for (uint32_t active; (active = mask_bits(less(splat_int(0), left_over)));) {
            const ints lowest = left_over & -left_over;
            left_over ^= lowest;
            const ints bit = ((ints)to_floats(lowest) >> 23) - 127; // A power of two's exponent.
            const ints i = bit & (BLOCK_SIZE - 1), j = bit >> 2;
            const floats depth = depth_at(at->depth_at_corner, at->depth_step_x, at->depth_step_y,
                                          at->nearest, to_floats(i), to_floats(j));
            store_selected(scratch->fragment_tolerances + count, (ints)at->tolerance, active);
            count = queue_fragments(scratch, count, active, at->left + i, at->top + j, depth,
                                    at->numbers);
        }
    }
    assert(count <= MAX_FRAGMENTS);
    scratch->fragment_count = count;
}

// The extra tests, for tiny triangles: drops the fragments that fail them, a vector at a time.
static void filter_queued_fragments(const raster *raster)
{
    tile *tile = raster->tile;
    raster_scratch *scratch = &tile->scratch;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < scratch->fragment_count; i += LANES) {
        mask passes = first_lanes(scratch->fragment_count - i);
        const ints places = choose(passes, load_ints(scratch->fragment_places + i),
                                   splat_int(scratch->fragment_places[i]));
        const floats depths = load_floats(scratch->fragment_depths + i);
        const floats tolerances = load_floats(scratch->fragment_tolerances + i);
        const ints index = places >> CLUSTER_BITS, numbers = places & (CLUSTER_MAX_ELEMENTS - 1);
        passes &= negate(less(depths + tolerances, (floats)gather(tile->depths, index)));
        if (tile->is_peeling)
            passes = test_ceilings(raster, passes, depths, tolerances, raster->first_id | numbers,
                                   (floats)gather(tile->layers.ceilings, index),
                                   gather(tile->layers.ceiling_ids, index));
        uint32_t lanes = mask_bits(passes);
        if (raster->frame->materials.has_holes && lanes)
            lanes &= solid_fragments(raster, lanes, places);
        // In place: a whole vector stored at `kept` ends no later than the one just read.
        store_selected(scratch->fragment_depths + kept, (ints)depths, lanes);
        store_selected(scratch->fragment_tolerances + kept, (ints)tolerances, lanes);
        kept += store_selected(scratch->fragment_places + kept, places, lanes);
    }
    scratch->fragment_count = kept;
}

// Whether an edge has the whole box on its outer side, as when a long triangle passes the tile by.
INLINE mask misses_box(const setups *setups)
{
    ints worst = splat_int(0);
    for (const edges *edge = setups->edges; edge < setups->edges + 3; edge++)
        worst |= edge->at_corner + maximum(edge->step_x, splat_int(0)) * (setups->width - 1) +
                 maximum(edge->step_y, splat_int(0)) * (setups->height - 1);
    return less(worst, splat_int(0));
}

void fill_triangles(const raster *raster, triangle_list *list)
{
    if (list->count == 0)
        return;
    // Spare lanes become a triangle with all its corners at the first vertex.
    store_ints(list->elements + list->count, splat_int(0));
    store_ints(list->numbers + list->count, splat_int(0));
    setups all[MAX_VECTORS];
    ints covered[MAX_VECTORS];
    const setups *end = set_up_triangles(all, raster, list);
    raster_scratch *scratch = &raster->tile->scratch;
    cover_all_tiny(covered, all, end);
    queue_tiny(scratch, covered, all, end);

    const bool is_opaque = raster->draw.is_opaque;
    for (const setups *at = all; at < end; at++) {
        if (!any(at->is_drawn))
            continue;
        const uint32_t lanes = mask_bits(at->is_drawn & negate(misses_box(at)));
        if (is_opaque)
            walk_opaque(raster, at, lanes);
        else
            walk_with_tests(raster, at, lanes);
    }
    if (scratch->cutout_count)
        test_queued_cutouts(raster);
    if (!is_opaque)
        filter_queued_fragments(raster);
    test_queued_fragments(raster);
}
