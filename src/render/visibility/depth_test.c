#include "render/visibility/depth_test.h"

#include "render/shading/planes.h"
#include "render/shading/texture.h"
#include "render/visibility/layers.h"

#include <math.h>

// The triangles that are filled together come in an order that depends on the width of a vector. So
// two of them tie only within both of their tolerances, which holds alike in either order.
static bool is_beyond_held_tolerance(const raster *raster, uint32_t index, float depth)
{
    const tile *tile = raster->tile;
    const raster_scratch *scratch = &tile->scratch;
    const int32_t number = tile->ids[index] - raster->first_id;
    for (uint32_t i = 0; (uint32_t)number < CLUSTER_MAX_ELEMENTS && i < scratch->listed_count;
         i += LANES) {
        uint32_t found =
            mask_bits(equal(load_ints(scratch->listed_numbers + i), splat_int(number)) &
                      first_lanes(scratch->listed_count - i));
        if (found)
            return fabsf(depth - tile->depths[index]) >
                   scratch->listed_tolerances[i + next_lane(&found)];
    }
    return false;
}

// A depth without an id is a section's cap, or, while peeling, the opaque surface behind.
static bool wins_tie(const raster *raster, uint32_t index, float depth, int32_t id)
{
    const tile *tile = raster->tile;
    if (tile->ids[index] == NO_ID)
        return tile->is_peeling || depth > tile->depths[index];
    if (is_beyond_held_tolerance(raster, index, depth))
        return depth > tile->depths[index];
    return file_order(raster->frame, tile, id) > file_order(raster->frame, tile, tile->ids[index]);
}

uint32_t settle_ties(const raster *raster, size_t index, uint32_t ties, const float *depths,
                     int32_t id)
{
    uint32_t wins = 0;
    while (ties) {
        const uint32_t lane = next_lane(&ties);
        if (!isnan(depths[lane]))
            wins |= (uint32_t)wins_tie(raster, (uint32_t)index + lane, depths[lane], id) << lane;
    }
    return wins;
}

INLINE void test_queue(const raster *raster, bool has_tolerances)
{
    tile *tile = raster->tile;
    raster_scratch *scratch = &tile->scratch;
    const int32_t first_id = raster->first_id;
    for (uint32_t i = 0, count = scratch->fragment_count; i < count; i++) {
        const uint32_t place = (uint32_t)scratch->fragment_places[i], index = place >> CLUSTER_BITS;
        const int32_t id = first_id | (int32_t)(place % CLUSTER_MAX_ELEMENTS);
        const float depth = scratch->fragment_depths[i], old_depth = tile->depths[index];
        if (has_tolerances &&
            __builtin_expect(fabsf(depth - old_depth) <= scratch->fragment_tolerances[i], 0)) {
            if (wins_tie(raster, index, depth, id)) {
                tile->depths[index] = depth;
                tile->ids[index] = id;
            }
            continue;
        }
        keep_nearer(tile, index, depth, id, !has_tolerances);
    }
    scratch->fragment_count = 0;
}

void test_queued_fragments(const raster *raster)
{
    test_queue(raster, true);
}

void test_queued_strokes(const raster *raster)
{
    test_queue(raster, false);
}

// Most of a cluster's triangles never pass the depth test in a tile, so planes are set up on
// demand.
INLINE void prepare_planes(const raster *raster, uint32_t number)
{
    raster_scratch *scratch = &raster->tile->scratch;
    const uint32_t first = number & -(uint32_t)LANES, bit = 1u << number / LANES;
    if (!(scratch->ready_cutouts & bit))
        set_up_cutout_planes(raster, first);
    scratch->ready_cutouts |= bit;
}

// The search for holes in one vector of pixels. It begins by requesting their texels, and ends once
// the lookups are made.
typedef struct alpha_test {
    uv_gradients uv;
    ints texel;
    floats vertex_alpha;
    ints cutoff; // The least alpha that is solid, from 0 to 255.
} alpha_test;

// `numbers` are the pixels' elements within the cluster, and STAMP_UNIFORM says that they are
// equal.
INLINE void begin_alpha_test(alpha_test *test, lookup_queue *queue, const raster *raster,
                             mask lanes, ints numbers, pixel_centers at, stamp_kind kind)
{
    const raster_scratch *scratch = &raster->tile->scratch;
    lane_array offsets;
    const plane_set uvs =
        kind == STAMP_UNIFORM
            ? repeat_planes(&scratch->cutout_planes[numbers[0]])
            : gather_planes(scratch->cutout_planes, spill_into(&offsets, numbers * PLANES_OFFSET));
    test->uv = uv_at(uvs, at.x, at.y);
    test->texel = splat_int(-1);
    test->vertex_alpha = splat(1);
    test->cutoff = splat_int(0);
    const ints keys = (ints)uvs.w.at_origin;
    for (uint32_t remaining = mask_bits(lanes); remaining;) {
        mask same;
        const int32_t key = next_value(&keys, &remaining, &same);
        const draw_material *material = material_of_key(raster->frame, key);
        if (!shows_holes(material, key & KEY_IS_TEXTURED))
            continue;
        test->cutoff = choose(same, splat_int(material->source->alpha_cutoff), test->cutoff);
        if (key & KEY_IS_TEXTURED && material->color_map.mipmap)
            request_lookup(queue, &material->color_map, &test->uv, same & lanes, 0, &test->texel);
        if (material->source->has_vertex_holes && raster->draw.instance->geometry->has_alphas) {
            const plane_set alphas = gather_planes(scratch->cutout_alphas,
                                                   spill_into(&offsets, numbers * PLANES_OFFSET));
            test->vertex_alpha = choose(same, uv_at(alphas, at.x, at.y).u, test->vertex_alpha);
        }
    }
}

