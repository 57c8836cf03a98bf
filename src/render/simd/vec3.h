// A 3D vector in each lane.
#pragma once

#include "render/simd/simd.h"

typedef struct vec3 {
    floats x, y, z;
} vec3;

INLINE vec3 splat_vec3(const float xyz[3])
{
    return (vec3){splat(xyz[0]), splat(xyz[1]), splat(xyz[2])};
}

// GCC may assign a whole struct in pieces of 16 bytes, and loading one of its vectors then stalls.
INLINE void store_vec3(vec3 *to, vec3 value)
{
    to->x = value.x;
    to->y = value.y;
    to->z = value.z;
}

INLINE vec3 gray(floats value)
{
    return (vec3){value, value, value};
}

INLINE vec3 add(vec3 a, vec3 b)
{
    return (vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

INLINE vec3 subtract(vec3 a, vec3 b)
{
    return (vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

INLINE vec3 scale(vec3 a, floats factor)
{
    return (vec3){a.x * factor, a.y * factor, a.z * factor};
}

INLINE vec3 multiply(vec3 a, vec3 b)
{
    return (vec3){a.x * b.x, a.y * b.y, a.z * b.z};
}

// a x factor + sum.
INLINE vec3 scale_add(vec3 a, floats factor, vec3 sum)
{
    return (vec3){mul_add(a.x, factor, sum.x), mul_add(a.y, factor, sum.y),
                  mul_add(a.z, factor, sum.z)};
}

INLINE vec3 multiply_add(vec3 a, vec3 b, vec3 sum)
{
    return (vec3){mul_add(a.x, b.x, sum.x), mul_add(a.y, b.y, sum.y), mul_add(a.z, b.z, sum.z)};
}

INLINE vec3 mix(vec3 from, vec3 to, floats share)
{
    return scale_add(subtract(to, from), share, from);
}

INLINE vec3 choose_vec3(mask mask, vec3 yes, vec3 no)
{
    return (vec3){choose(mask, yes.x, no.x), choose(mask, yes.y, no.y), choose(mask, yes.z, no.z)};
}

INLINE floats dot(vec3 a, vec3 b)
{
    return mul_add(a.x, b.x, mul_add(a.y, b.y, a.z * b.z));
}

// A 3x3 matrix, given by its rows, times a vector.
INLINE vec3 rotate(const float rows[3][3], vec3 v)
{
    return (vec3){dot(splat_vec3(rows[0]), v), dot(splat_vec3(rows[1]), v),
                  dot(splat_vec3(rows[2]), v)};
}

INLINE vec3 cross(vec3 a, vec3 b)
{
    return (vec3){mul_add(a.y, b.z, -a.z * b.y), mul_add(a.z, b.x, -a.x * b.z),
                  mul_add(a.x, b.y, -a.y * b.x)};
}

// These two are never fused, so their signs are the same on every instruction set.
INLINE floats exact_dot(vec3 a, vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

INLINE vec3 exact_cross(vec3 a, vec3 b)
{
    return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// The least of each pair of components.
INLINE vec3 at_most(vec3 a, vec3 limit)
{
    return (vec3){minimum(a.x, limit.x), minimum(a.y, limit.y), minimum(a.z, limit.z)};
}

// Shorter vectors count as this long, so that zero is normalised to zero.
#define LEAST_SQUARED_LENGTH 1e-36f

INLINE floats inverse_length(vec3 a)
{
    return inverse_sqrt(maximum(dot(a, a), splat(LEAST_SQUARED_LENGTH)));
}

INLINE vec3 normalize(vec3 a)
{
    return scale(a, inverse_length(a));
}

// Slower than normalize(), but a vector along an axis comes out as exactly 1 on every processor.
INLINE vec3 normalize_exactly(vec3 a)
{
    const floats length = square_root(exact_dot(a, a));
    return (vec3){a.x / length, a.y / length, a.z / length};
}
