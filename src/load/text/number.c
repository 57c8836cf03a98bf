#include "load/text/number.h"

#include "base/text.h"

#include <math.h>

enum { EXACT_POWERS = 22, MAX_EXPONENT = 4000 };

// These are the powers of ten that a double holds exactly.
static const double powers_of_ten[EXACT_POWERS + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
};

// digits x 10^exponent
typedef struct decimal {
    uint64_t digits;
    int64_t exponent;
} decimal;

// "nan", "nan(ind)", "inf", "Infinity", and what follows the "1.#" of "1.#QNAN0" and "1.#INF00".
static const char *parse_special(const char *text, double *magnitude)
{
    static const char *const names[] = {"infinity", "inf", "nan", "ind", "qnan", "snan"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (!text_starts_caseless(text, names[i]))
            continue;
        *magnitude = i < 2 ? INFINITY : NAN;
        text += strlen(names[i]);
        // A word such as "indoor" or "Nancy" is no number.
        if (is_letter(*text))
            return NULL;
        while (is_letter(*text) || is_digit(*text) || *text == '(' || *text == ')')
            text++;
        return text;
    }
    return NULL;
}

// `step` is what each digit that is kept adds to the exponent: 0 before the point, -1 after it.
static const char *append_digits(const char *text, decimal *number, int step)
{
    while (number->digits < UINT64_MAX / 1000000000) {
        uint32_t digits;
        const uint32_t count = number_parse_digits(text, &digits);
        number->digits = number->digits * number_powers_of_ten[count] + digits;
        number->exponent += step * (int)count;
        text += count;
        if (count < 8)
            return text;
    }
    for (; is_digit(*text); text++) {
        const bool fits = number->digits < UINT64_MAX / 10;
        if (fits)
            number->digits = number->digits * 10 + (uint64_t)(*text - '0');
        number->exponent += step + !fits;
    }
    return text;
}

static inline double decimal_value(decimal number)
{
    // With both operands exact there is a single rounding (William Clinger, 1990).
    if (number.exponent >= -EXACT_POWERS && number.exponent <= EXACT_POWERS) {
        const double digits = (double)number.digits;
        return number.exponent < 0 ? digits / powers_of_ten[-number.exponent]
                                   : digits * powers_of_ten[number.exponent];
    }
    if (number.digits == 0 || number.exponent < -MAX_EXPONENT)
        return 0;
    if (number.exponent > MAX_EXPONENT)
        return INFINITY;
    return (double)((long double)number.digits * powl(10, (long double)number.exponent));
}

static const char *parse_magnitude(const char *start, double *magnitude)
{
    decimal number = {0};
    const char *text = append_digits(start, &number, 0);
    const bool has_whole_part = text != start;
    if (*text == '.' || (*text == ',' && is_digit(text[1]))) {
        if (!has_whole_part && !is_digit(text[1]))
            return NULL;
        const char *special = text[1] == '#' ? parse_special(text + 2, magnitude) : NULL;
        if (special)
            return special;
        text = append_digits(text + 1, &number, -1);
    } else if (!has_whole_part) {
        return parse_special(text, magnitude);
    }
    if ((*text | 0x20) == 'e' || (*text | 0x20) == 'd') {
        int64_t exponent;
        const char *end = number_parse_integer(text + 1, &exponent);
        if (end) {
            number.exponent += exponent;
            text = end;
        }
    }
    *magnitude = decimal_value(number);
    return text;
}

const char *number_parse_any(const char *text, double *value)
{
    const bool is_negative = *text == '-';
    text += is_negative || *text == '+';
    double magnitude;
    text = parse_magnitude(text, &magnitude);
    if (text)
        *value = is_negative ? -magnitude : magnitude;
    return text;
}

const char *number_parse_rest(const char *start, const char *rest, uint64_t digits,
                              uint32_t fraction_length, double *value)
{
    if ((rest[0] | 0x20) != 'e' || !((rest[1] == '+') | (rest[1] == '-')) || !is_digit(rest[2]) ||
        !is_digit(rest[3]) || is_digit(rest[4]))
        return number_parse_any(start, value);
    // A comma comes between plus and minus in ASCII.
    const int exponent = (',' - rest[1]) * (10 * (rest[2] - '0') + rest[3] - '0');
    *value = decimal_value((decimal){digits, exponent - (int)fraction_length}) *
             (1 - 2 * (*start == '-'));
    return rest + 4;
}
