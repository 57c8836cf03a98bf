// Trilinear texture filtering, one pixel a lane. It takes three steps: find the pixels' footprint
// on the texture, plan the texels' addresses and weights, and fetch and blend them. Stored
// values are blended as integers, and the studio's colours as linear light.
#include "render/shading/texture.h"

#include <stdatomic.h>

INLINE uv_gradients transform_uvs(const texture_map *map, const uv_gradients *at)
{
    const float *scale = map->scale, *shear = map->shear;
    return (uv_gradients){
        .u = at->u * scale[0] + at->v * shear[0] + map->offset[0],
        .v = at->v * scale[1] + at->u * shear[1] + map->offset[1],
        .du_dx = at->du_dx * scale[0] + at->dv_dx * shear[0],
        .dv_dx = at->dv_dx * scale[1] + at->du_dx * shear[1],
        .du_dy = at->du_dy * scale[0] + at->dv_dy * shear[0],
        .dv_dy = at->dv_dy * scale[1] + at->du_dy * shear[1],
    };
}

// A coordinate that is not a number becomes 0.
INLINE floats wrap(floats coordinate, texture_wrap mode)
{
    if (mode == WRAP_REPEAT)
        coordinate -= round_down(coordinate);
    else if (mode == WRAP_MIRROR)
        coordinate = 1 - absolute(coordinate - 2 * round_down(coordinate * 0.5f) - 1);
    else
        coordinate = minimum(splat(1), coordinate);
    return maximum(coordinate, splat(0)) * (float)TEXEL_STEPS;
}

// The level of detail is log2 of the texels crossed by the longer of a pixel's two sides. A float's
// bits are its log2 in fixed point, to within 0.09, and halving a logarithm takes the square root.
INLINE ints level_of_detail(const sampler *sampler, const uv_gradients *at)
{
    const float width = sampler->lod_width, height = sampler->lod_height;
    const floats xu = at->du_dx * width, xv = at->dv_dx * height;
    const floats yu = at->du_dy * width, yv = at->dv_dy * height;
    const floats squared = maximum(maximum(xu * xu + xv * xv, yu * yu + yv * yv), splat(0));
    return ((ints)squared - (ints)splat(1)) >> (23 + 1 - LOD_BITS);
}

// Most maps are simple, and get a copy of the code below with the other cases compiled out.
INLINE texture_wrap wrap_mode(const sampler *sampler, int32_t axis, bool is_simple)
{
    return is_simple ? WRAP_REPEAT : sampler->map->wrap[axis];
}

// Without `blends_levels`, only the nearest mip level is used.
INLINE void find_footprint(lookup *out, const sampler *sampler, const uv_gradients *given,
                           bool blends_levels, bool is_simple)
{
    const uv_gradients at = is_simple ? *given : transform_uvs(sampler->map, given);
    const ints wanted = level_of_detail(sampler, &at);
    out->footprint = (footprint){wrap(at.u, wrap_mode(sampler, 0, is_simple)),
                                 wrap(1 - at.v, wrap_mode(sampler, 1, is_simple)), wanted};
    ints lod = clamp(wanted, 0, (sampler->level_count - 1) * LOD_STEPS);
    if (!blends_levels)
        lod = (lod + LOD_STEPS / 2) & -LOD_STEPS;
    const ints finer = lod >> LOD_BITS;
    const words fraction = repeat_low_word(lod) << (16 - LOD_BITS) >> 1;
    store_ints(&out->levels, finer * ROW_OFFSET);
    out->lod_fraction = fraction;
    out->mipmap = sampler->mipmap;
    out->coarser_lanes = mask_bits(has_bits(lod, LOD_STEPS - 1));
    out->same_level_lanes = mask_bits(equal(finer, splat_int(finer[0])));
}

