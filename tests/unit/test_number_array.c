#include "load/text/number_array.h"
#include "os/memory.h"
#include "support/test.h"

#include <stdio.h>

static void expect_numbers(const char *words, number_type type, number_separators separators,
                           const double *expected, size_t count, size_t expected_bad_count)
{
    char text[256] = "";
    const int length = snprintf(text, sizeof text, "%s<", words) - 1;
    number_array array;
    size_t bad_count;
    assert_true(
        number_array_parse(&array, type, text, text + length, separators, NULL, &bad_count));
    assert_int_equal(array.count, count);
    assert_int_equal(bad_count, expected_bad_count);
    for (size_t i = 0; i < count; i++)
        assert_true(isnan(expected[i]) ? isnan(number_array_at(&array, i))
                                       : number_array_at(&array, i) == expected[i]);
    free(array.items);
}

static void test_a_comma_separates_or_is_a_decimal_point(void **state)
{
    (void)state;
    expect_numbers("1,5\n,-2e1", NUMBER_FLOAT64, SEPARATED_BY_COMMAS, (double[]){1, 5, -20}, 3, 0);
    expect_numbers(" 1,5\t2.25", NUMBER_FLOAT32, SEPARATED_BY_BLANKS, (double[]){1.5, 2.25}, 2, 0);
    expect_numbers(" \n", NUMBER_INT32, SEPARATED_BY_BLANKS, NULL, 0, 0);
    expect_numbers("", NUMBER_INT32, SEPARATED_BY_BLANKS, NULL, 0, 0);
}

static void test_a_bad_word_keeps_its_place(void **state)
{
    (void)state;
    expect_numbers("1 x 2y 3 z", NUMBER_FLOAT64, SEPARATED_BY_BLANKS,
                   (double[]){1, NAN, NAN, 3, NAN}, 5, 3);
    expect_numbers("3.000 1.5 4294967297 -7", NUMBER_INT32, SEPARATED_BY_BLANKS,
                   (double[]){3, -1, -1, -7}, 4, 2);
    expect_numbers("46186158000", NUMBER_INT64, SEPARATED_BY_COMMAS, (double[]){46186158000}, 1, 0);
}

static void test_slices_lose_no_word(void **state)
{
    (void)state;
    enum { COUNT = 200000 };
    char *text = memory_zeroed(COUNT, 16), *end = text;
    for (int i = 0; i < COUNT; i++)
        end += snprintf(end, 16, "%d.5%s", i, i % 7 ? "," : "\r\n,");
    pool *pool = pool_create(3);
    number_array array;
    size_t bad_count;
    assert_true(number_array_parse(&array, NUMBER_FLOAT64, text, end, SEPARATED_BY_COMMAS, pool,
                                   &bad_count));
    assert_int_equal(array.count, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        assert_near(number_array_at(&array, i), (double)i + 0.5, 0);
    pool_destroy(pool);
    free(array.items);
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_comma_separates_or_is_a_decimal_point),
        cmocka_unit_test(test_a_bad_word_keeps_its_place),
        cmocka_unit_test(test_slices_lose_no_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
