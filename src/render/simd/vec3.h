// A 3D vector in each lane.
#pragma once

#include "render/simd/simd.h"

typedef struct triple {
    floats x, y, z;
} triple;

INLINE triple splat_triple(const float xyz[3])
{
    return (triple){splat(xyz[0]), splat(xyz[1]), splat(xyz[2])};
}

INLINE triple gray(floats value)
{
    return (triple){value, value, value};
}

INLINE triple subtract(triple a, triple b)
{
    return (triple){a.x - b.x, a.y - b.y, a.z - b.z};
}

INLINE triple scale(triple a, floats factor)
{
    return (triple){a.x * factor, a.y * factor, a.z * factor};
}

INLINE triple multiply(triple a, triple b)
{
    return (triple){a.x * b.x, a.y * b.y, a.z * b.z};
}

// a x factor + sum.
INLINE triple scale_add(triple a, floats factor, triple sum)
{
    return (triple){mul_add(a.x, factor, sum.x), mul_add(a.y, factor, sum.y),
                    mul_add(a.z, factor, sum.z)};
}

INLINE triple choose_triple(mask mask, triple yes, triple no)
{
    return (triple){choose(mask, yes.x, no.x), choose(mask, yes.y, no.y),
                    choose(mask, yes.z, no.z)};
}

INLINE floats dot(triple a, triple b)
{
    return mul_add(a.x, b.x, mul_add(a.y, b.y, a.z * b.z));
}

INLINE triple cross(triple a, triple b)
{
    return (triple){mul_add(a.y, b.z, -a.z * b.y), mul_add(a.z, b.x, -a.x * b.z),
                    mul_add(a.x, b.y, -a.y * b.x)};
}

// Zero stays zero.
INLINE floats inverse_length(triple a)
{
    return inverse_sqrt(maximum(dot(a, a), splat(1e-36f)));
}

INLINE triple normalize(triple a)
{
    return scale(a, inverse_length(a));
}