// Counts the pixels in `lanes` by the mip level that they want, if the texture is lazy.
INLINE void count_demand(const sampler *sampler, const footprint *at, mask lanes)
{
    texture_demand *demand = sampler->demand;
    const int32_t counted_levels =
        demand ? atomic_load_explicit(&demand->counted_levels, memory_order_relaxed) : 0;
    if (counted_levels == 0)
        return;
    const ints levels =
        clamp((at->lod >> LOD_BITS) + sampler->missing_levels, 0, demand->coarsest_level);
    const uint32_t counted = mask_bits(lanes & less(levels, splat_int(counted_levels)));
    for (uint32_t remaining = counted; remaining;) {
        mask same;
        const int32_t level = next_value(&levels, &remaining, &same);
        const uint32_t added = (uint32_t)__builtin_popcount(mask_bits(same) & counted);
        if (atomic_fetch_add_explicit(&demand->pixels[level], added, memory_order_relaxed) + added >
            demand->enough_pixels)
            atomic_store_explicit(&demand->counted_levels, level, memory_order_relaxed);
    }
}

// Returns a position along one axis in TEXEL_STEPS, from the centre of the border's first texel.
INLINE ints texel_position(const sampler *sampler, const footprint *at, int32_t axis, floats size,
                           bool is_simple)
{
    const floats scaled = (axis ? at->down : at->across) * size;
    ints position = round_to_ints(scaled) + TEXEL_STEPS / 2;
    if (is_simple)
        return position;
    const ints last = to_ints(size) << TEXEL_BITS;
    if (sampler->map->is_nearest)
        position = choose(less(at->lod, splat_int(0)),
                          minimum((to_ints(scaled) & -TEXEL_STEPS) + TEXEL_STEPS, last), position);
    if (sampler->map->wrap[axis] != WRAP_REPEAT)
        position = minimum(maximum(position, splat_int(TEXEL_STEPS)), last);
    return position;
}

// `level` is a mip_level in each lane.
INLINE void find_square(texel_square *square, const sampler *sampler, const footprint *at,
                        columns level, bool is_simple)
{
    const ints x = texel_position(sampler, at, 0, level.x, is_simple);
    const ints y = texel_position(sampler, at, 1, level.y, is_simple);
    store_ints(&square->first,
               (ints)level.z + TEXEL_INDEX(x >> TEXEL_BITS, y >> TEXEL_BITS, (ints)level.w));
    square->across = repeat_low_word(x) & (TEXEL_STEPS - 1);
    square->down = repeat_low_word(y) & (TEXEL_STEPS - 1);
}

INLINE columns repeat_level(const mip_level *level)
{
    return (columns){splat(level->width), splat(level->height), (floats)splat_int(level->offset),
                     (floats)splat_int(level->strip_size)};
}

// Every lane gets addresses that can be read, whatever its coordinates were.
INLINE void plan_lookup(lookup *lookup, const sampler *sampler, bool is_simple)
{
    const mip_level *levels = sampler->levels;
    // The coarser square is written last, since it takes the place of `levels`.
    const footprint own = {lookup->footprint.across, lookup->footprint.down, lookup->footprint.lod};
    const footprint *at = &own;
    if (lookup->same_level_lanes == ALL_LANES) {
        const mip_level *level = &levels[lookup->levels.at[0] / ROW_OFFSET];
        find_square(&lookup->finer, sampler, at, repeat_level(level), is_simple);
        if (lookup->coarser_lanes)
            find_square(&lookup->coarser, sampler, at, repeat_level(level + 1), is_simple);
    } else {
        find_square(&lookup->finer, sampler, at, load_rows_at(levels, &lookup->levels), is_simple);
        find_square(&lookup->coarser, sampler, at, load_rows_at(levels + 1, &lookup->levels),
                    is_simple);
    }
}

// Returns channels from 0 to 255, which are rounded only here, at the end.
INLINE channel_pairs sample(const lookup *lookup)
{
    channel_pairs sum = sample_square(lookup->mipmap->texels, STRIP_STRIDE, &lookup->finer);
    if (lookup->coarser_lanes)
        sum = blend_channels(sum,
                             sample_square(lookup->mipmap->texels, STRIP_STRIDE, &lookup->coarser),
                             lookup->lod_fraction);
    const shorts unscale = (shorts){0} - (32768 / TEXEL_STEPS);
    return (channel_pairs){multiply_fractions(sum.red_blue, unscale),
                           multiply_fractions(sum.alpha_green, unscale)};
}

