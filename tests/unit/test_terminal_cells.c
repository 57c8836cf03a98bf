#include "support/test.h"

#include <stdlib.h>
#include <string.h>

#include "terminal/cells.h"
#include "terminal/characters.h"

// The bytes that turn `before` into `after`; or, without `before`, its lines.
static void assert_encoded(const cells *before, const cells *after, const char *expected)
{
    char bytes[512] = "";
    FILE *stream = fmemopen(bytes, sizeof bytes, "w");
    assert_non_null(stream);
    if (before)
        encode_changes(stream, before, after);
    else
        encode_lines(stream, after, false);
    fclose(stream);
    assert_string_equal(bytes, expected);
}

static cells blank_cells(int columns, int rows)
{
    cells cells = {0};
    assert_true(cells_reset(&cells, columns, rows));
    return cells;
}

static void put(cells *cells, int column, int row, const char *text)
{
    cells_put_text(cells, column, row, text, (cell_style){0}, true);
}

static void only_changed_cells_are_sent(void **state)
{
    (void)state;
    cells before = blank_cells(20, 3), after = blank_cells(20, 3);
    put(&before, 0, 1, "one two three");
    put(&after, 0, 1, "one two three");
    assert_encoded(&before, &after, "");
    put(&after, 4, 1, "TWo thrEe");
    cells_put_text(&after, 0, 2, "ab", (cell_style){.foreground = INK_DIRECT | 0x010203}, true);
    assert_encoded(&before, &after, "\033[2;5HTW\033[5CE\033[3;1H\033[38;2;1;2;3mab\033[39m");
    cells_free(&before);
    cells_free(&after);
}

static void wide_and_combining_characters_take_their_columns(void **state)
{
    (void)state;
    assert_int_equal(cells_text_width("a日本e\u0301", true), 6);
    cells before = blank_cells(8, 1), after = blank_cells(8, 1);
    put(&after, 0, 0, "日e\u0301x");
    assert_encoded(&before, &after, "\033[1;1H日\033[1;3He\u0301\033[1;4Hx");
    cells_free(&before);
    cells_free(&after);
}

static void half_a_wide_character_is_never_left(void **state)
{
    (void)state;
    cells cells = blank_cells(8, 3);
    put(&cells, -1, 0, "日本語日本");
    put(&cells, 0, 1, "日本語");
    put(&cells, 1, 1, "ab");
    put(&cells, 0, 2, "日本語");
    put(&cells, 3, 2, "字");
    assert_encoded(NULL, &cells, " 本語日\n ab 語\n日 字\n");
    cells_free(&cells);
}

static void text_cannot_command_the_terminal(void **state)
{
    (void)state;
    cells cells = blank_cells(16, 2);
    put(&cells, 0, 0, "a\033[2J\xc2\x9b\xff\xe6\x97");
    cells_put_text(&cells, 0, 1, "café", (cell_style){0}, false);
    assert_encoded(NULL, &cells, "a?[2J????\ncaf?\n");
    cells_free(&cells);
}

static void palettes_keep_the_colors_that_they_have(void **state)
{
    (void)state;
    static const uint32_t levels[] = {0, 95, 135, 175, 215, 255};
    for (uint32_t i = 0; i < 216; i++) {
        const uint32_t color = levels[i / 36] << 16 | levels[i / 6 % 6] << 8 | levels[i % 6];
        assert_int_equal(ink_nearest(color, COLORS_256), INK_INDEXED | (16 + i));
    }
    for (uint32_t i = 0; i < 24; i++)
        assert_int_equal(ink_nearest((8 + 10 * i) * 0x010101, COLORS_256), INK_INDEXED | (232 + i));
    static const uint32_t xterm[] = {0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000cd, 0xcd00cd,
                                     0x00cdcd, 0xc0c0c0, 0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00,
                                     0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff};
    for (uint32_t i = 0; i < 16; i++)
        assert_int_equal(ink_nearest(xterm[i], COLORS_16), INK_INDEXED | i);
}

static void half_blocks_leave_transparent_halves_to_the_terminal(void **state)
{
    (void)state;
    const uint32_t red = 0xffff0000, green = 0xff00cd00;
    uint32_t pixels[] = {red, red, 0, red, 0, green, red, green, 0, 0};
    cells cells = blank_cells(5, 1);
    blocks_draw(&cells, 1, &(tumble_image){.pixels = pixels, .width = 5, .height = 2}, COLORS_16);
    assert_encoded(NULL, &cells, "\033[91;42m▀\033[101m \033[32;49m▄\033[91m▀\033[39m\n");
    cells_free(&cells);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_changed_cells_are_sent),
        cmocka_unit_test(wide_and_combining_characters_take_their_columns),
        cmocka_unit_test(half_a_wide_character_is_never_left),
        cmocka_unit_test(text_cannot_command_the_terminal),
        cmocka_unit_test(palettes_keep_the_colors_that_they_have),
        cmocka_unit_test(half_blocks_leave_transparent_halves_to_the_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
