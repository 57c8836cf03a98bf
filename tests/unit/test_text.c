#include "base/error.h"
#include "base/text.h"
#include "os/path.h"
#include "support/test.h"

static void assert_printed(const char *text, size_t size, const char *expected)
{
    char printable[64];
    assert_string_equal(text_printable(printable, size, text), expected);
}

static void keeps_utf8(void **state)
{
    (void)state;
    assert_printed("a\\b é 模型 🎲", 64, "a\\b é 模型 🎲");
}

static void escapes_controls(void **state)
{
    (void)state;
    assert_printed("\x1b[2J\n\x7f", 64, "\\x1b[2J\\x0a\\x7f");
    assert_printed("\xc2\x9b", 64, "\\xc2\\x9b");
    assert_printed("\xe2\x80\xa8", 64, "\\xe2\\x80\\xa8");
}

static void escapes_what_is_not_utf8(void **state)
{
    (void)state;
    assert_printed("caf\xe9 noir", 64, "caf\\xe9 noir");
    assert_printed("\xc0\xaf", 64, "\\xc0\\xaf");                   // Overlong.
    assert_printed("\xed\xa0\x80", 64, "\\xed\\xa0\\x80");          // A surrogate.
    assert_printed("\xf4\x90\x80\x80", 64, "\\xf4\\x90\\x80\\x80"); // Past Unicode's end.
    assert_printed("\xe6\xa8", 64, "\\xe6\\xa8");                   // Cut short.
}

static void stops_at_a_whole_character(void **state)
{
    (void)state;
    assert_printed("a模", 4, "a");
    assert_printed("a模", 5, "a模");
    assert_printed("a\n", 5, "a");
    assert_printed("a", 1, "");
}

static void errors_are_printable(void **state)
{
    (void)state;
    tumble_error error;
    error_set(&error, TUMBLE_ERROR_FILE, "%s: gone", "\a\xff");
    assert_string_equal(error.message, "\\x07\\xff: gone");
}

static void orders_numbers_by_value(void **state)
{
    (void)state;
    static const char *const ordered[] = {"",      "1",      "a",       "A2",      "a2b",
                                          "a009x", "part9b", "Part10a", "part10b", "é"};
    for (size_t i = 0; i < sizeof ordered / sizeof *ordered; i++) {
        for (size_t j = 0; j < sizeof ordered / sizeof *ordered; j++) {
            const int order = text_compare_naturally(ordered[i], ordered[j]);
            assert_int_equal((order > 0) - (order < 0), (i > j) - (i < j));
        }
    }
}

static void globs_match_as_a_shell_does(void **state)
{
    (void)state;
    static const char *const matches[][2] = {
        {"*", ""},       {"a*c*", "ab/cc"}, {"?", "é"},           {"[a-c]x", "bx"},
        {"[!a-c]", "d"}, {"[]a]", "]"},     {"[a-]", "-"},        {"\\*", "*"},
        {"[", "["},      {"[α-ω]", "λ"},    {"[[:digit:]]", "7"},
    };
    static const char *const misses[][2] = {
        {"", "a"},    {"a*c", "acb"},     {"??", "é"},          {"[^a]", "a"},
        {"\\*", "a"}, {"wheel", "Wheel"}, {"[[:digit:]]", "d"},
    };
    for (size_t i = 0; i < sizeof matches / sizeof *matches; i++)
        assert_true(glob_matches(matches[i][0], matches[i][1]));
    for (size_t i = 0; i < sizeof misses / sizeof *misses; i++)
        assert_false(glob_matches(misses[i][0], misses[i][1]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_utf8),
        cmocka_unit_test(escapes_controls),
        cmocka_unit_test(escapes_what_is_not_utf8),
        cmocka_unit_test(stops_at_a_whole_character),
        cmocka_unit_test(errors_are_printable),
        cmocka_unit_test(orders_numbers_by_value),
        cmocka_unit_test(globs_match_as_a_shell_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
