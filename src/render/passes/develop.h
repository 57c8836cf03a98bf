// What developing a draft and developing a still have in common.
#pragma once

#include "render/shading/color.h"

#define develop_sample KERNEL(develop_sample)

// A stamp as it will be displayed, before it is encoded. All values are from 0 to 1, and colours
// are premultiplied by alpha.
typedef struct developed {
    vec3 color;
    vec3 emitted; // The part of `color` that occlusion leaves alone.
    floats alpha;
} developed;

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