INLINE floats fraction_of(words value, int32_t steps)
{
    return to_floats((ints)value & UINT16_MAX) * (1 / (float)steps);
}

INLINE columns add_square(columns sum, const uint32_t *texels, const texel_square *square,
                          floats weight)
{
    const texel_pair top = fetch_row(texels, &square->first),
                     bottom = fetch_row(texels + STRIP_STRIDE, &square->first);
    // Painted areas and most of an emission map are even, and then one texel stands for all four.
    if (!any(has_bits((top.left ^ top.right) | (top.left ^ bottom.left) | (top.left ^ bottom.right),
                      -1)))
        return add_texel(sum, top.left, weight);
    const floats across = fraction_of(square->across, TEXEL_STEPS),
                 lower = fraction_of(square->down, TEXEL_STEPS) * weight;
    return add_row(add_row(sum, top, across, weight - lower), bottom, across, lower);
}

// Returns red, green and blue as linear light, and alpha. Each texel is decoded before blending.
INLINE columns sample_linear(const lookup *lookup)
{
    const uint32_t *texels = lookup->mipmap->texels;
    const floats coarser = fraction_of(lookup->lod_fraction, 32768);
    columns sum = add_square((columns){0}, texels, &lookup->finer, 1 - coarser);
    if (lookup->coarser_lanes)
        sum = add_square(sum, texels, &lookup->coarser, coarser);
    sum.w *= 1.0f / 255;
    return sum;
}

// Returns true if any of the textures is lazy.
NOINLINE bool find_footprints(request *request, const struct request *end)
{
    bool has_lazy = false;
    for (; request < end; request++) {
        const sampler *sampler = request->sampler;
        const bool blends_levels = !(request->flags & LOOKUP_ONE_LEVEL);
        if (__builtin_expect(sampler->is_simple, 1))
            find_footprint(&request->lookup, sampler, request->uv, blends_levels, true);
        else
            find_footprint(&request->lookup, sampler, request->uv, blends_levels, false);
        has_lazy |= sampler->demand != NULL;
    }
    return has_lazy;
}

NOINLINE void count_demands(const request *request, const struct request *end)
{
    for (; request < end; request++)
        count_demand(request->sampler, &request->lookup.footprint, request->lanes);
}

// Where a pixel is no larger than a texel, the texels at the stamp's corners stand for them all.
INLINE void prefetch_corners(const uint32_t *texels, const texel_square *square)
{
    __builtin_prefetch(texels + square->first.at[0]);
    __builtin_prefetch(texels + square->first.at[STAMP_WIDTH - 1] + STRIP_STRIDE);
    __builtin_prefetch(texels + square->first.at[LANES - STAMP_WIDTH] + STRIP_STRIDE);
    __builtin_prefetch(texels + square->first.at[LANES - 1]);
}

// The finer of two levels has up to two texels to a pixel, so each row's ends are fetched too.
INLINE void prefetch_texels(const lookup *lookup)
{
    const uint32_t *texels = lookup->mipmap->texels, *finer = lookup->finer.first.at;
    prefetch_corners(texels, &lookup->finer);
    if (!lookup->coarser_lanes)
        return;
#pragma GCC unroll 3
    for (int32_t row = STAMP_WIDTH; row < LANES; row += STAMP_WIDTH) {
        __builtin_prefetch(texels + finer[row]);
        __builtin_prefetch(texels + finer[row + STAMP_WIDTH - 1] + STRIP_STRIDE);
    }
    prefetch_corners(texels, &lookup->coarser);
}

// Pixels that lie apart share no cache lines.
INLINE void prefetch_all(const uint32_t *texels, const texel_square *square)
{
    for (size_t lane = 0; lane < LANES; lane++) {
        __builtin_prefetch(texels + square->first.at[lane], 0, 2);
        __builtin_prefetch(texels + square->first.at[lane] + STRIP_STRIDE, 0, 2);
    }
}

