// Vectors as wide as the instruction set being compiled for. Arithmetic on them is the compiler's
// own; each instruction set's header adds the few operations that C cannot say.
//
// Every operation gives the same bits on every instruction set, except mul_add() and
// rough_inverse_sqrt(), which are for lighting only.
#pragma once

#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(KERNELS_AVX512)
#define LANES 16
#elif defined(KERNELS_AVX2)
#define LANES 8
#else
#define LANES 4
#endif

// Vectors must stay in registers, so a function that takes or returns a vector is always inlined.
#define INLINE static inline __attribute__((always_inline))

// A hot loop that is kept in a function of its own has all the registers to itself.
#define NOINLINE static __attribute__((noinline))

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t uints __attribute__((vector_size(4 * LANES)));
typedef uint16_t words __attribute__((vector_size(4 * LANES)));
typedef int16_t shorts __attribute__((vector_size(4 * LANES)));
typedef float quad __attribute__((vector_size(16)));

enum { QUADS = LANES / 4 }; // In a vector.

// A row of 16 bytes is found by an offset in units of 8 bytes, the most that an x86 address can
// scale an index by. This is the offset from one row to the next.
enum { ROW_OFFSET = 2 };

INLINE quad load_quad(const void *base, size_t offset)
{
    quad value;
    memcpy(&value, (const char *)base + offset * 8, sizeof value);
    return value;
}

// A vector's lanes, for scalar code.
typedef struct lane_array {
    alignas(uints) uint32_t at[LANES];
} lane_array;

// Makes the compiler read a value back from memory. Loading a lane is quicker than extracting the
// lane from a register, which the compiler would do if it knew where the value came from.
#define reload(pointer) __asm__("" : "+m"(*(pointer)))

INLINE const lane_array *spill_into(lane_array *lanes, ints value)
{
    memcpy(lanes->at, &value, sizeof value);
    reload(lanes);
    return lanes;
}

enum { SMALL_TABLE = 128 }; // The values that gather_small() chooses among.

// A colour in each lane, split over two vectors so that one instruction works on two channels.
typedef struct channel_pairs {
    shorts red_blue, alpha_green;
} channel_pairs;

// The weight of a texel's neighbour is a fraction of this.
enum { TEXEL_BITS = 7, TEXEL_STEPS = 1 << TEXEL_BITS };

#if LANES > 4
#include "render/simd/avx.h"
#else
#include "render/simd/baseline.h"
#endif

// A `mask` holds a truth value for each lane. With a NaN, minimum() and maximum() give `b`.
#define FOR_TYPE(value, name) _Generic((value), floats : name##_floats, ints : name##_ints)
#define less(a, b) FOR_TYPE(a, less)(a, b)
#define minimum(a, b) FOR_TYPE(a, minimum)(a, b)
#define maximum(a, b) FOR_TYPE(a, maximum)(a, b)
#define choose(mask, yes, no) FOR_TYPE(yes, choose)(mask, yes, no)
#define clamp(value, low, high) FOR_TYPE(value, clamp)(value, low, high)

enum { ALL_LANES = (1 << LANES) - 1 };

INLINE floats splat(float value)
{
    return value - (floats){0};
}

INLINE ints splat_int(int32_t value)
{
    return value + (ints){0};
}

INLINE ints load_ints(const void *from)
{
    ints value;
    memcpy(&value, from, sizeof value);
    return value;
}

INLINE floats load_floats(const void *from)
{
    return (floats)load_ints(from);
}

INLINE void store_ints(void *to, ints value)
{
    memcpy(to, &value, sizeof value);
}

INLINE void store_floats(void *to, floats value)
{
    store_ints(to, (ints)value);
}

INLINE ints lane_numbers(void)
{
    static const int32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load_ints(numbers);
}

INLINE floats choose_floats(mask mask, floats yes, floats no)
{
    return (floats)choose_ints(mask, (ints)yes, (ints)no);
}

// NaN becomes `low`.
INLINE floats clamp_floats(floats value, float low, float high)
{
    return minimum(maximum(value, splat(low)), splat(high));
}

INLINE ints clamp_ints(ints value, int32_t low, int32_t high)
{
    return minimum(maximum(value, splat_int(low)), splat_int(high));
}

// 0 up to `from`, 1 from `to` on, and a straight line between.
INLINE floats ramp(floats value, float from, float to)
{
    return clamp((value - from) * (1 / (to - from)), 0, 1);
}

INLINE floats to_floats(ints value)
{
    return __builtin_convertvector(value, floats);
}

// Toward zero.
INLINE ints to_ints(floats value)
{
    return __builtin_convertvector(value, ints);
}

INLINE floats absolute(floats value)
{
    return (floats)((ints)value & INT32_MAX);
}

// Below AVX-512, which has an instruction for each of these, a mask is a vector of 0 and -1.
#if LANES < 16
INLINE mask less_floats(floats a, floats b)
{
    return a < b;
}

INLINE mask less_ints(ints a, ints b)
{
    return a < b;
}

INLINE mask equal(ints a, ints b)
{
    return a == b;
}

INLINE mask negate(mask mask)
{
    return ~mask;
}

// The reverse of mask_bits().
INLINE mask mask_from_bits(uint32_t bits)
{
    const ints each = load_ints((const int32_t[]){1, 2, 4, 8, 16, 32, 64, 128});
    return ((int32_t)bits & each) == each;
}

INLINE bool any(mask mask)
{
    return mask_bits(mask) != 0;
}

