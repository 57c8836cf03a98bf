#include "overlay/overlay.h"
#include "support/random.h"
#include "support/test.h"

#include <string.h>

#include "terminal/capabilities.h"
#include "terminal/decoder.h"

typedef struct reports {
    report items[16];
    size_t count;
} reports;

static void add(reports *reports, report report)
{
    if (report.kind != REPORT_NONE)
        reports->items[reports->count++] = report;
}

// A '|' stands for a pause in the input.
static reports decode_with(decoder *decoder, const char *bytes)
{
    reports reports = {0};
    for (; *bytes; bytes++)
        add(&reports,
            *bytes == '|' ? decoder_pause(decoder) : decoder_feed(decoder, (unsigned char)*bytes));
    return reports;
}

static reports decode(const char *bytes)
{
    return decode_with(&(decoder){0}, bytes);
}

static void assert_keys(const char *bytes, const char *keys)
{
    const reports reports = decode(bytes);
    assert_int_equal(reports.count, strlen(keys));
    for (size_t i = 0; i < reports.count; i++) {
        assert_int_equal(reports.items[i].kind, REPORT_KEY);
        assert_int_equal(reports.items[i].numbers[0], keys[i]);
    }
}

static input_event only_event(const char *bytes)
{
    const reports reports = decode(bytes);
    assert_int_equal(reports.count, 1);
    input_event event;
    const text_metric metric = {.cell_width = 4, .line_height = 8};
    assert_true(event_from_report(&reports.items[0], &metric, &event));
    return event;
}

static void escape_is_a_key_only_when_nothing_follows(void **state)
{
    (void)state;
    assert_keys("\033|g", "\033g");
    assert_keys("\033\033|", "\033\033");
    assert_keys("\033g|", "g");
}

static void unknown_sequences_press_no_keys(void **state)
{
    (void)state;
    assert_keys("a\033[1;5Qb\033OQc\033]11;rgb:q\007d\033P>q\033\\e\033[?1;0;256Sf|", "abcdef");
}

static void alt_with_a_string_introducer_swallows_no_keys(void **state)
{
    (void)state;
    assert_keys("\033]|q|w", "qw");
    assert_keys("\033_|q|w", "qw");
    assert_keys("\033P|q|w", "qw");
    assert_keys("\033]g|q", "q");

    const reports answer = decode("\033]|1|1;rgb:|f/8|0/0\007");
    assert_int_equal(answer.count, 1);
    assert_int_equal(answer.items[0].numbers[0], 0xff8000);
}

static void a_capital_is_its_key_with_shift(void **state)
{
    (void)state;
    const input_event event = only_event("W");
    assert_int_equal(event.key, 'w');
    assert_true(event.shift);
    assert_false(only_event("w").shift);
}

static void mouse_reports_give_the_middle_of_their_cell(void **state)
{
    (void)state;
    input_event event = only_event("\033[<|18;3|00;2M");
    assert_int_equal(event.kind, INPUT_BUTTON_DOWN);
    assert_int_equal(event.button, INPUT_RIGHT_BUTTON);
    assert_true(event.control && !event.shift);
    assert_near(event.x, 299 * 4 + 2, 0);
    assert_near(event.y, 8 + 4, 0);

    event = only_event("\033[<40;1;1M");
    assert_int_equal(event.kind, INPUT_MOTION);
    assert_true(event.shift);
    assert_int_equal(only_event("\033[<0;1;1m").kind, INPUT_BUTTON_UP);
    assert_near(only_event("\033[<64;1;1M").notches, 1, 0);
    assert_near(only_event("\033[<65;1;1M").notches, -1, 0);
}

static void an_old_mouse_report_at_column_81_does_not_quit(void **state)
{
    (void)state;
    const input_event event = only_event("\033[M q!");
    assert_int_equal(event.kind, INPUT_BUTTON_DOWN);
    assert_near(event.x, 80 * 4 + 2, 0);
    assert_int_equal(only_event("\033[M#q!").kind, INPUT_BUTTON_UP);
}

static void no_noise_hides_the_next_report(void **state)
{
    (void)state;
    static const char alphabet[] = "\033[<;?M9999999999P_\\\377";
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        decoder decoder = {0};
        for (uint32_t i = random_below(&seed, 400); i > 0; i--) {
            const uint32_t first = round % 2 && i % 200; // Some sequences grow very long.
            const uint32_t pick = first + random_below(&seed, sizeof alphabet - 1 - first);
            decoder_feed(&decoder, (unsigned char)alphabet[pick]);
        }
        const reports reports = decode_with(&decoder, "\033[0n");
        assert_true(reports.count > 0);
        assert_int_equal(reports.items[reports.count - 1].kind, REPORT_RECEIPT);
    }
}

static capabilities after_answers(const char *bytes)
{
    capabilities capabilities = {.color_depth = COLORS_256, .has_unicode = true};
    const reports reports = decode(bytes);
    for (size_t i = 0; i < reports.count; i++)
        capabilities_learn(&capabilities, &reports.items[i]);
    return capabilities;
}

static terminal_mode mode_after(const char *bytes)
{
    const capabilities capabilities = after_answers(bytes);
    return capabilities_mode(&capabilities, TERMINAL_AUTO);
}

static void answers_choose_the_mode(void **state)
{
    (void)state;
    assert_int_equal(mode_after(""), TERMINAL_BLOCKS);
    assert_int_equal(mode_after("\033[?4;6c"), TERMINAL_BLOCKS); // A VT132: 4 is its class.
    assert_int_equal(mode_after("\033[?63;1;2;4;6c"), TERMINAL_SIXEL);
    assert_int_equal(mode_after("\033_Gi=1;OK\033\\\033[?62;4c"), TERMINAL_KITTY);
    assert_int_equal(mode_after("\033_Gi=1;ENOTSUP\033\\\033[?62c"), TERMINAL_BLOCKS);
}

static void answers_give_colors_and_sizes(void **state)
{
    (void)state;
    assert_int_equal(after_answers("\033P1$r0;38:2::1:2:3m\033\\").color_depth, COLORS_TRUE);
    assert_int_equal(after_answers("\033P1$r0;38;5;16m\033\\").color_depth, COLORS_256);
    assert_int_equal(after_answers("\033]11;rgb:ffff/8080/0000\033\\").background, 0xff8000);
    assert_int_equal(after_answers("\033]11;rgb:f/80/000\007").background, 0xff8000);
    const capabilities capabilities = after_answers("\033[6;17;8t\033[?2;0;1000;900S");
    assert_int_equal(capabilities.cell_width, 8);
    assert_int_equal(capabilities.cell_height, 17);
    assert_int_equal(capabilities.sixel_width, 1000);
    assert_int_equal(capabilities.sixel_height, 900);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escape_is_a_key_only_when_nothing_follows),
        cmocka_unit_test(unknown_sequences_press_no_keys),
        cmocka_unit_test(alt_with_a_string_introducer_swallows_no_keys),
        cmocka_unit_test(a_capital_is_its_key_with_shift),
        cmocka_unit_test(mouse_reports_give_the_middle_of_their_cell),
        cmocka_unit_test(an_old_mouse_report_at_column_81_does_not_quit),
        cmocka_unit_test(no_noise_hides_the_next_report),
        cmocka_unit_test(answers_choose_the_mode),
        cmocka_unit_test(answers_give_colors_and_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
