// Colours and light. A colour is a vec3 of red, green and blue: either *stored* sRGB values from 0
// to 1, or linear light.
#pragma once

#include "render/passes/stages.h"

// Where a channel is in a packed colour.
typedef enum channel_shift { BLUE = 0, GREEN = 8, RED = 16, ALPHA = 24 } channel_shift;

INLINE floats unpack_channel(ints packed, channel_shift shift)
{
    return to_floats(packed >> (int32_t)shift & 255) * (1.0f / 255);
}

INLINE vec3 unpack_color(ints packed)
{
    return (vec3){unpack_channel(packed, RED), unpack_channel(packed, GREEN),
                  unpack_channel(packed, BLUE)};
}

INLINE ints pack_channel(floats value, channel_shift shift)
{
    return (ints)((uints)round_to_ints(clamp(value, 0, 1) * 255) << (uint32_t)shift);
}

// Returns 0xAARRGGBB.
INLINE ints pack_color(vec3 color, floats alpha)
{
    return pack_channel(alpha, ALPHA) | pack_channel(color.x, RED) | pack_channel(color.y, GREEN) |
           pack_channel(color.z, BLUE);
}

// Keeps a division by an alpha of 0 finite.
#define LEAST_DIVISOR 1e-6f

// Near black, sRGB is this many times the light, up to this much light.
#define SRGB_TOE_SLOPE 12.92f
#define SRGB_TOE_END 0.0031308f

// sRGB is a straight line near black and then a power. The curves here are polynomials that are
// within 0.35 of one of sRGB's 255 steps, and a round trip is within 0.22.
//
// This returns `sum` plus `weight` times the light that the stored `value` x `scale` stands for. A
// constant scale is folded into the polynomial.
INLINE floats add_light(floats sum, floats value, float scale, floats weight)
{
    const float squared = scale * scale;
    floats slope = mul_add(value, splat(-0.25545688f * squared * squared),
                           splat(0.77487914f * squared * scale));
    slope = mul_add(slope, value, splat(0.42555609f * squared));
    slope = mul_add(slope, value, splat(0.05201431f * scale));
    return mul_add(value * weight, maximum(slope, splat(scale / SRGB_TOE_SLOPE)), sum);
}

INLINE floats decode_channel(floats stored)
{
    return add_light(splat(0), stored, 1, splat(1));
}

// Adds a texel's light, times `weight`, to `sum`.
INLINE columns add_texel(columns sum, ints texel, floats weight)
{
    return (columns){add_light(sum.x, to_floats(texel & 0xff0000), 1.0f / 0xff0000, weight),
                     add_light(sum.y, to_floats(texel & 0xff00), 1.0f / 0xff00, weight),
                     add_light(sum.z, to_floats(texel & 0xff), 1.0f / 0xff, weight),
                     mul_add(to_floats((ints)((uints)texel >> 24)), weight, sum.w)};
}

// A texel and its neighbour to the right.
typedef struct texel_pair {
    ints left, right;
} texel_pair;

INLINE texel_pair fetch_row(const uint32_t *texels, const lane_array *first)
{
    const floats low = join_pairs(texels, first->at), high = join_pairs(texels, first->at + 2);
    return (texel_pair){(ints)even_lanes(low, high), (ints)odd_lanes(low, high)};
}

INLINE columns add_row(columns sum, texel_pair row, floats across, floats weight)
{
    return add_texel(add_texel(sum, row.left, weight - weight * across), row.right,
                     weight * across);
}

// Takes light that is at most 1 to a stored value from 0 to `scale`.
INLINE floats encode_channel(floats linear, float scale)
{
    linear = maximum(linear, splat(0));
    const floats root = square_root(maximum(linear, splat(SRGB_TOE_END)));
    floats curve = mul_add(root, splat(-0.26158759f * scale), splat(0.76512988f * scale));
    curve = mul_add(curve, root, splat(-0.90896897f * scale));
    curve = mul_add(curve, root, splat(1.44236038f * scale));
    curve = mul_add(curve, root, splat(-0.0364672f * scale));
    return minimum(curve, linear * (SRGB_TOE_SLOPE * scale));
}

INLINE vec3 decode_srgb(vec3 stored)
{
    return (vec3){decode_channel(stored.x), decode_channel(stored.y), decode_channel(stored.z)};
}

// Light above 1 is clipped.
INLINE vec3 encode_srgb(vec3 linear)
{
    linear = at_most(linear, gray(splat(1)));
    return (vec3){encode_channel(linear.x, 1), encode_channel(linear.y, 1),
                  encode_channel(linear.z, 1)};
}

// Takes light that is at most 1 to 0xffRRGGBB.
INLINE ints pack_light(vec3 linear)
{
    return round_to_ints(encode_channel(linear.x, 255)) << 16 |
           round_to_ints(encode_channel(linear.y, 255)) << 8 |
           round_to_ints(encode_channel(linear.z, 255)) | (int32_t)0xff000000;
}

INLINE floats brightest(vec3 color)
{
    return maximum(color.x, maximum(color.y, color.z));
}

INLINE floats least(vec3 color)
{
    return minimum(color.x, minimum(color.y, color.z));
}

// The Khronos PBR Neutral tone curve. It takes off the grey that any surface reflects, so that a
// base colour comes out as it went in, and above a knee it eases highlights toward white.
#define TONE_GREY 0.04f
#define TONE_KNEE (0.8f - TONE_GREY)
#define TONE_WHITENING 0.15f

