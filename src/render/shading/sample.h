// Trilinear texture filtering, one pixel a lane. Texels stay bytes throughout: each is split over
// two vectors of 16-bit words, so that one instruction blends two channels of every lane.
#pragma once

#include "render/passes/stages.h"

// A texture coordinate, and how it changes from one pixel to the next.
typedef struct texture_spot {
    floats u, v;
    floats u_step_x, v_step_x, u_step_y, v_step_y;
} texture_spot;

// The four texels around a point in one mip level: a pair above it and a pair below.
typedef struct square {
    lanes upper, lower;
    words across, down; // Where the point is among them, in 256ths.
} square;

typedef struct lookup {
    square finer, coarser;
    words coarseness;
    const uint32_t *texels;
    bool has_coarser;
} lookup;

typedef struct texels {
    words red_blue, alpha_green;
} texels;

// The low byte, for both words of a lane.
INLINE words weight_of(ints fraction)
{
    return (words)((fraction & 255) | (fraction & 255) << 16);
}

// From 0 to 1 across the image and down it.
typedef struct place {
    floats across, down;
} place;

INLINE floats wrap(floats coordinate, bool is_clamped)
{
    if (is_clamped)
        return clamp(coordinate, 0, 1);
    const floats limited = clamp(coordinate, -1e9f, 1e9f);
    return limited - round_down(limited);
}

INLINE place place_in(const texture_map *map, const texture_spot *at)
{
    return (place){wrap(at->u * map->scale[0] + map->offset[0], map->wrap[0] == WRAP_CLAMP),
                   1 - wrap(at->v * map->scale[1] + map->offset[1], map->wrap[0] == WRAP_CLAMP)};
}

// In 256ths. It is log2 of the texels crossed by the longer of a pixel's two sides. A float's bits
// are its log2 in fixed point, to within 0.09; halving that takes the square root.
INLINE ints mip_level(const texture_map *map, const texture_spot *at)
{
    const mipmap *texture = texture_mipmap(map->texture);
    const float width = (float)texture->widths[0] * map->scale[0];
    const float height = (float)texture->heights[0] * map->scale[1];
    const floats xu = at->u_step_x * width, xv = at->v_step_x * height;
    const floats yu = at->u_step_y * width, yv = at->v_step_y * height;
    const floats squared = maximum(maximum(xu * xu + xv * xv, yu * yu + yv * yv), splat(1));
    return minimum(((ints)squared - (ints)splat(1)) >> (23 + 1 - 8),
                   splat_int((texture->level_count - 1) << 8));
}

// In 256ths of a texel, from the centre of the border's first.
INLINE ints texel_position(floats fraction, ints size, bool is_clamped)
{
    const ints position = round_to_ints(fraction * to_floats(size << 8)) + 128;
    return is_clamped ? minimum(maximum(position, splat_int(256)), size << 8) : position;
}

INLINE void find_square(square *square, const texture_map *map, place place, ints level)
{
    const mipmap *texture = texture_mipmap(map->texture);
    const ints width = look_up(texture->widths, level), stride = width + 2;
    const ints x = texel_position(place.across, width, map->wrap[0] == WRAP_CLAMP);
    const ints y =
        texel_position(place.down, look_up(texture->heights, level), map->wrap[0] == WRAP_CLAMP);
    const ints upper = look_up(texture->offsets, level) + (y >> 8) * stride + (x >> 8);
    spill_into(&square->upper, upper);
    spill_into(&square->lower, upper + stride);
    square->across = weight_of(x);
    square->down = weight_of(y);
}

INLINE void plan_trilinear(lookup *lookup, const texture_map *map, const texture_spot *at)
{
    const place place = place_in(map, at);
    const ints level = mip_level(map, at);
    lookup->texels = texture_mipmap(map->texture)->texels;
    lookup->has_coarser = any(has_bits(level, 255));
    lookup->coarseness = weight_of(level);
    find_square(&lookup->finer, map, place, level >> 8);
    if (lookup->has_coarser)
        find_square(&lookup->coarser, map, place, (level >> 8) + 1);
}

// In the nearest mip level alone.
INLINE void plan_bilinear(lookup *lookup, const texture_map *map, const texture_spot *at)
{
    lookup->texels = texture_mipmap(map->texture)->texels;
    lookup->has_coarser = false;
    find_square(&lookup->finer, map, place_in(map, at), (mip_level(map, at) + 128) >> 8);
}

INLINE texels split_texels(ints packed)
{
    return (texels){(words)packed & 255, (words)packed >> 8};
}

INLINE texels blend_texels(texels a, texels b, words weight)
{
    return (texels){blend_words(a.red_blue, b.red_blue, weight),
                    blend_words(a.alpha_green, b.alpha_green, weight)};
}

INLINE texels sample_pair(const uint32_t *texels, const lanes *indices, words weight)
{
    const pairs pairs = load_pairs(texels, indices);
    return blend_texels(split_texels(pairs.first), split_texels(pairs.second), weight);
}

INLINE texels sample_square(const uint32_t *texels, const square *square)
{
    return blend_texels(sample_pair(texels, &square->upper, square->across),
                        sample_pair(texels, &square->lower, square->across), square->down);
}

INLINE texels sample(const lookup *lookup)
{
    const texels finer = sample_square(lookup->texels, &lookup->finer);
    if (!lookup->has_coarser)
        return finer;
    return blend_texels(finer, sample_square(lookup->texels, &lookup->coarser), lookup->coarseness);
}
