// Eight lanes with AVX2, or sixteen with AVX-512. baseline.h and simd.h say what each operation
// means.
#pragma once

#include <immintrin.h>
#include <stddef.h>

#if LANES == 16

typedef __mmask16 mask;
typedef __m512i integer_register;

#define INTRINSIC(name) _mm512_##name
#define equal(a, b) _mm512_cmpeq_epi32_mask((__m512i)(a), (__m512i)(b))
#define negate _knot_mask16
#define rough_inverse_sqrt _mm512_rsqrt14_ps
#define round_down _mm512_floor_ps
#define pick_lanes(value, lanes) ((floats)_mm512_permutexvar_ps((__m512i)(lanes), value))
#define repeat_quad _mm512_broadcast_i32x4
#define gather_at(values, at) ((ints)_mm512_i32gather_epi32(_mm512_loadu_si512(at), values, 4))

// GCC 12 may merge a comparison with the widening of its result, spill only the low 16 bits, and
// read back all 32. Naming the instruction keeps the two operations apart.
INLINE uint32_t mask_bits(mask mask)
{
    uint32_t bits;
    __asm__("kmovw %1, %0" : "=r"(bits) : "k"(mask));
    return bits;
}

INLINE bool any(mask mask)
{
    return !_kortestz_mask16_u8(mask, mask);
}

INLINE bool all(mask mask)
{
    return _kortestc_mask16_u8(mask, mask);
}

INLINE mask has_bits(ints value, int32_t bits)
{
    return _mm512_test_epi32_mask((__m512i)value, _mm512_set1_epi32(bits));
}

INLINE bool find_few(int32_t *few, ints values, mask lanes)
{
    const __m512i all = (__m512i)values, repeats = _mm512_conflict_epi32(all);
    const mask firsts = _mm512_mask_testn_epi32_mask(lanes, repeats, repeats);
    // The places that are left over repeat the first value.
    const __m128i packed =
        _mm512_castsi512_si128(_mm512_mask_compress_epi32(_mm512_set1_epi32(-1), firsts, all));
    _mm_storeu_si128((__m128i *)few,
                     (__m128i)_mm_blendv_ps((__m128)packed, (__m128)_mm_broadcastd_epi32(packed),
                                            (__m128)packed));
    return __builtin_popcount(mask_bits(firsts)) <= QUADS;
}

INLINE mask mask_from_bits(uint32_t bits)
{
    return (mask)bits;
}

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

INLINE quad quad_of(floats value, size_t index)
{
    if (index < 2)
        return index ? _mm512_extractf32x4_ps(value, 1) : _mm512_castps512_ps128(value);
    return index == 2 ? _mm512_extractf32x4_ps(value, 2) : _mm512_extractf32x4_ps(value, 3);
}

#define store_where(to, mask, value) _mm512_mask_storeu_epi32(to, mask, (__m512i)(value))

// Compressing straight to memory is microcoded on Zen 4.
INLINE uint32_t store_selected(void *to, ints value, uint32_t bits)
{
    _mm512_storeu_si512(to, _mm512_mask_compress_epi32((__m512i)value, (mask)bits, (__m512i)value));
    return (uint32_t)__builtin_popcount(bits);
}

