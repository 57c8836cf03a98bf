// Trilinear texture filtering, one pixel a lane. Texels stay bytes throughout: each is split over
// two vectors of 16-bit words, so that one instruction blends two channels of every lane.
#pragma once

#include "render/kernels/stages.h"

typedef struct texels {
    words red_blue, alpha_green;
} texels;

// A texture coordinate, and how it changes from one pixel to the next.
typedef struct footprint {
    floats u, v;
    floats u_step_x, v_step_x, u_step_y, v_step_y;
} footprint;

// Where to look in one texture: from 0 to 1 across it and down it, and in 1/256 of a mip level.
typedef struct lookup {
    floats across, down;
    ints level;
} lookup;

INLINE texels split_texels(ints packed)
{
    return (texels){(words)packed & 255, (words)packed >> 8};
}

// By the low byte of `fraction`.
INLINE texels blend_texels(texels a, texels b, ints fraction)
{
    const words weight = (words)((fraction & 255) | (fraction & 255) << 16);
    return (texels){blend_words(a.red_blue, b.red_blue, weight),
                    blend_words(a.alpha_green, b.alpha_green, weight)};
}

// In 1/256 of a texel, from the centre of the border's first.
INLINE ints texel_position(floats fraction, ints size, bool is_clamped)
{
    const ints position = round_to_ints(fraction * to_floats(size << 8)) + 128;
    return is_clamped ? minimum(maximum(position, splat_int(256)), size << 8) : position;
}

INLINE texels sample_bilinear(const texture_map *map, const lookup *lookup, ints level)
{
    const texture *texture = map->texture;
    const ints width = look_up(texture->widths, level);
    const ints x = texel_position(lookup->across, width, map->is_clamped);
    const ints y = texel_position(lookup->down, look_up(texture->heights, level), map->is_clamped);
    const ints upper_index = look_up(texture->offsets, level) + (y >> 8) * (width + 2) + (x >> 8);
    lanes upper_indices, lower_indices;
    spill(&upper_indices, upper_index);
    spill(&lower_indices, upper_index + width + 2);
    const pairs upper = load_pairs(texture->texels, &upper_indices);
    const pairs lower = load_pairs(texture->texels, &lower_indices);
    return blend_texels(blend_texels(split_texels(upper.first), split_texels(upper.second), x),
                        blend_texels(split_texels(lower.first), split_texels(lower.second), x), y);
}

INLINE floats wrap(floats coordinate, bool is_clamped)
{
    if (is_clamped)
        return clamp(coordinate, 0, 1);
    const floats limited = clamp(coordinate, -1e9f, 1e9f);
    return limited - round_down(limited);
}

// The mip level is log2 of the texels crossed by the longer of a pixel's two sides. A float's bits
// are its log2 in fixed point, to within 0.09; halving that takes the square root.
INLINE lookup plan_lookup(const texture_map *map, const footprint *at)
{
    const texture *texture = map->texture;
    const float width = (float)texture->widths[0] * map->scale[0];
    const float height = (float)texture->heights[0] * map->scale[1];
    const floats xu = at->u_step_x * width, xv = at->v_step_x * height;
    const floats yu = at->u_step_y * width, yv = at->v_step_y * height;
    const floats squared = maximum(maximum(xu * xu + xv * xv, yu * yu + yv * yv), splat(1));
    return (lookup){
        .across = wrap(at->u * map->scale[0] + map->offset[0], map->is_clamped),
        .down = 1 - wrap(at->v * map->scale[1] + map->offset[1], map->is_clamped),
        .level = minimum(((ints)squared - (ints)splat(1)) >> (23 + 1 - 8),
                         splat_int((texture->level_count - 1) << 8)),
    };
}

INLINE texels sample_trilinear(const texture_map *map, const footprint *at)
{
    const lookup lookup = plan_lookup(map, at);
    const texels finer = sample_bilinear(map, &lookup, lookup.level >> 8);
    if (!any(has_bits(lookup.level, 255)))
        return finer;
    return blend_texels(finer, sample_bilinear(map, &lookup, (lookup.level >> 8) + 1),
                        lookup.level);
}
