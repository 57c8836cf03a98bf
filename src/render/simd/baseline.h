// Four lanes: SSE2 or NEON. This is also the place to read what each operation means.
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#else
#include <arm_neon.h>
#endif

typedef ints mask;

INLINE ints choose_ints(mask mask, ints yes, ints no)
{
    return (mask & yes) | (~mask & no);
}

INLINE ints minimum_ints(ints a, ints b)
{
    return choose_ints(a < b, a, b);
}

INLINE ints maximum_ints(ints a, ints b)
{
    return choose_ints(a > b, a, b);
}

// Fused where the processor can.
INLINE floats mul_add(floats a, floats b, floats c)
{
    return a * b + c;
}

// A float of 2^23 or more is whole already, and may not fit in an integer.
INLINE floats round_down(floats value)
{
    const floats whole = __builtin_convertvector(__builtin_convertvector(value, ints), floats);
    const floats below = whole + __builtin_convertvector(whole > value, floats);
    return (floats)choose_ints((floats)((ints)value & INT32_MAX) < 0x1p23f, (ints)below,
                               (ints)value);
}

// Stops the compiler from merging the operation that made a vector with the one that uses it.
#define keep_in_register(value) ((void)0)

// Copies each lane's low 16 bits into its high 16 bits.
INLINE words repeat_low_word(ints value)
{
    return (words)((value & 0xffff) | (ints)((uints)value << 16));
}

// The 32-bit values at a vector of indices.
INLINE ints gather_at(const void *values, const uint32_t *indices)
{
    const int32_t *from = values;
    return (ints){from[indices[0]], from[indices[1]], from[indices[2]], from[indices[3]]};
}

// The same, where the indices are below SMALL_TABLE and the array has at least that many values.
#define gather_small gather_at

// Each lane that is named by `bits` gets its place among those lanes, and the others some number
// below LANES.
INLINE ints count_bits_below(uint32_t bits)
{
    const int32_t first = (bits & 1) != 0, second = (bits & 2) != 0, third = (bits & 4) != 0;
    return (ints){0, first, first + second, first + second + third};
}

// All the bits from number `first` up, which is from 0 to 30. SSE2 cannot shift each lane by its
// own count, so this makes the float that is minus 2 to that power.
INLINE ints bits_from(ints first)
{
    return __builtin_convertvector((floats)((first << 23) + (ints)(-1 - (floats){0})), ints);
}

// Stores the lanes named by `bits` side by side, and counts them. May write a whole vector.
INLINE uint32_t store_selected(void *to, ints value, uint32_t bits)
{
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < LANES; lane++) {
        ((int32_t *)to)[count] = value[lane];
        count += bits >> lane & 1;
    }
    return count;
}

// In wider vectors, these shuffles act on each run of four lanes alike.
#define interleave_low(a, b) __builtin_shufflevector(a, b, 0, 4, 1, 5)
#define interleave_high(a, b) __builtin_shufflevector(a, b, 2, 6, 3, 7)
#define low_pairs(a, b) __builtin_shufflevector(a, b, 0, 1, 4, 5)
#define high_pairs(a, b) __builtin_shufflevector(a, b, 2, 3, 6, 7)
#define even_lanes(a, b) __builtin_shufflevector(a, b, 0, 2, 4, 6)
#define odd_lanes(a, b) __builtin_shufflevector(a, b, 1, 3, 5, 7)

// Takes a column that was transposed from consecutive rows, and puts row i in lane i.
INLINE floats in_row_order(floats value)
{
    return value;
}

// Lanes i to i + 3 are the 16-byte row at offsets[i].
INLINE floats join_quads(const void *rows, const uint32_t *offsets)
{
    return load_quad(rows, offsets[0]);
}

// Each lane gets one field of the quad that begins at the lane given in `starts`.
INLINE floats pick_from_quads(floats quads, ints starts, int32_t field)
{
    (void)starts;
    return quads[field] - (floats){0};
}