// `tone`, from 0 to 1, is how much of the curve's effect to apply.
INLINE vec3 tone_map(vec3 light, floats tone)
{
    const floats grey = minimum(least(light), splat(2 * TONE_GREY));
    light = subtract(light, gray(tone * grey * mul_add(grey, splat(-0.25f / TONE_GREY), splat(1))));
    const floats peak = maximum(brightest(light), splat(TONE_KNEE));
    if (!any(less(splat(TONE_KNEE), peak)))
        return light;
    const float room = 1 - TONE_KNEE;
    const floats eased = 1 - room * room / (peak + (room - TONE_KNEE));
    const floats kept = 1 / mul_add(peak - eased, splat(TONE_WHITENING), splat(1));
    return scale_add(light, mul_add(eased * kept / peak, tone, 1 - tone),
                     gray(eased * (1 - kept) * tone));
}

// What a stamp sends to the eye. In the studio it is linear light, after the exposure and before
// the tone curve. The other shadings use only `total`, for stored values.
typedef struct pixel_light {
    vec3 total;
    // The part of the total that occlusion leaves alone: all but what surfaces reflect.
    vec3 emitted;
    // How much of the tone curve applies: 1 for a lit surface, 0 for what must show its own colour,
    // and in between where a translucent surface of one kind lies over the other kind.
    floats tone;
} pixel_light;

// The translucent layers of a stamp that have been shaded so far, from the front.
typedef struct layer_stack {
    pixel_light light;
    vec3 passing; // The share of the light from behind them that reaches the eye.
} layer_stack;

_Static_assert(sizeof(pixel_light) == PIXEL_LIGHT_FLOATS * sizeof(floats) &&
                   sizeof(layer_stack) == LAYER_STACK_FLOATS * sizeof(floats),
               "the tile has room for them");

INLINE pixel_light *opaque_light_at(tile *tile, size_t index)
{
    return (pixel_light *)(tile->opaque_light + index * PIXEL_LIGHT_FLOATS);
}

INLINE layer_stack *stack_memory(tile *tile, size_t index)
{
    return (layer_stack *)(tile->layers.stacks + index * LAYER_STACK_FLOATS);
}

INLINE const layer_stack *layer_stack_at(tile *tile, size_t index)
{
    return stack_memory(tile, tile->layers.is_stacked[index / LANES] ? index : TILE_PIXELS);
}

INLINE pixel_light choose_light(mask mask, pixel_light yes, pixel_light no)
{
    return (pixel_light){choose_vec3(mask, yes.total, no.total),
                         choose_vec3(mask, yes.emitted, no.emitted),
                         choose(mask, yes.tone, no.tone)};
}

INLINE void store_light(pixel_light *to, pixel_light light)
{
    store_vec3(&to->total, light.total);
    store_vec3(&to->emitted, light.emitted);
    to->tone = light.tone;
}

INLINE void store_light_where(pixel_light *to, mask lanes, pixel_light light)
{
    if (all(lanes))
        store_light(to, light);
    else
        store_light(to, choose_light(lanes, light, *to));
}

// The stack's own light, and what it lets pass of the light `behind` it.
INLINE pixel_light put_behind(const layer_stack *stack, pixel_light behind)
{
    return (pixel_light){multiply_add(behind.total, stack->passing, stack->light.total),
                         multiply_add(behind.emitted, stack->passing, stack->light.emitted),
                         mul_add(behind.tone, brightest(stack->passing), stack->light.tone)};
}

// Puts one more layer at the back of a stamp's stack, in the lanes that the layer covers.
INLINE void add_layer(tile *tile, size_t index, mask lanes, pixel_light light, vec3 passing)
{
    const layer_stack *stack = layer_stack_at(tile, index);
    layer_stack *to = stack_memory(tile, index);
    tile->layers.is_stacked[index / LANES] = true;
    if (stack != to && all(lanes)) {
        if (tile->layers.keeps_emitted)
            store_vec3(&to->light.emitted, light.emitted);
        store_vec3(&to->light.total, light.total);
        to->light.tone = light.tone;
        store_vec3(&to->passing, passing);
        return;
    }
    const pixel_light sum = put_behind(stack, light);
    if (tile->layers.keeps_emitted)
        store_vec3(&to->light.emitted, choose_vec3(lanes, sum.emitted, stack->light.emitted));
    store_vec3(&to->light.total, choose_vec3(lanes, sum.total, stack->light.total));
    to->light.tone = choose(lanes, sum.tone, stack->light.tone);
    store_vec3(&to->passing, choose_vec3(lanes, multiply(stack->passing, passing), stack->passing));
}

// A stamp as it will be displayed, before it is encoded. All values are from 0 to 1, and colours
// are premultiplied by alpha.
typedef struct developed {
    vec3 color;
    vec3 emitted; // The part of `color` that occlusion leaves alone.
    floats alpha;
} developed;

#define develop_sample KERNEL(develop_sample)

// Develops what this frame drew in one stamp. The lanes where it drew nothing mean nothing.
void develop_sample(developed *stamp, const frame *frame, tile *tile, size_t index);

INLINE developed unpack_backdrop(ints packed, bool is_physical)
{
    const floats alpha = unpack_channel(packed, ALPHA);
    const vec3 stored = unpack_color(packed);
    const vec3 color = scale(is_physical ? decode_srgb(stored) : stored, alpha);
    return (developed){color, color, alpha};
}

INLINE ints pack_developed(vec3 color, floats alpha, bool is_physical)
{
    if (is_physical && !any(less(alpha, splat(1))))
        return pack_light(at_most(color, gray(splat(1))));
    color = scale(color, 1 / maximum(alpha, splat(LEAST_DIVISOR)));
    return pack_color(is_physical ? encode_srgb(color) : color, alpha);
}
