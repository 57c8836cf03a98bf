#include "render/visibility/depth_test.h"

#include "render/shading/planes.h"
#include "render/shading/texture.h"
#include "render/visibility/layers.h"

#include <math.h>

// A depth without an id is a section's cap, or, while peeling, the opaque surface behind.
static bool wins_tie(const raster *raster, uint32_t index, float depth, int32_t id)
{
    const tile *tile = raster->tile;
    if (tile->ids[index] == NO_ID)
        return tile->is_peeling || depth > tile->depths[index];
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

INLINE bool has_vertex_holes(const raster *raster, const draw_material *material)
{
    return material->source->has_vertex_holes && raster->draw.instance->geometry->has_alphas;
}

// Scales texels' alphas, from 0 to 255, by the vertices' alpha at those pixels.
INLINE ints fade_by_vertices(ints alpha, plane_set vertex_alphas, floats x, floats y)
{
    return round_to_ints(to_floats(alpha) * uv_at(vertex_alphas, x, y).u);
}

INLINE ints texel_alpha(const sampler *sampler, const uv_gradients *at, mask lanes)
{
    ints color = splat_int(-1);
    if (sampler->mipmap) {
        lookup_queue queue;
        queue.count = 0;
        request_lookup(&queue, sampler, at, lanes, 0, &color);
        make_lookups(&queue);
    }
    return (ints)((uints)color >> ALPHA);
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
    uv_gradients uvs[MAX_CUTOUT_STAMPS];
    ints colors[MAX_CUTOUT_STAMPS];
    const draw_material *materials[MAX_CUTOUT_STAMPS];
    lookup_queue queue;
    queue.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const cutout_stamp *stamp = &scratch->cutouts[i];
        const uint32_t number = (uint32_t)stamp->id % CLUSTER_MAX_ELEMENTS;
        const draw_material *material = materials[i] =
            frame_material(raster->frame, &raster->draw, number);
        const pixel_centers at = centers_of(tile, stamp->index);
        uvs[i] = uv_at(repeat_planes(&scratch->cutout_planes[number]), at.x, at.y);
        const bool is_textured =
            material->color_map.mipmap && raster->draw.elements[number] & ELEMENT_HAS_TEXCOORDS;
        colors[i] = is_textured ? splat_int(0)
                                : choose(mask_from_bits(stamp->lanes), splat_int(-1), splat_int(0));
        if (is_textured)
            request_lookup(&queue, &material->color_map, &uvs[i], mask_from_bits(stamp->lanes), 0,
                           &colors[i]);
    }
    make_lookups(&queue);
    // Depths are tested again, since an earlier stamp in the queue may have covered this one.
    for (uint32_t i = 0; i < count; i++) {
        const cutout_stamp *stamp = &scratch->cutouts[i];
        const floats depth = load_floats(stamp->depths);
        ints alpha = (ints)((uints)colors[i] >> 24);
        if (has_vertex_holes(raster, materials[i])) {
            const pixel_centers at = centers_of(tile, stamp->index);
            const planes *alphas =
                &scratch->cutout_alphas[(uint32_t)stamp->id % CLUSTER_MAX_ELEMENTS];
            alpha = fade_by_vertices(alpha, repeat_planes(alphas), at.x, at.y);
        }
        const mask is_solid = less(splat_int(materials[i]->source->alpha_cutoff - 1), alpha);
        if (tile->is_layering)
            append_fragments(raster->frame, tile, stamp->index,
                             is_solid & mask_from_bits(stamp->lanes),
                             (fragments){depth, splat(stamp->tolerance), splat_int(stamp->id)});
        else
            keep_where(tile, stamp->index,
                       test_depths(raster, stamp->index, is_solid, depth, splat(stamp->tolerance),
                                   stamp->id),
                       depth, stamp->id);
    }
    scratch->cutout_count = 0;
}

uint32_t solid_fragments(const raster *raster, uint32_t lanes, ints places)
{
    const ints index = places >> CLUSTER_BITS;
    ints numbers = places & (CLUSTER_MAX_ELEMENTS - 1), materials = splat_int(-1);
    uint32_t remaining = 0, untextured = 0;
    while (lanes) {
        const uint32_t lane = next_lane(&lanes), number = (uint32_t)numbers[lane];
        if (!element_has_holes(raster, number))
            continue;
        prepare_planes(raster, number);
        materials[lane] = (int32_t)draw_material_number(&raster->draw, number);
        remaining |= 1u << lane;
        untextured |= raster->draw.elements[number] & ELEMENT_HAS_TEXCOORDS ? 0 : 1u << lane;
    }
    if (!remaining)
        return ALL_LANES;
    numbers =
        choose(mask_from_bits(remaining), numbers, splat_int(numbers[__builtin_ctz(remaining)]));
    lane_array offsets;
    spill_into(&offsets, numbers * PLANES_OFFSET);
    const raster_scratch *scratch = &raster->tile->scratch;
    const floats x = to_floats(PIXEL_X(index)), y = to_floats(PIXEL_Y(index));
    const uv_gradients at = uv_at(gather_planes(scratch->cutout_planes, &offsets), x, y);
    uint32_t holes = 0;
    while (remaining) {
        mask same;
        const draw_material *material =
            &raster->frame->materials.items[next_value(&materials, &remaining, &same)];
        ints alpha =
            texel_alpha(&material->color_map, &at, same & negate(mask_from_bits(untextured)));
        if (has_vertex_holes(raster, material))
            alpha = fade_by_vertices(alpha, gather_planes(scratch->cutout_alphas, &offsets), x, y);
        holes |= mask_bits(same & less(alpha, splat_int(material->source->alpha_cutoff)));
    }
    return ~holes;
}