INLINE bool all(mask mask)
{
    return mask_bits(mask) == ALL_LANES;
}

INLINE mask has_bits(ints value, int32_t bits)
{
    return negate(equal(value & bits, splat_int(0)));
}

INLINE void store_where(int32_t *to, mask mask, ints value)
{
    store_ints(to, choose(mask, value, load_ints(to)));
}

#endif

// `value` in the mask's lanes, and 0 in the others.
INLINE ints value_where(mask mask, int32_t value)
{
    return choose(mask, splat_int(value), splat_int(0));
}

// The lanes that are within an array when `remaining` of its items are left.
INLINE mask first_lanes(uint32_t remaining)
{
    return less(lane_numbers(), splat_int((int32_t)remaining));
}

// Clears the lowest set bit of a mask's bits, and returns that bit's lane.
INLINE uint32_t next_lane(uint32_t *bits)
{
    const uint32_t lane = (uint32_t)__builtin_ctz(*bits);
    *bits &= *bits - 1;
    return lane;
}

// Returns the value in the first of the `*remaining` lanes. All the lanes with that value are put
// in `*lanes`, and taken out of `*remaining`.
INLINE int32_t next_value(const ints *values, uint32_t *remaining, mask *lanes)
{
    const int32_t value = (*values)[__builtin_ctz(*remaining)];
    *lanes = equal(*values, splat_int(value));
    *remaining &= ~mask_bits(*lanes);
    return value;
}

// One step of Newton's method makes the estimate good to about 22 bits.
INLINE floats inverse_sqrt(floats value)
{
    const floats rough = rough_inverse_sqrt(value);
    return rough * mul_add(value * rough, rough * -0.5f, splat(1.5f));
}

// Of a positive number, to 11 bits or more. Any other number gives NaN.
INLINE floats rough_sqrt(floats value)
{
    return value * rough_inverse_sqrt(value);
}

// 2 to the power of `value`, to within 0.02%. It is exact for whole numbers.
INLINE floats rough_exp2(floats value)
{
    value = clamp(value, -100, 100);
    const floats whole = round_down(value), part = value - whole;
    const floats power =
        mul_add(mul_add(mul_add(part, splat(0.0781f), splat(0.2262f)), part, splat(0.6957f)), part,
                splat(1));
    return (floats)((ints)power + to_ints(whole) * (1 << 23));
}

// Of a positive number, to within 0.001.
INLINE floats rough_log2(floats value)
{
    const floats part = (floats)(((ints)value & 0x7fffff) | (ints)splat(1)) - 1;
    return to_floats(((ints)value >> 23) - 127) +
           part * mul_add(mul_add(part, splat(0.1563861f), splat(-0.5772507f)), part,
                          splat(1.4208646f));
}

// gather() and load_rows() stall while their indices go through memory. So a hot loop has the loop
// before it store the indices, and then calls gather_at() or load_rows_at().
INLINE ints gather(const void *values, ints indices)
{
    lane_array lanes;
    return gather_at(values, spill_into(&lanes, indices)->at);
}

// The four fields of a 16-byte struct, for one struct in each lane.
typedef struct columns {
    floats x, y, z, w;
} columns;

// Each run of four lanes is a 4x4 matrix of its own.
INLINE columns transpose(floats a, floats b, floats c, floats d)
{
    const floats ab_low = interleave_low(a, b), ab_high = interleave_high(a, b);
    const floats cd_low = interleave_low(c, d), cd_high = interleave_high(c, d);
    return (columns){low_pairs(ab_low, cd_low), high_pairs(ab_low, cd_low),
                     low_pairs(ab_high, cd_high), high_pairs(ab_high, cd_high)};
}

// Whole structs are loaded and then transposed, which beats four gathers on every processor.
INLINE columns load_rows_at(const void *rows, const lane_array *offsets)
{
    return transpose(join_quads(rows, offsets->at), join_quads(rows, offsets->at + 1),
                     join_quads(rows, offsets->at + 2), join_quads(rows, offsets->at + 3));
}

INLINE columns load_rows(const void *rows, ints indices)
{
    lane_array lanes;
    return load_rows_at(rows, spill_into(&lanes, (ints)((uints)indices * ROW_OFFSET)));
}

// The reverse of load_rows(), into consecutive rows that are `stride` bytes apart.
INLINE void store_rows(void *rows, size_t stride, columns fields)
{
    const columns transposed = transpose(fields.x, fields.y, fields.z, fields.w);
    const floats quads[4] = {transposed.x, transposed.y, transposed.z, transposed.w};
#pragma GCC unroll 16
    for (size_t lane = 0; lane < LANES; lane++) {
        const quad row = quad_of(quads[lane % 4], lane / 4);
        memcpy((char *)rows + lane * stride, &row, sizeof row);
    }
}

// The signed number of `size` bits that starts at bit `first`.
INLINE floats bit_field(ints packed, uint32_t first, uint32_t size)
{
    return to_floats((ints)((uints)packed << (32 - first - size)) >> (int32_t)(32 - size));
}

// Negates `value` in the lanes where `sign` has its top bit set.
INLINE floats flip_sign(floats value, ints sign)
{
    return (floats)((ints)value ^ (sign & INT32_MIN));
}

INLINE channel_pairs split_channels(ints packed)
{
    return (channel_pairs){(shorts)((words)packed & 255), (shorts)((words)packed >> 8)};
}

INLINE ints join_channels(channel_pairs bytes)
{
    return (ints)((words)bytes.red_blue | (words)bytes.alpha_green << 8);
}
