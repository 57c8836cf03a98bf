// Sixteen lanes. baseline.h says what each operation means.
#pragma once

#include <immintrin.h>

typedef __mmask16 mask;

#define ON_INTEGERS(intrinsic, a, b) ((ints)intrinsic((__m512i)(a), (__m512i)(b)))
#define minimum_bytes(a, b) ON_INTEGERS(_mm512_min_epu8, a, b)
#define maximum_bytes(a, b) ON_INTEGERS(_mm512_max_epu8, a, b)
#define equal(a, b) _mm512_cmpeq_epi32_mask((__m512i)(a), (__m512i)(b))
#define negate _knot_mask16
#define mask_bits(mask) ((uint32_t)(mask))

#define minimum_floats _mm512_min_ps
#define maximum_floats _mm512_max_ps
#define mul_add _mm512_fmadd_ps
#define rough_inverse_sqrt _mm512_rsqrt14_ps
#define square_root(value) ((floats)_mm512_sqrt_ps(value))
#define round_down _mm512_floor_ps
#define round_to_ints(value) ((ints)_mm512_cvtps_epi32(value))
#define gather_at(values, at) ((ints)_mm512_i32gather_epi32(_mm512_loadu_si512(at), values, 4))

#define interleave_low _mm512_unpacklo_ps
#define interleave_high _mm512_unpackhi_ps
#define low_pairs(a, b) _mm512_shuffle_ps(a, b, 0x44)
#define high_pairs(a, b) _mm512_shuffle_ps(a, b, 0xee)
#define even_lanes(a, b) _mm512_shuffle_ps(a, b, 0x88)
#define odd_lanes(a, b) _mm512_shuffle_ps(a, b, 0xdd)

INLINE mask less_floats(floats a, floats b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

INLINE mask less_ints(ints a, ints b)
{
    return _mm512_cmplt_epi32_mask((__m512i)a, (__m512i)b);
}

INLINE ints choose_ints(mask mask, ints yes, ints no)
{
    return (ints)_mm512_mask_mov_epi32((__m512i)no, mask, (__m512i)yes);
}

INLINE ints minimum_ints(ints a, ints b)
{
    return ON_INTEGERS(_mm512_min_epi32, a, b);
}

INLINE ints maximum_ints(ints a, ints b)
{
    return ON_INTEGERS(_mm512_max_epi32, a, b);
}

#define multiply_fractions(a, b) ((shorts)ON_INTEGERS(_mm512_mulhrs_epi16, a, b))
#define stream_floats(to, value) _mm512_stream_ps((float *)(to), value)
#define finish_streaming _mm_sfence

INLINE ints shuffle_bytes(ints value, __m128i order)
{
    return ON_INTEGERS(_mm512_shuffle_epi8, value, _mm512_broadcast_i32x4(order));
}

INLINE words repeat_low_word(ints value)
{
    return (words)shuffle_bytes(value,
                                _mm_setr_epi8(0, 1, 0, 1, 4, 5, 4, 5, 8, 9, 8, 9, 12, 13, 12, 13));
}

// Each channel's two bytes are put side by side, for one instruction to weigh and add.
INLINE channels blend_pairs(floats low, floats high, words fraction)
{
    const __m128i order = _mm_setr_epi8(0, 4, 2, 6, 1, 5, 3, 7, 8, 12, 10, 14, 9, 13, 11, 15);
    const floats a = (floats)shuffle_bytes((ints)low, order),
                 b = (floats)shuffle_bytes((ints)high, order);
    const words weights = TEXEL_STEPS - fraction * 255; // The bytes fraction - 128 and -fraction.
    return (channels){(shorts)ON_INTEGERS(_mm512_maddubs_epi16, even_lanes(a, b), weights),
                      (shorts)ON_INTEGERS(_mm512_maddubs_epi16, odd_lanes(a, b), weights)};
}

INLINE quad quad_of(floats value, size_t index)
{
    if (index < 2)
        return index ? _mm512_extractf32x4_ps(value, 1) : _mm512_castps512_ps128(value);
    return index == 2 ? _mm512_extractf32x4_ps(value, 2) : _mm512_extractf32x4_ps(value, 3);
}

// Compressing straight to memory is microcoded on Zen 4.
INLINE uint32_t store_selected(void *to, ints value, uint32_t bits)
{
    _mm512_storeu_si512(to, _mm512_mask_compress_epi32((__m512i)value, (mask)bits, (__m512i)value));
    return (uint32_t)__builtin_popcount(bits);
}

INLINE floats join_quads(const void *rows, const uint32_t *offsets)
{
    floats joined = _mm512_castps128_ps512(load_quad(rows, offsets[0]));
    joined = _mm512_insertf32x4(joined, load_quad(rows, offsets[4]), 1);
    joined = _mm512_insertf32x4(joined, load_quad(rows, offsets[8]), 2);
    return _mm512_insertf32x4(joined, load_quad(rows, offsets[12]), 3);
}

INLINE floats join_pairs(const uint32_t *values, const uint32_t *indices)
{
    __m512i joined = _mm512_broadcastq_epi64(_mm_loadu_si64(values + indices[0]));
#pragma GCC unroll 8
    for (uint32_t pair = 1; pair < 8; pair++)
        joined =
            _mm512_mask_broadcastq_epi64(joined, (__mmask8)(1u << pair),
                                         _mm_loadu_si64(values + indices[pair / 2 * 4 + pair % 2]));
    return (floats)joined;
}

INLINE floats in_row_order(floats value)
{
    return __builtin_shufflevector(value, value, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11,
                                   15);
}
