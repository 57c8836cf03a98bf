// Decimal numbers, read several times faster than strtod reads them and whatever the locale.
//
// The text must end in something that is not part of a number, and 16 more bytes must be readable.
#pragma once

#include "load/text/scan.h"

// Ten to the power of a count of digits.
static const uint32_t number_powers_of_ten[] = {1,      10,      100,      1000,     10000,
                                                100000, 1000000, 10000000, 100000000};

// Sets the top bit of each byte that is not a digit, and clears all other bits.
static inline uint64_t number_flag_non_digits(uint64_t bytes)
{
    bytes ^= 0x3030303030303030u;
    return (bytes | (bytes + 0x7676767676767676u)) & 0x8080808080808080u;
}

// The number whose eight digits are these bytes, the lowest byte first. It joins neighbours into
// twos, fours and eight, after Daniel Lemire, "Number Parsing at a Gigabyte per Second" (2021).
static inline uint32_t number_join_digits(uint64_t digits)
{
    digits = (digits * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ffu;
    digits = (digits * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffffu;
    return (uint32_t)(digits * (1 + (10000ull << 32)) >> 32);
}

// Reads up to eight digits at once (SWAR), with no branch on how many there are. Returns their
// count.
static inline uint32_t number_parse_digits(const char *text, uint32_t *value)
{
    const uint64_t bytes = load_le64(text), others = number_flag_non_digits(bytes);
    const uint32_t count = others ? (uint32_t)__builtin_ctzll(others) / 8 : 8;
    // The shift drops what follows the digits, and puts zeros before them.
    *value = number_join_digits(count ? (bytes ^ 0x3030303030303030u) << (64 - 8 * count) : 0);
    return count;
}

// Reads an integer with an optional sign, and returns its end or NULL. Saturates above 10^17.
static inline const char *number_parse_integer(const char *text, int64_t *value)
{
    const bool is_negative = *text == '-';
    if (is_negative || *text == '+')
        text++;
    uint32_t leading;
    const uint32_t count = number_parse_digits(text, &leading);
    if (count == 0)
        return NULL;
    int64_t magnitude = leading;
    for (text += count; is_digit(*text); text++)
        if (magnitude < INT64_MAX / 100)
            magnitude = magnitude * 10 + (*text - '0');
    *value = is_negative ? -magnitude : magnitude;
    return text;
}

// Reads a real number, and returns its end or NULL. It takes `+.5`, `1.`, `1e-400`, Fortran's
// `1D3`, a decimal comma between digits, and each C library's spelling of NaN and infinity. The
// result is the nearest double for up to 15 digits, and within one step of it for more.
const char *number_parse_any(const char *text, double *value);

// Carries on from number_parse() at `rest`, which is most often an exponent like "e-03".
const char *number_parse_rest(const char *start, const char *rest, uint64_t digits,
                              uint32_t fraction_length, double *value);

// As number_parse_any(), with a fast path for the usual form: "-12.345678" and then a blank.
static inline const char *number_parse(const char *start, double *value)
{
    // Signs come at random, so arithmetic is faster than a branch.
    const bool is_negative = *start == '-';
    const char *const digits = start + is_negative, *text = digits;
    uint64_t whole = 0;
    for (; is_digit(*text); text++)
        whole = whole * 10 + (uint64_t)(*text - '0');
    if (*text != '.' || text == digits || text - digits > 9)
        return number_parse_any(start, value);
    uint32_t fraction;
    const uint32_t count = number_parse_digits(text + 1, &fraction);
    text += 1 + count;
    const int64_t shift = number_powers_of_ten[count],
                  all_digits = (int64_t)whole * shift + fraction;
    if ((unsigned char)*text > ' ')
        return number_parse_rest(start, text, (uint64_t)all_digits, count, value);
    *value = (double)all_digits / (double)(shift * (1 - 2 * is_negative));
    return text;
}
