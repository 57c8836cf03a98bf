// Finds the pixels of triangles and puts them in the visibility buffer. Tiny triangles stay one a
// lane; the others are walked a block at a time.
#include "render/visibility/cutout.h"
#include "render/visibility/depth_test.h"
#include "render/visibility/walk.h"

// A bit for each pixel of a block-sized box, set where the triangle covers it. Only `size` rows
// and columns are tried.
INLINE ints cover_tiny(const setups *setups, int32_t size)
{
    const edges *edges = setups->edges;
    ints rows[3] = {edges[0].at_corner, edges[1].at_corner, edges[2].at_corner};
    ints outside = splat_int(0);
#pragma GCC unroll 4
    for (int32_t j = 0; j < size; j++) {
        ints a = rows[0], b = rows[1], c = rows[2];
#pragma GCC unroll 4
        for (int32_t i = 0; i < size; i++) {
            outside |= (a | b | c) >> 31 & splat_int(1 << (j * BLOCK_SIZE + i));
            a += edges[0].step_x;
            b += edges[1].step_x;
            c += edges[2].step_x;
        }
        for (int32_t k = 0; k < 3; k++)
            rows[k] += edges[k].step_y;
    }
    const ints columns = (1 << minimum(setups->width, splat_int(size))) - 1;
    const ints rows_in_box = (1 << minimum(setups->height, splat_int(size)) * BLOCK_SIZE) - 1;
    const ints two_rows = columns | columns << BLOCK_SIZE;
    return ~outside & (two_rows | two_rows << 2 * BLOCK_SIZE) & rows_in_box;
}

// Each round takes one pixel from every triangle that has any left.
INLINE void queue_tiny(raster_scratch *scratch, const setups *setups, mask is_tiny)
{
    const ints longer_side = choose(is_tiny, maximum(setups->width, setups->height), splat_int(0));
    ints covered = any(less(splat_int(2), longer_side)) ? cover_tiny(setups, BLOCK_SIZE)
                                                        : cover_tiny(setups, 2);
    covered = choose(is_tiny, covered, splat_int(0));
    for (uint32_t active; (active = mask_bits(less(splat_int(0), covered)));) {
        const ints lowest = covered & -covered;
        covered ^= lowest;
        const ints bit = ((ints)to_floats(lowest) >> 23) - 127; // A power of two's exponent.
        const ints i = bit & (BLOCK_SIZE - 1), j = bit >> 2;
        const floats depth =
            depth_at(setups->depth_at_corner, setups->depth_step_x, setups->depth_step_y,
                     setups->nearest, to_floats(i), to_floats(j));
        store_selected(scratch->fragment_tolerances + scratch->fragment_count,
                       (ints)setups->tolerance, active);
        queue_fragments(scratch, active, setups->left + i, setups->top + j, depth, setups->numbers);
    }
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

// The lanes whose back faces are not drawn.
INLINE mask culling_lanes(const raster *raster, const triangle_list *list, uint32_t first)
{
    const frame *frame = raster->frame;
    const draw *draw = &raster->draw;
    if (!frame->materials.has_mixed_culling || draw->cluster->surface != MIXED_SURFACES)
        return mask_from_bits(frame_material(frame, draw, 0)->culls_back_faces ? ALL_LANES : 0);
    uint32_t bits = 0;
    for (uint32_t i = first; i < first + LANES && i < list->count; i++)
        bits |= (uint32_t)frame_material(frame, draw, (uint32_t)list->numbers[i])->culls_back_faces
                << (i - first);
    return mask_from_bits(bits);
}

void fill_triangles(const raster *raster, const triangle_list *list)
{
    const bool is_opaque = raster->draw.cluster->kind == CLUSTER_OPAQUE;
    mask culls = culling_lanes(raster, list, 0);
    for (uint32_t first = 0; first < list->count; first += LANES) {
        const mask is_listed = first_lanes(list->count - first);
        const ints elements = choose(is_listed, load_ints(list->elements + first), splat_int(0));
        if (raster->frame->materials.has_mixed_culling)
            culls = culling_lanes(raster, list, first);
        setups setups;
        mask remaining = set_up_triangles(&setups, raster, elements, culls);
        setups.numbers = load_ints(list->numbers + first);

        const mask is_tiny =
            remaining & less(maximum(setups.width, setups.height), splat_int(BLOCK_SIZE + 1));
        if (any(is_tiny)) {
            queue_tiny(&raster->tile->scratch, &setups, is_tiny);
            remaining &= negate(is_tiny);
        }
        if (!any(remaining))
            continue;
        remaining &= negate(misses_box(&setups));
        if (is_opaque)
            walk_opaque(raster, &setups, mask_bits(remaining));
        else
            walk_with_tests(raster, &setups, mask_bits(remaining));
    }
    if (raster->tile->scratch.cutout_count)
        test_queued_cutouts(raster);
    if (!is_opaque)
        filter_queued_fragments(raster);
    test_queued_fragments(raster);
}