INLINE ints count_bits_below(uint32_t bits)
{
    return (ints)_mm512_maskz_expand_epi32(
        (mask)bits, (__m512i)(ints){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
}

// The table is read into eight registers, whose lanes can be picked in a fifth of a gather's time.
INLINE ints gather_small(const int32_t *values, const uint32_t *at)
{
    const __m512i indices = _mm512_loadu_si512(at);
    ints picked[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        picked[i] = (ints)_mm512_permutex2var_epi32(_mm512_loadu_si512(values + 32 * i), indices,
                                                    _mm512_loadu_si512(values + 32 * i + 16));
    const mask is_odd = has_bits((ints)indices, 32);
    return choose_ints(has_bits((ints)indices, 64), choose_ints(is_odd, picked[3], picked[2]),
                       choose_ints(is_odd, picked[1], picked[0]));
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

// Chooses among four rows of eight values. The low five bits of a place are 8 x row + column.
INLINE floats pick_from_rows(const uint32_t *values, ptrdiff_t stride, floats places)
{
    __m512i halves[2];
#pragma GCC unroll 2
    for (ptrdiff_t i = 0; i < 2; i++)
        halves[i] = _mm512_inserti64x4(
            _mm512_castsi256_si512(_mm256_loadu_si256((const void *)(values + 2 * i * stride))),
            _mm256_loadu_si256((const void *)(values + (2 * i + 1) * stride)), 1);
    return (floats)_mm512_permutex2var_epi32(halves[0], (__m512i)places, halves[1]);
}

INLINE floats in_row_order(floats value)
{
    return __builtin_shufflevector(value, value, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11,
                                   15);
}

#else

typedef ints mask;
typedef __m256i integer_register;

#define INTRINSIC(name) _mm256_##name
#define mask_bits(mask) ((uint32_t)_mm256_movemask_ps((floats)(mask)))
#define rough_inverse_sqrt _mm256_rsqrt_ps
#define round_down _mm256_floor_ps
#define pick_lanes(value, lanes) ((floats)_mm256_permutevar8x32_ps(value, (__m256i)(lanes)))
#define gather_small gather_at
#define repeat_quad _mm256_broadcastsi128_si256

// With the intrinsic, GCC 12 first tests the mask's sign, which the instruction does anyway.
INLINE ints choose_ints(mask mask, ints yes, ints no)
{
    ints chosen;
    __asm__("vblendvps %3, %2, %1, %0" : "=x"(chosen) : "x"(no), "x"(yes), "x"(mask));
    return chosen;
}

INLINE quad quad_of(floats value, size_t index)
{
    return index ? _mm256_extractf128_ps(value, 1) : _mm256_castps256_ps128(value);
}

INLINE floats repeat_one(const void *values, uint32_t index)
{
    return _mm256_broadcast_ss((const float *)values + index);
}

// The gather instruction is microcoded on Zen, and since Downfall on many Intel cores too.
INLINE ints gather_at(const void *values, const uint32_t *at)
{
    const floats a = _mm256_blend_ps(repeat_one(values, at[0]), repeat_one(values, at[1]), 0xaa);
    const floats b = _mm256_blend_ps(repeat_one(values, at[2]), repeat_one(values, at[3]), 0xaa);
    const floats c = _mm256_blend_ps(repeat_one(values, at[4]), repeat_one(values, at[5]), 0xaa);
    const floats d = _mm256_blend_ps(repeat_one(values, at[6]), repeat_one(values, at[7]), 0xaa);
    return (ints)_mm256_blend_ps(_mm256_blend_ps(a, b, 0xcc), _mm256_blend_ps(c, d, 0xcc), 0xf0);
}

// For each eight bits, the numbers of those that are set, a byte each.
#define SELECTED_LANE(bits, lane)                                                                  \
    ((uint64_t)((bits) >> (lane)&1) * (lane)                                                       \
     << 8 * __builtin_popcount((bits) & ((1 << (lane)) - 1)))
#define SELECTED_1(bits)                                                                           \
    SELECTED_LANE(bits, 1) | SELECTED_LANE(bits, 2) | SELECTED_LANE(bits, 3) |                     \
        SELECTED_LANE(bits, 4) | SELECTED_LANE(bits, 5) | SELECTED_LANE(bits, 6) |                 \
        SELECTED_LANE(bits, 7)
#define SELECTED_4(bits)                                                                           \
    SELECTED_1(bits), SELECTED_1((bits) + 1), SELECTED_1((bits) + 2), SELECTED_1((bits) + 3)
#define SELECTED_16(bits)                                                                          \
    SELECTED_4(bits), SELECTED_4((bits) + 4), SELECTED_4((bits) + 8), SELECTED_4((bits) + 12)
#define SELECTED_64(bits)                                                                          \
    SELECTED_16(bits), SELECTED_16((bits) + 16), SELECTED_16((bits) + 32), SELECTED_16((bits) + 48)
static const uint64_t selected_lanes[256] = {SELECTED_64(0), SELECTED_64(64), SELECTED_64(128),
                                             SELECTED_64(192)};

INLINE uint32_t store_selected(void *to, ints value, uint32_t bits)
{
    const __m256i sources = _mm256_cvtepu8_epi32(_mm_loadu_si64(&selected_lanes[bits]));
    _mm256_storeu_si256(to, _mm256_permutevar8x32_epi32((__m256i)value, sources));
    return (uint32_t)__builtin_popcount(bits);
}

// The two values are the least and the greatest. One half of a vector finds each: with its bits
// flipped, the greatest value is the least.
INLINE bool find_few(int32_t *few, ints values, mask lanes)
{
    const __m256i plain = (__m256i)values, flipped = (__m256i)(~values & lanes);
    __m256i least = _mm256_min_epi32(_mm256_blend_epi32(plain, flipped, 0xf0),
                                     _mm256_permute2x128_si256(plain, flipped, 0x21));
    least = _mm256_min_epi32(least, _mm256_shuffle_epi32(least, 0x4e));
    least = _mm256_min_epi32(least, _mm256_shuffle_epi32(least, 0xb1));
    const ints both = (ints)least ^ (ints) { 0, 0, 0, 0, -1, -1, -1, -1 };
    const ints swapped = __builtin_shufflevector(both, both, 4, 5, 6, 7, 0, 1, 2, 3);
    const ints pair = __builtin_shufflevector(both, swapped, 0, 8, 1, 9, 4, 12, 5, 13);
    memcpy(few, &pair, QUADS * sizeof *few);
    return mask_bits(lanes & ~((values == both) | (values == swapped))) == 0;
}

// Each bit is spread to a byte of its own, and one multiplication then adds up the bytes.
INLINE ints count_bits_below(uint32_t bits)
{
    const uint64_t bytes = (bits & 127) * UINT64_C(0x0002040810204081) & 0x0101010101010101;
    return (ints)_mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)(bytes * 0x0101010101010100)));
}

INLINE floats join_quads(const void *rows, const uint32_t *offsets)
{
    return _mm256_set_m128(load_quad(rows, offsets[4]), load_quad(rows, offsets[0]));
}

INLINE floats repeat_pair(const uint32_t *pair)
{
    double both;
    memcpy(&both, pair, sizeof both);
    return (floats)_mm256_set1_pd(both);
}

// Broadcasts and blends, which leave the one shuffle port free.
INLINE floats join_pairs(const uint32_t *values, const uint32_t *indices)
{
    const floats low =
        _mm256_blend_ps(repeat_pair(values + indices[0]), repeat_pair(values + indices[1]), 0x0c);
    const floats high =
        _mm256_blend_ps(repeat_pair(values + indices[4]), repeat_pair(values + indices[5]), 0xc0);
    return _mm256_blend_ps(low, high, 0xf0);
}

INLINE floats in_row_order(floats value)
{
    return __builtin_shufflevector(value, value, 0, 4, 1, 5, 2, 6, 3, 7);
}

#endif

// The rest differs only in the intrinsics' prefix.
#define ON_INTEGERS(name, a, b)                                                                    \
    ((ints)INTRINSIC(name)((integer_register)(a), (integer_register)(b)))
#define minimum_bytes(a, b) ON_INTEGERS(min_epu8, a, b)
#define maximum_bytes(a, b) ON_INTEGERS(max_epu8, a, b)
#define multiply_fractions(a, b) ((shorts)ON_INTEGERS(mulhrs_epi16, a, b))

#define keep_in_register(value) __asm__("" : "+v"(value))
#define minimum_floats INTRINSIC(min_ps)
#define maximum_floats INTRINSIC(max_ps)
#define mul_add INTRINSIC(fmadd_ps)
#define square_root(value) ((floats)INTRINSIC(sqrt_ps)(value))
#define round_to_ints(value) ((ints)INTRINSIC(cvtps_epi32)(value))
#define stream_floats(to, value) INTRINSIC(stream_ps)((float *)(to), value)
#define finish_streaming _mm_sfence

#define interleave_low INTRINSIC(unpacklo_ps)
#define interleave_high INTRINSIC(unpackhi_ps)
#define low_pairs(a, b) INTRINSIC(shuffle_ps)(a, b, 0x44)
#define high_pairs(a, b) INTRINSIC(shuffle_ps)(a, b, 0xee)
#define even_lanes(a, b) INTRINSIC(shuffle_ps)(a, b, 0x88)
#define odd_lanes(a, b) INTRINSIC(shuffle_ps)(a, b, 0xdd)

INLINE float larger(float a, float b)
{
    __asm__("vmaxss %1, %0, %0" : "+x"(a) : "x"(b));
    return a;
}

INLINE ints minimum_ints(ints a, ints b)
{
    return ON_INTEGERS(min_epi32, a, b);
}

INLINE ints maximum_ints(ints a, ints b)
{
    return ON_INTEGERS(max_epi32, a, b);
}

INLINE ints bits_from(ints first)
{
    return (ints)(~(uints){0} << (uints)first);
}

INLINE floats pick_from_quads(floats quads, ints starts, int32_t field)
{
    return pick_lanes(quads, starts + field);
}

INLINE ints shuffle_bytes(ints value, __m128i order)
{
    return ON_INTEGERS(shuffle_epi8, value, repeat_quad(order));
}

INLINE words repeat_low_word(ints value)
{
    return (words)shuffle_bytes(value,
                                _mm_setr_epi8(0, 1, 0, 1, 4, 5, 4, 5, 8, 9, 8, 9, 12, 13, 12, 13));
}

// Each channel's two bytes are put side by side, for one instruction to weigh and add.
INLINE channel_pairs blend_pairs(floats low, floats high, words fraction)
{
    const __m128i order = _mm_setr_epi8(0, 4, 2, 6, 1, 5, 3, 7, 8, 12, 10, 14, 9, 13, 11, 15);
    const floats a = (floats)shuffle_bytes((ints)low, order),
                 b = (floats)shuffle_bytes((ints)high, order);
    const words weights = TEXEL_STEPS - fraction * 255; // The bytes fraction - 128 and -fraction.
    return (channel_pairs){(shorts)ON_INTEGERS(maddubs_epi16, even_lanes(a, b), weights),
                           (shorts)ON_INTEGERS(maddubs_epi16, odd_lanes(a, b), weights)};
}