// Addresses that were only just stored are slow to read back, so prefetching lags by this many
// lookups.
enum { LAG = 3 };

NOINLINE void plan_lookups(request *first, const request *end)
{
    for (request *request = first; request < end; request++) {
        if (__builtin_expect(request->sampler->is_simple, 1))
            plan_lookup(&request->lookup, request->sampler, true);
        else
            plan_lookup(&request->lookup, request->sampler, false);
        if (request - first >= LAG)
            prefetch_texels(&request[-LAG].lookup);
    }
    for (const request *request = end - first > LAG ? end - LAG : first; request < end; request++)
        prefetch_texels(&request->lookup);
}

// Returns a x b / 255, rounded.
INLINE shorts multiply_bytes(shorts a, shorts b)
{
    const words product = (words)a * (words)b + 128;
    return (shorts)((product + (product >> 8)) >> 8);
}

INLINE void fetch_stored(const request *request, ints *result)
{
    channel_pairs color = sample(&request->lookup);
    if (request->flags & LOOKUP_PRODUCT) {
        const channel_pairs beneath = split_channels(*result);
        color = (channel_pairs){multiply_bytes(color.red_blue, beneath.red_blue),
                                multiply_bytes(color.alpha_green, beneath.alpha_green)};
    }
    *result = choose(request->lanes, join_channels(color), *result);
}

// Returns the first request that is for linear light, or else `end`.
NOINLINE const request *fetch_while_stored(const request *request, const struct request *end)
{
    for (; request < end && !(request->flags & LOOKUP_LINEAR); request++)
        fetch_stored(request, request->result);
    return request;
}

NOINLINE void fetch_linear(const request *request, columns *result)
{
    const columns color = sample_linear(&request->lookup);
    *result = request->flags & LOOKUP_PRODUCT ? (columns){color.x * result->x, color.y * result->y,
                                                          color.z * result->z, color.w * result->w}
                                              : color;
}

// The two kinds have a loop each, so that the constants of the first stay in registers.
NOINLINE void fetch_texels(const request *request, const struct request *end)
{
    while (request < end) {
        request = fetch_while_stored(request, end);
        for (; request < end && request->flags & LOOKUP_LINEAR; request++)
            fetch_linear(request, request->result);
    }
}

void make_lookups(lookup_queue *queue)
{
    request *requests = queue->requests, *end = requests + queue->count;
    if (find_footprints(requests, end))
        count_demands(requests, end);
    plan_lookups(requests, end);
    for (const request *at = requests; at < end && at->flags & LOOKUP_SCATTERED; at++) {
        prefetch_all(at->lookup.mipmap->texels, &at->lookup.finer);
        if (at->lookup.coarser_lanes)
            prefetch_all(at->lookup.mipmap->texels, &at->lookup.coarser);
    }
    fetch_texels(requests, end);
    queue->count = 0;
}

void paint_run(const sampler *color_map, stamp *stamps, uint32_t count)
{
    assert(color_map->is_simple && count <= BATCH_SIZE);
    // A copy, which the compiler knows that no store can change.
    const sampler sampler = *color_map;
    lookup lookups[BATCH_SIZE];
    for (uint32_t i = 0; i < count; i++)
        find_footprint(&lookups[i], &sampler, &stamps[i].uv, true, true);
    for (uint32_t i = 0; sampler.demand && i < count; i++)
        count_demand(&sampler, &lookups[i].footprint, mask_from_bits(ALL_LANES));
    for (uint32_t i = 0; i < count; i++) {
        plan_lookup(&lookups[i], &sampler, true);
        if (i >= LAG)
            prefetch_texels(&lookups[i - LAG]);
    }
    for (uint32_t i = count > LAG ? count - LAG : 0; i < count; i++)
        prefetch_texels(&lookups[i]);
    for (uint32_t i = 0; i < count; i++)
        stamps[i].color = join_channels(sample(&lookups[i]));
}
