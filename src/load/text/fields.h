// Splits plain numeric text at its non-digits, 64 bytes at a time.
//
// Parsing a number to find where the next one starts makes one long chain of dependent loads. With
// all the separators known first, the processor works on several numbers at once. After Langdale
// and Lemire, "Parsing Gigabytes of JSON per Second" (2019).
#pragma once

#include "load/text/number.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// This many bytes must be readable after the line's end.
enum { FIELDS_BLOCK_SIZE = 64 };

// Bit i of the result is set if byte i is not a digit.
static inline uint64_t find_non_digits(const char *text)
{
    uint64_t mask = 0;
#ifdef __SSE2__
    for (int at = 0; at < FIELDS_BLOCK_SIZE; at += 16) {
        // The sum wraps so that the digits become the ten least signed bytes.
        const __m128i bytes = _mm_loadu_si128((const __m128i *)(text + at));
        const __m128i shifted = _mm_add_epi8(bytes, _mm_set1_epi8(128 - '0'));
        const int bits = _mm_movemask_epi8(_mm_cmplt_epi8(shifted, _mm_set1_epi8(-128 + 10)));
        mask |= (uint64_t)(uint32_t)bits << at;
    }
    mask = ~mask;
#else
    // The product gathers the top bit of each byte. A carry can flag a digit only after a byte that
    // is not ASCII, where the caller has already stopped.
    for (int at = 0; at < FIELDS_BLOCK_SIZE; at += 8)
        mask |= (number_flag_non_digits(load_le64(text + at)) * 0x0002040810204081u >> 56) << at;
#endif
    return mask;
}

typedef struct field_scanner {
    const char *block;
    uint64_t separators; // Those in the block that are still ahead.
    const char *at;      // The latest separator.
} field_scanner;

// `text` points to a separator.
static inline field_scanner fields_begin(const char *text)
{
    return (field_scanner){text + 1, find_non_digits(text + 1), text};
}

// Moves to the next separator, and returns how many digits come before it.
static inline size_t fields_advance(field_scanner *scanner)
{
    while (__builtin_expect(!scanner->separators, false)) {
        scanner->block += FIELDS_BLOCK_SIZE;
        scanner->separators = find_non_digits(scanner->block);
    }
    const char *first = scanner->at + 1;
    scanner->at = scanner->block + (uint32_t)__builtin_ctzll(scanner->separators);
    scanner->separators &= scanner->separators - 1;
    return (size_t)(scanner->at - first);
}

// Reads the next field in the form that number_join_digits() takes, and returns the count of its
// digits. The result means nothing unless fields_fit() holds for that.
static inline size_t fields_digits(field_scanner *scanner, uint64_t *digits)
{
    const uint64_t bytes = load_le64(scanner->at + 1);
    const size_t count = fields_advance(scanner);
    *digits = (bytes & 0x0f0f0f0f0f0f0f0fu) << ((64 - 8 * count) % 64);
    return count;
}

static inline bool fields_fit(size_t digit_count)
{
    return digit_count - 1 < 8;
}

typedef int32_t four_integers __attribute__((vector_size(16)));

// number_join_digits() for three fields at once. The fourth result is 0.
static inline four_integers fields_join(const uint64_t digits[3])
{
#ifdef __SSE2__
    __m128i pairs[2] = {_mm_set_epi64x((int64_t)digits[1], (int64_t)digits[0]),
                        _mm_set_epi64x(0, (int64_t)digits[2])};
    __m128i weights = _mm_set1_epi16(1 + (10 << 8));
    __asm__("" : "+x"(weights)); // Or GCC would multiply with four shifts and sums.
    for (int i = 0; i < 2; i++) {
        const __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(pairs[i], weights), 8);
        pairs[i] = _mm_madd_epi16(twos, _mm_set1_epi32(100 + (1 << 16)));
    }
    const __m128i fours = _mm_packs_epi32(pairs[0], pairs[1]);
    return (four_integers)_mm_madd_epi16(fours, _mm_set1_epi32(10000 + (1 << 16)));
#else
    return (four_integers){(int32_t)number_join_digits(digits[0]),
                           (int32_t)number_join_digits(digits[1]),
                           (int32_t)number_join_digits(digits[2])};
#endif
}

// Reads two or three numbers like "-12.345678", each after one space, exactly as number_parse()
// would. Returns the separator after the last, or NULL for any other form.
__attribute__((always_inline)) static inline const char *fields_decimals(const char *text,
                                                                         double *values, int count)
{
    // Indexed by the sign and the fraction's digits. Dividing by them also keeps a minus zero.
    static const double divisors[2][9] = {{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8},
                                          {-1, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7, -1e8}};
    field_scanner scanner = fields_begin(text);
    uint64_t wholes[3] = {0}, fractions[3] = {0};
    size_t lengths[3], signs[3];
#pragma GCC unroll 3
    for (int i = 0; i < count; i++) {
        if (*scanner.at != ' ' || !scanner.separators)
            return NULL;
        // Signs come at random, so one is stepped over without a branch.
        signs[i] = scanner.at[1] == '-';
        scanner.at += signs[i];
        scanner.separators &= scanner.separators - signs[i];
        // With 15 digits in all, a double holds them exactly.
        if (fields_digits(&scanner, &wholes[i]) - 1 >= 7 || *scanner.at != '.')
            return NULL;
        lengths[i] = fields_digits(&scanner, &fractions[i]);
        if (!fields_fit(lengths[i]))
            return NULL;
    }
    const four_integers whole = fields_join(wholes), fraction = fields_join(fractions);
#pragma GCC unroll 3
    for (int i = 0; i < count; i++)
        values[i] =
            (whole[i] * divisors[0][lengths[i]] + fraction[i]) / divisors[signs[i]][lengths[i]];
    return scanner.at;
}
