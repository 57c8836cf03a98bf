// Trilinear texture filtering, one pixel a lane. It takes three steps: find the pixels' footprint
// on the texture, plan the texels' addresses and weights, and fetch and blend them. Stored
// values are blended as integers, and the studio's colours as linear light.
#pragma once

#include "render/shading/color.h"
#include "render/shading/planes.h"

#include <stdatomic.h>

// The four texels around a point in one mip level.
typedef struct square {
    lanes first;        // The upper left one's index.
    words across, down; // Where the point is among them, in TEXEL_STEPS.
} square;

// The level of detail (LOD) has this many bits of fraction.
enum { LOD_BITS = 8, LOD_STEPS = 1 << LOD_BITS };

// Where a vector of pixels falls on a texture.
typedef struct footprint {
    floats across, down; // From 0 to TEXEL_STEPS over the whole image.
    ints lod;            // Negative where the texture is magnified.
} footprint;

typedef struct lookup {
    footprint footprint;
    lanes levels;       // The offset of each lane's finer mip_level.
    words lod_fraction; // The coarser level's share, in 32768ths.
    square finer, coarser;
    const mipmap *mipmap;
    bool has_coarser;   // Some lane has a share of it.
    bool has_one_level; // All the lanes have the same finer level.
} lookup;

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

// It is log2 of the texels crossed by the longer of a pixel's two sides. A float's bits are its
// log2 in fixed point, to within 0.09; halving that takes the square root.
INLINE ints level_of_detail(const sampler *sampler, const uv_gradients *at)
{
    const float width = sampler->lod_width, height = sampler->lod_height;
    const floats xu = at->du_dx * width, xv = at->dv_dx * height;
    const floats yu = at->du_dy * width, yv = at->dv_dy * height;
    const floats squared = maximum(maximum(xu * xu + xv * xv, yu * yu + yv * yv), splat(0));
    return ((ints)squared - (ints)splat(1)) >> (23 + 1 - LOD_BITS);
}

// Most maps are plain, and get a copy of what follows with the rest compiled out.
INLINE texture_wrap wrap_mode(const sampler *sampler, int32_t axis, bool is_plain)
{
    return is_plain ? WRAP_REPEAT : sampler->map->wrap[axis];
}