INLINE mask is_solid(const alpha_test *test)
{
    const floats alpha = to_floats((ints)((uints)test->texel >> ALPHA)) * test->vertex_alpha;
    return negate(less(round_to_ints(alpha), test->cutoff));
}

void queue_cutout(const raster *raster, size_t index, mask passes, floats depth, floats tolerance,
                  int32_t id)
{
    assert(raster->tile->scratch.cutout_count < MAX_CUTOUT_STAMPS);
    raster_scratch *scratch = &raster->tile->scratch;
    cutout_stamp *stamp = &scratch->cutouts[scratch->cutout_count];
    store_floats(stamp->depths, depth);
    stamp->tolerance = tolerance[0];
    stamp->index = (uint32_t)index;
    stamp->lanes = mask_bits(passes);
    stamp->id = id;
    prepare_planes(raster, (uint32_t)id % CLUSTER_MAX_ELEMENTS);
    if (++scratch->cutout_count == MAX_CUTOUT_STAMPS)
        test_queued_cutouts(raster);
}

void test_queued_cutouts(const raster *raster)
{
    tile *tile = raster->tile;
    raster_scratch *scratch = &tile->scratch;
    const uint32_t count = scratch->cutout_count;
    alpha_test tests[MAX_CUTOUT_STAMPS];
    lookup_queue queue;
    queue.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const cutout_stamp *stamp = &scratch->cutouts[i];
        begin_alpha_test(&tests[i], &queue, raster, mask_from_bits(stamp->lanes),
                         splat_int(stamp->id & (CLUSTER_MAX_ELEMENTS - 1)),
                         centers_of(tile, stamp->index), STAMP_UNIFORM);
    }
    make_lookups(&queue);
    for (uint32_t i = 0; i < count; i++) {
        const cutout_stamp *stamp = &scratch->cutouts[i];
        const floats depth = load_floats(stamp->depths);
        const mask solid = is_solid(&tests[i]) & mask_from_bits(stamp->lanes);
        if (tile->is_layering)
            append_fragments(raster->frame, tile, stamp->index, solid,
                             (fragments){depth, splat(stamp->tolerance), splat_int(stamp->id)});
        else
            keep_where(tile, stamp->index, solid, depth, stamp->id);
    }
    scratch->cutout_count = 0;
}

void drop_holes(const raster *raster)
{
    enum { BATCH = MAX_REQUESTS * LANES };
    raster_scratch *scratch = &raster->tile->scratch;
    const uint32_t count = scratch->fragment_count;
    // The spare lanes of the last vector repeat a fragment.
    store_ints(scratch->fragment_places + count, splat_int(scratch->fragment_places[count - 1]));
    uint32_t kept = 0;
    for (uint32_t first = 0; first < count; first += BATCH) {
        const uint32_t end = MIN(first + BATCH, count);
        alpha_test tests[MAX_REQUESTS], *test = tests;
        lookup_queue queue;
        queue.count = 0;
        for (uint32_t i = first; i < end; i += LANES) {
            const ints places = load_ints(scratch->fragment_places + i);
            const ints index = places >> CLUSTER_BITS,
                       numbers = places & (CLUSTER_MAX_ELEMENTS - 1);
            for (uint32_t unready;
                 (unready = mask_bits(has_bits(
                      ~(int32_t)scratch->ready_cutouts >> (ints)((uints)numbers / LANES), 1)));)
                prepare_planes(raster, (uint32_t)numbers[__builtin_ctz(unready)]);
            begin_alpha_test(test++, &queue, raster, first_lanes(end - i), numbers,
                             (pixel_centers){to_floats(PIXEL_X(index)), to_floats(PIXEL_Y(index))},
                             STAMP_MIXED);
        }
        make_lookups(&queue);
        test = tests;
        for (uint32_t i = first; i < end; i += LANES)
            kept = keep_fragments(scratch, kept, i, is_solid(test++) & first_lanes(end - i));
    }
    scratch->fragment_count = kept;
}
