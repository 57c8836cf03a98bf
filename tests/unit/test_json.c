#include "load/text/json.h"
#include "os/memory.h"
#include "support/random.h"
#include "support/test.h"

#include <stdio.h>
#include <string.h>

static char text[4096];

static json_node *parse(const char *given, json_fault *fault)
{
    memset(text, 0, sizeof text);
    memcpy(text, given, strlen(given) + 1);
    return json_read(text, strlen(given), fault);
}

static void every_kind_of_value_is_read(void **state)
{
    (void)state;
    json_node *root =
        parse("\xef\xbb\xbf {\"a\" : [1,2.5,-3e2 , {}, [], null],\n\"t\":true,\"f\":false,"
              "\"s\\u0041\":\"x\\n\\\"\\u00e9\\ud83d\\ude00\\ud800 and more\",\"t\":0} rest",
              &(json_fault){0});
    const json_node *list = json_member(root, "a");
    assert_int_equal(json_count(root), 5);
    assert_int_equal(json_count(list), 6);
    assert_true(json_number(json_element(list, 0)) == 1 &&
                json_number(json_element(list, 1)) == 2.5 &&
                json_number(json_element(list, 2)) == -300);
    assert_true(json_is(json_element(list, 3), JSON_OBJECT) && !json_first(json_element(list, 4)));
    assert_true(json_is(json_element(list, 5), JSON_NULL) && !json_element(list, 6));
    assert_true(json_is(json_member(root, "t"), JSON_TRUE) &&
                json_is(json_member(root, "f"), JSON_FALSE));
    assert_string_equal(json_string(json_member(root, "sA")),
                        "x\n\"\xc3\xa9\xf0\x9f\x98\x80\xef\xbf\xbd and more");
    assert_true(!json_member(list, "a") && !json_string(list) && isnan(json_number(NULL)));
    free(root);
}

static void numbers_are_within_a_step_of_strtod(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        char list[128];
        const double scale = pow(10, random_between(&seed, -20, 20));
        snprintf(list, sizeof list, "[%.*g,7]", 1 + i % 17, random_between(&seed, -scale, scale));
        json_node *root = parse(list, &(json_fault){0});
        const double expected = strtod(list + 1, NULL);
        assert_true(fabs(json_number(json_first(root)) - expected) <= fabs(expected) * 0x1p-51);
        assert_true(json_number(json_element(root, 1)) == 7);
        free(root);
    }
}

static void damage_is_refused_at_its_place(void **state)
{
    (void)state;
    char deep[2001] = "";
    memset(deep, '[', sizeof deep - 1);
    const struct {
        const char *text;
        size_t line, column;
    } cases[] = {
        {"", 1, 1},
        {"[1,]", 1, 4},
        {"{\"a\":1,}", 1, 8},
        {"{\"a\" 1}", 1, 6},
        {"[\"a\\n\",\n nul]", 2, 2},
        {"[1 2]", 1, 4},
        {"[\"\\x\"]", 1, 3},
        {"[\"\\u12\"]", 1, 3},
        {"[\"abc", 1, 6},
        {"[1.2.3]", 1, 2},
        {"[NaN]", 1, 2},
        {"[1}", 1, 3},
        {deep, 1, 257},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_fault fault;
        assert_null(parse(cases[i].text, &fault));
        assert_int_equal(fault.line, cases[i].line);
        assert_int_equal(fault.column, cases[i].column);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_value_is_read),
        cmocka_unit_test(numbers_are_within_a_step_of_strtod),
        cmocka_unit_test(damage_is_refused_at_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
