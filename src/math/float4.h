// Four floats in one register, as every processor has. Arithmetic on them is the compiler's own.
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

typedef float float4 __attribute__((vector_size(16)));
typedef int32_t int4 __attribute__((vector_size(16)));
typedef uint32_t uint4 __attribute__((vector_size(16)));

static inline float4 float4_load(const void *from)
{
    float4 value;
    memcpy(&value, from, sizeof value);
    return value;
}

// The compiler makes one instruction of each of these loops. With a NaN the first two give `b`.
static inline float4 float4_minimum(float4 a, float4 b)
{
    for (int i = 0; i < 4; i++)
        a[i] = a[i] < b[i] ? a[i] : b[i];
    return a;
}

static inline float4 float4_maximum(float4 a, float4 b)
{
    for (int i = 0; i < 4; i++)
        a[i] = a[i] > b[i] ? a[i] : b[i];
    return a;
}

static inline float4 float4_sqrt(float4 a)
{
    for (int i = 0; i < 4; i++)
        a[i] = sqrtf(a[i]);
    return a;
}

// Swaps the rows and the columns of a 4x4 matrix.
static inline void float4_transpose(float4 rows[4])
{
    const float4 a = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
    const float4 b = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
    const float4 c = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
    const float4 d = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
    rows[0] = __builtin_shufflevector(a, c, 0, 1, 4, 5);
    rows[1] = __builtin_shufflevector(a, c, 2, 3, 6, 7);
    rows[2] = __builtin_shufflevector(b, d, 0, 1, 4, 5);
    rows[3] = __builtin_shufflevector(b, d, 2, 3, 6, 7);
}
