#include "load/text/number.h"
#include "os/memory.h"
#include "support/random.h"
#include "support/test.h"

#include <float.h>
#include <stdio.h>

// Gives the count of bytes read, or -1.
static int parse(const char *text, double *value)
{
    char padded[512] = {0};
    snprintf(padded, sizeof padded, "%s", text);
    const char *end = number_parse(padded, value);
    return end ? (int)(end - padded) : -1;
}

static void agrees_with_strtod(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 200000; i++) {
        const int scale = (int)random_below(&seed, 25) - 12, digits = (int)random_below(&seed, 21);
        const double number = random_between(&seed, -1, 1) * pow(10, i % 16 ? scale : 24 * scale);
        char text[400];
        snprintf(text, sizeof text, i % 2 ? "%.*f" : "%.*e", digits, number);
        double value = NAN;
        assert_int_equal(parse(text, &value), strlen(text));
        const double expected = strtod(text, NULL);
        const bool is_short = strlen(text) <= 15 && abs(scale) < 10 && i % 16;
        assert_near(value, expected, is_short ? 0 : 2 * DBL_EPSILON * fabs(expected));
    }
}

static void reads_the_forms_that_exporters_write(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double value;
        int length;
    } forms[] = {
        {"+.5", 0.5, 3},
        {"-1.", -1, 3},
        {"0,25 1", 0.25, 4},
        {"1,5E-001", 0.15, 8},
        {"1, 2", 1, 1},
        {"2D3", 2000, 3},
        {"1e", 1, 1},
        {"1e-99999999999999999999", 0, 23},
        {"1e999", INFINITY, 5},
        {"-Infinity", -INFINITY, 9},
        {"1.#INF00", INFINITY, 8},
        {"1.# note", 1, 2},
        {"0000000000000000000000012.5", 12.5, 27},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        double value = NAN;
        assert_int_equal(parse(forms[i].text, &value), forms[i].length);
        assert_true(value == forms[i].value);
    }
    static const char *const nans[] = {"nan", "-nan(ind)", "NaN", "-1.#IND00", "1.#QNAN0"};
    for (size_t i = 0; i < COUNT_OF(nans); i++) {
        double value = 0;
        assert_int_equal(parse(nans[i], &value), strlen(nans[i]));
        assert_true(isnan(value));
    }
}

static void refuses_what_has_no_digits(void **state)
{
    (void)state;
    static const char *const texts[] = {"", "-", ".", "-.e1", "e5", "--1", "\xb1", "/1", ":"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_int_equal(parse(texts[i], &(double){0}), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_strtod),
        cmocka_unit_test(reads_the_forms_that_exporters_write),
        cmocka_unit_test(refuses_what_has_no_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
