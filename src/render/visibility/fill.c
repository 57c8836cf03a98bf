// Finds the pixels of triangles and puts them in the visibility buffer. Tiny triangles stay one a
// lane; the others are walked a stamp at a time.
#include "render/visibility/cutout.h"
#include "render/visibility/depth_test.h"
#include "render/visibility/setup.h"

// What a fragment must pass besides the depth test.
typedef enum extra_test { NO_EXTRA_TEST = 0, TEST_ALPHA = 1, TEST_CEILING = 2 } extra_test;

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

// For each row of stamps, the columns outside which a triangle has no pixel.
typedef struct spans {
    int32_t begins[TILE_HEIGHT], ends[TILE_HEIGHT];
} spans;

// One row of stamps a lane: where each edge crosses it, give or take a pixel. Without this a long
// diagonal triangle would cost as much as its whole box.
static void find_spans(spans *spans, const setups *setups, uint32_t lane, int32_t first_y,
                       int32_t row_count)
{
    const float width = (float)setups->width[lane];
    int32_t row = 0;
    do {
        const ints j = (lane_numbers() + row) * STAMP_HEIGHT + (first_y - setups->top[lane]);
        floats begin = splat(0), end = splat(width);
        for (const edges *edge = setups->edges; edge < setups->edges + 3; edge++) {
            const int32_t step_x = edge->step_x[lane], step_y = edge->step_y[lane];
            const ints best_row = j + (step_y > 0 ? STAMP_HEIGHT - 1 : 0);
            const floats value = to_floats(edge->at_corner[lane] + best_row * step_y);
            // A level edge is taken as leaning slightly, so that it cuts off whole rows.
            const floats crossing = value * (-1 / (step_x ? (float)step_x : 1e-3f));
            begin = maximum(begin, step_x >= 0 ? crossing - 0.01f : begin);
            end = minimum(end, step_x < 0 ? crossing + 1.01f : end);
        }
        store_ints(spans->begins + row, to_ints(clamp(begin, 0, width)) + setups->left[lane]);
        store_ints(spans->ends + row, to_ints(clamp(end, 0, width)) + setups->left[lane]);
        row += LANES;
    } while (row < row_count);
}

INLINE void walk_stamps(const raster *raster, const setups *setups, uint32_t lane, bool has_spans,
                        extra_test tests)
{
    tile *tile = raster->tile;
    const int32_t id = raster->first_id | setups->numbers[lane];
    const int32_t left = setups->left[lane], top = setups->top[lane];
    const int32_t right = left + setups->width[lane], bottom = top + setups->height[lane];
    const int32_t first_y = top & -STAMP_HEIGHT;
    spans spans;
    if (has_spans)
        find_spans(&spans, setups, lane, first_y, (bottom - first_y - 1) / STAMP_HEIGHT + 1);

    int32_t step_x[3], step_y[3];
    ints at_stamp[3];
    for (uint32_t k = 0; k < 3; k++) {
        step_x[k] = setups->edges[k].step_x[lane];
        step_y[k] = setups->edges[k].step_y[lane];
        at_stamp[k] = setups->edges[k].at_corner[lane] + stamp_x() * step_x[k] +
                      (stamp_y() + (first_y - top)) * step_y[k];
    }
    const floats depth_at_corner = splat(setups->depth_at_corner[lane]);
    const floats depth_step_x = splat(setups->depth_step_x[lane]);
    const floats depth_step_y = splat(setups->depth_step_y[lane]);
    const floats nearest = splat(setups->nearest[lane]), tolerance = splat(setups->tolerance[lane]);
    floats j = to_floats(stamp_y() + (first_y - top));

    for (int32_t y = first_y, row = 0; y < bottom; y += STAMP_HEIGHT, row++) {
        int32_t x = (has_spans ? spans.begins[row] : left) & -STAMP_WIDTH;
        const int32_t end = has_spans ? spans.ends[row] : right;
        ints a = at_stamp[0] + (x - left) * step_x[0], b = at_stamp[1] + (x - left) * step_x[1],
             c = at_stamp[2] + (x - left) * step_x[2];
        floats i = to_floats(stamp_x() + (x - left));
        for (int32_t index = PIXEL_INDEX(x, y); x < end; x += STAMP_WIDTH, index += BLOCK_PIXELS) {
            const floats depth =
                depth_at(depth_at_corner, depth_step_x, depth_step_y, nearest, i, j);
            mask passes = less(splat_int(-1), a | b | c);
            if (tests & TEST_CEILING)
                passes = test_ceilings(raster, passes, depth, tolerance, splat_int(id),
                                       load_floats(tile->layers.ceilings + index),
                                       load_ints(tile->layers.ceiling_ids + index));
            passes = test_depths(raster, tile, index, passes, depth, tolerance, id);
            if (tests & TEST_ALPHA && any(passes))
                passes &= solid_pixels(raster, (uint32_t)setups->numbers[lane], x, y);
            keep_where(tile, index, passes, depth, id);
            a += step_x[0] * STAMP_WIDTH;
            b += step_x[1] * STAMP_WIDTH;
            c += step_x[2] * STAMP_WIDTH;
            i += (float)STAMP_WIDTH;
        }
        for (uint32_t k = 0; k < 3; k++)
            at_stamp[k] += step_y[k] * STAMP_HEIGHT;
        j += (float)STAMP_HEIGHT;
    }
}

static void fill_one_by_one(const raster *raster, const setups *setups, mask chosen)
{
    const mask is_wide = less(splat_int(4 * STAMP_WIDTH), setups->width);
    for (uint32_t narrow = mask_bits(chosen & negate(is_wide)); narrow;)
        walk_stamps(raster, setups, next_lane(&narrow), false, NO_EXTRA_TEST);
    for (uint32_t wide = mask_bits(chosen & is_wide); wide;)
        walk_stamps(raster, setups, next_lane(&wide), true, NO_EXTRA_TEST);
}

static void fill_with_tests(const raster *raster, const setups *setups, mask chosen)
{
    const extra_test tests = raster->tile->is_peeling ? TEST_CEILING : NO_EXTRA_TEST;
    for (uint32_t remaining = mask_bits(chosen); remaining;) {
        const uint32_t lane = next_lane(&remaining);
        const bool has_holes = element_has_holes(raster, (uint32_t)setups->numbers[lane]);
        walk_stamps(raster, setups, lane, true, has_holes ? tests | TEST_ALPHA : tests);
    }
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
            fill_one_by_one(raster, &setups, remaining);
        else
            fill_with_tests(raster, &setups, remaining);
    }
    if (!is_opaque)
        filter_queued_fragments(raster);
    test_queued_fragments(raster);
}
