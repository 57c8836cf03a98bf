// A colour is a vec3 of red, green and blue, from 0 to 1.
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