// Lanes i to i + 3 are the two values at indices[i], and then the two at indices[i + 1].
INLINE floats join_pairs(const uint32_t *values, const uint32_t *indices)
{
    typedef uint64_t longs __attribute__((vector_size(16)));
    uint64_t low, high;
    memcpy(&low, values + indices[0], sizeof low);
    memcpy(&high, values + indices[1], sizeof high);
    return (floats)(longs){low, high};
}

// Lanes 4 x index to 4 x index + 3.
INLINE quad quad_of(floats value, size_t index)
{
    (void)index;
    return value;
}

// Blends each lane's two texels, which are laid out as join_pairs() leaves them, by `fraction` /
// TEXEL_STEPS. Returns each channel times -TEXEL_STEPS, because the wider instruction sets multiply
// by signed bytes, which can hold -128 and not 128.
INLINE channel_pairs blend_pairs(floats low, floats high, words fraction)
{
    const words first = (words)even_lanes(low, high), second = (words)odd_lanes(low, high);
    const words rest = fraction - TEXEL_STEPS;
    return (channel_pairs){(shorts)((first & 255) * rest - (second & 255) * fraction),
                           (shorts)((first >> 8) * rest - (second >> 8) * fraction)};
}

#ifdef __SSE2__

// a x b / 32768, rounded.
INLINE shorts multiply_fractions(shorts a, shorts b)
{
    const words high = (words)_mm_mulhi_epi16((__m128i)a, (__m128i)b), low = (words)a * (words)b;
    return (shorts)((high << 1) + (((low >> 14) + 1) >> 1));
}

// Stores past the caches, to an address that is aligned to a vector. Other threads see the value
// only after finish_streaming().
#define stream_floats(to, value) _mm_stream_ps((float *)(to), value)
#define finish_streaming _mm_sfence

#define minimum_floats _mm_min_ps
#define maximum_floats _mm_max_ps
#define square_root(value) ((floats)_mm_sqrt_ps(value))
#define rough_inverse_sqrt _mm_rsqrt_ps
#define mask_bits(mask) ((uint32_t)_mm_movemask_ps((floats)(mask)))
#define round_to_ints(value) ((ints)_mm_cvtps_epi32(value))
#define minimum_bytes(a, b) ((ints)_mm_min_epu8((__m128i)(a), (__m128i)(b)))
#define maximum_bytes(a, b) ((ints)_mm_max_epu8((__m128i)(a), (__m128i)(b)))

#else

INLINE floats minimum_floats(floats a, floats b)
{
    return (floats)choose_ints(a < b, (ints)a, (ints)b);
}

INLINE floats maximum_floats(floats a, floats b)
{
    return (floats)choose_ints(a > b, (ints)a, (ints)b);
}

// Good to 11 bits or more.
INLINE floats rough_inverse_sqrt(floats value)
{
    const floats estimate = vrsqrteq_f32(value);
    return estimate * vrsqrtsq_f32(value * estimate, estimate);
}

#define multiply_fractions vqrdmulhq_s16
#define stream_floats(to, value) vst1q_f32((float *)(to), value)
#define finish_streaming() ((void)0)
#define square_root vsqrtq_f32
// Bit i is lane i.
#define mask_bits(mask) ((uint32_t)vaddvq_s32((mask) & (ints){1, 2, 4, 8}))
#define round_to_ints(value) ((ints)vcvtnq_s32_f32(value))
#define minimum_bytes(a, b) ((ints)vminq_u8((uint8x16_t)(a), (uint8x16_t)(b)))
#define maximum_bytes(a, b) ((ints)vmaxq_u8((uint8x16_t)(a), (uint8x16_t)(b)))

#endif

// The maximum of two single numbers, with no branch.
INLINE float larger(float a, float b)
{
    return maximum_floats(a - (floats){0}, b - (floats){0})[0];
}

// Returns whether the `lanes`, of which there is at least one, have no more than QUADS values among
// them, and if so writes QUADS of their values that include them all. No value is negative, and the
// other lanes hold INT32_MAX.
INLINE bool find_few(int32_t *few, ints values, mask lanes)
{
    *few = values[__builtin_ctz(mask_bits(lanes))];
    return mask_bits(lanes & (values != *few)) == 0;
}
