// A colour is a vec3 of red, green and blue, from 0 to 1: stored sRGB values, or linear light.
#pragma once

#include "render/simd/vec3.h"

INLINE floats unpack_channel(ints packed, int32_t shift)
{
    return to_floats(packed >> shift & 255) * (1.0f / 255);
}

INLINE vec3 unpack_color(ints packed)
{
    return (vec3){unpack_channel(packed, 16), unpack_channel(packed, 8), unpack_channel(packed, 0)};
}

INLINE ints pack_channel(floats value, int32_t shift)
{
    return (ints)((uints)round_to_ints(clamp(value, 0, 1) * 255) << shift);
}

// As 0xAARRGGBB.
INLINE ints pack_color(vec3 color, floats alpha)
{
    return pack_channel(alpha, 24) | pack_channel(color.x, 16) | pack_channel(color.y, 8) |
           pack_channel(color.z, 0);
}

// sRGB is a straight line near black and then a power. The curves here are polynomials that are
// within 0.35 of one of its 255 steps, and there and back is within 0.22.
//
// This adds `weight` times the light that `value` x `scale` stands for. A constant scale is folded
// into the polynomial.
INLINE floats add_light(floats sum, floats value, float scale, floats weight)
{
    const float squared = scale * scale;
    floats slope = mul_add(value, splat(-0.25545688f * squared * squared),
                           splat(0.77487914f * squared * scale));
    slope = mul_add(slope, value, splat(0.42555609f * squared));
    slope = mul_add(slope, value, splat(0.05201431f * scale));
    return mul_add(value * weight, maximum(slope, splat(scale / 12.92f)), sum);
}

INLINE floats decode_channel(floats stored)
{
    return add_light(splat(0), stored, 1, splat(1));
}

// From light that is at most 1, to a value from 0 to `scale`.
INLINE floats encode_channel(floats linear, float scale)
{
    linear = maximum(linear, splat(0));
    const floats root = square_root(maximum(linear, splat(0.0031308f)));
    floats curve = mul_add(root, splat(-0.26158759f * scale), splat(0.76512988f * scale));
    curve = mul_add(curve, root, splat(-0.90896897f * scale));
    curve = mul_add(curve, root, splat(1.44236038f * scale));
    curve = mul_add(curve, root, splat(-0.0364672f * scale));
    return minimum(curve, linear * (12.92f * scale));
}

INLINE vec3 decode_srgb(vec3 stored)
{
    return (vec3){decode_channel(stored.x), decode_channel(stored.y), decode_channel(stored.z)};
}

// What is above 1 becomes 1.
INLINE vec3 encode_srgb(vec3 linear)
{
    return (vec3){encode_channel(minimum(linear.x, splat(1)), 1),
                  encode_channel(minimum(linear.y, splat(1)), 1),
                  encode_channel(minimum(linear.z, splat(1)), 1)};
}

// From light that is at most 1, to 0xffRRGGBB.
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