// Without `blends_levels`, only the nearest mip level is used.
INLINE void find_footprint(lookup *out, const sampler *sampler, const uv_gradients *given,
                           bool blends_levels, bool is_plain)
{
    const uv_gradients at = is_plain ? *given : transform_uvs(sampler->map, given);
    const ints wanted = level_of_detail(sampler, &at);
    out->footprint = (footprint){wrap(at.u, wrap_mode(sampler, 0, is_plain)),
                                 wrap(1 - at.v, wrap_mode(sampler, 1, is_plain)), wanted};
    ints lod = clamp(wanted, 0, (sampler->level_count - 1) * LOD_STEPS);
    if (!blends_levels)
        lod = (lod + LOD_STEPS / 2) & -LOD_STEPS;
    const ints finer = lod >> LOD_BITS;
    const words fraction = repeat_low_word(lod) << (16 - LOD_BITS) >> 1;
    store_ints(&out->levels, finer * ROW_OFFSET);
    out->lod_fraction = fraction;
    out->mipmap = sampler->mipmap;
    out->has_coarser = !all(equal((ints)fraction, splat_int(0)));
    out->has_one_level = all(equal(finer, splat_int(finer[0])));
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

// In TEXEL_STEPS, from the centre of the border's first texel.
INLINE ints texel_position(const sampler *sampler, const footprint *at, int32_t axis, floats size,
                           bool is_plain)
{
    const floats scaled = (axis ? at->down : at->across) * size;
    ints position = round_to_ints(scaled) + TEXEL_STEPS / 2;
    if (is_plain)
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
INLINE void find_square(square *square, const sampler *sampler, const footprint *at, columns level,
                        bool is_plain)
{
    const ints x = texel_position(sampler, at, 0, level.x, is_plain);
    const ints y = texel_position(sampler, at, 1, level.y, is_plain);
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
INLINE void plan_lookup(lookup *lookup, const sampler *sampler, bool is_plain)
{
    const mip_level *levels = sampler->levels;
    const footprint *at = &lookup->footprint;
    if (lookup->has_one_level) {
        const mip_level *level = &levels[lookup->levels.at[0] / ROW_OFFSET];
        find_square(&lookup->finer, sampler, at, repeat_level(level), is_plain);
        if (lookup->has_coarser)
            find_square(&lookup->coarser, sampler, at, repeat_level(level + 1), is_plain);
    } else {
        find_square(&lookup->finer, sampler, at, load_rows_at(levels, &lookup->levels), is_plain);
        find_square(&lookup->coarser, sampler, at, load_rows_at(levels + 1, &lookup->levels),
                    is_plain);
    }
}

// From `a` toward `b` by a fraction of 32768.
INLINE channels blend_channels(channels a, channels b, words fraction)
{
    return (channels){a.red_blue + multiply_fractions(b.red_blue - a.red_blue, (shorts)fraction),
                      a.alpha_green +
                          multiply_fractions(b.alpha_green - a.alpha_green, (shorts)fraction)};
}

INLINE channels sample_row(const uint32_t *texels, const square *square)
{
    return blend_pairs(join_pairs(texels, square->first.at),
                       join_pairs(texels, square->first.at + 2), square->across);
}

INLINE channels sample_square(const uint32_t *texels, const square *square)
{
    return blend_channels(sample_row(texels, square), sample_row(texels + STRIP_STRIDE, square),
                          square->down << (15 - TEXEL_BITS));
}

// Each channel is from 0 to 255. It is rounded only here, at the end.
INLINE channels sample(const lookup *lookup)
{
    channels sum = sample_square(lookup->mipmap->texels, &lookup->finer);
    if (lookup->has_coarser)
        sum = blend_channels(sum, sample_square(lookup->mipmap->texels, &lookup->coarser),
                             lookup->lod_fraction);
    const shorts unscale = (shorts){0} - (32768 / TEXEL_STEPS);
    return (channels){multiply_fractions(sum.red_blue, unscale),
                      multiply_fractions(sum.alpha_green, unscale)};
}

// Adds a texel's light, times `weight`, to `sum`.
INLINE columns add_texel(columns sum, ints texel, floats weight)
{
    return (columns){add_light(sum.x, to_floats(texel & 0xff0000), 1.0f / 0xff0000, weight),
                     add_light(sum.y, to_floats(texel & 0xff00), 1.0f / 0xff00, weight),
                     add_light(sum.z, to_floats(texel & 0xff), 1.0f / 0xff, weight),
                     mul_add(to_floats((ints)((uints)texel >> 24)), weight, sum.w)};
}

typedef struct texel_pair {
    ints left, right;
} texel_pair;

INLINE texel_pair fetch_row(const uint32_t *texels, const square *square)
{
    const floats low = join_pairs(texels, square->first.at),
                 high = join_pairs(texels, square->first.at + 2);
    return (texel_pair){(ints)even_lanes(low, high), (ints)odd_lanes(low, high)};
}

INLINE columns add_row(columns sum, texel_pair row, floats across, floats weight)
{
    return add_texel(add_texel(sum, row.left, weight - weight * across), row.right,
                     weight * across);
}

INLINE floats fraction_of(words value, int32_t steps)
{
    return to_floats((ints)value & UINT16_MAX) * (1 / (float)steps);
}

INLINE columns add_square(columns sum, const uint32_t *texels, const square *square, floats weight)
{
    const texel_pair top = fetch_row(texels, square),
                     bottom = fetch_row(texels + STRIP_STRIDE, square);
    // Painted areas and most of an emission map are even, and then one texel stands for all four.
    if (!any(has_bits((top.left ^ top.right) | (top.left ^ bottom.left) | (top.left ^ bottom.right),
                      -1)))
        return add_texel(sum, top.left, weight);
    const floats across = fraction_of(square->across, TEXEL_STEPS),
                 lower = fraction_of(square->down, TEXEL_STEPS) * weight;
    return add_row(add_row(sum, top, across, weight - lower), bottom, across, lower);
}

// Red, green and blue as linear light, and alpha. Each texel is decoded before it is blended.
INLINE columns sample_linear(const lookup *lookup)
{
    const uint32_t *texels = lookup->mipmap->texels;
    const floats coarser = fraction_of(lookup->lod_fraction, 32768);
    columns sum = add_square((columns){0}, texels, &lookup->finer, 1 - coarser);
    if (lookup->has_coarser)
        sum = add_square(sum, texels, &lookup->coarser, coarser);
    sum.w *= 1.0f / 255;
    return sum;
}

// A queue of texture lookups. They go through each step of sampling together, so that the branches
// of one step never wait on the arithmetic of the one before, and the cache misses overlap.

#define make_lookups KERNEL(make_lookups)

typedef enum lookup_flags {
    LOOKUP_ONE_LEVEL = 1, // Only the nearest mip level is filtered.
    LOOKUP_PRODUCT = 2,   // The colour is multiplied by what the result holds.
    LOOKUP_LINEAR = 4,    // The result is `columns`, as from sample_linear(), in all its lanes.
} lookup_flags;

typedef struct request {
    mask lanes;
    const sampler *sampler;
    const uv_gradients *uv;
    void *result;
    lookup_flags flags;
    lookup lookup;
} request;

enum { MAX_REQUESTS = 256 / LANES };

// Set the count to 0 first.
typedef struct lookup_queue {
    request requests[MAX_REQUESTS];
    uint32_t count;
} lookup_queue;

// Writes each request's colour into its lanes of its result: `ints` of 0xAARRGGBB, unless the flags
// say otherwise. Empties the queue.
void make_lookups(lookup_queue *queue);

// `uv` and `result` must last until the lookups are made.
INLINE void request_lookup(lookup_queue *queue, const sampler *sampler, const uv_gradients *uv,
                           mask lanes, lookup_flags flags, void *result)
{
    request *request = &queue->requests[queue->count];
    request->lanes = lanes;
    request->sampler = sampler;
    request->uv = uv;
    request->result = result;
    request->flags = flags;
    if (++queue->count == MAX_REQUESTS)
        make_lookups(queue);
}
