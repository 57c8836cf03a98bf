// The growing array, the arena and its table, and the readers of bytes and colours.
#include "base/bytes.h"
#include "base/key_table.h"
#include "math/color.h"
#include "support/test.h"

static void test_items_survive_every_kind_of_growth(void **state)
{
    (void)state;
    LIST_OF(uint32_t) list = {0};
    for (uint32_t i = 0; i < 100; i++)
        assert_true(LIST_ADD(list, i));
    assert_true(LIST_EXTEND(list, 1000, 50));
    assert_true(list.capacity >= 100 + 51 * 1000);
    for (uint32_t i = 100; i < 1100; i++)
        list.items[i] = i;
    const uint32_t last[] = {1100, 1101};
    assert_true(LIST_APPEND(list, last, COUNT_OF(last)));
    assert_false(LIST_RESERVE(list, SIZE_MAX - 5));
    assert_int_equal(list.count, 1102);
    uint32_t *items = LIST_TAKE(list);
    for (uint32_t i = 0; i < 1102; i++)
        assert_int_equal(items[i], i);
    free(items);
    assert_true(!list.items && list.count == 0 && list.capacity == 0);
    assert_true(LIST_RESERVE(list, 5));
    assert_null(LIST_TAKE(list));
}

static void test_an_arena_stays_failed_and_fails_its_parent(void **state)
{
    (void)state;
    SCOPED(arena_free) arena parent = {0};
    SCOPED(arena_free) arena child = {.parent = &parent};
    ARENA_LIST(uint32_t) list = {0};
    for (uint32_t i = 0; i < 100; i++) {
        assert_true(ARENA_ADD(&child, list, i));
        assert_string_equal(arena_text(&child, "between", 3), "bet");
    }
    assert_false(parent.has_failed);
    assert_null(arena_allocate(&child, SIZE_MAX, 2));
    assert_true(parent.has_failed);
    assert_null(arena_zeroed(&child, 1, 1));
    assert_true(list.room > list.count);
    assert_false(ARENA_ADD(&child, list, 100));
    assert_int_equal(list.count, 100);
    for (uint32_t i = 0; i < 100; i++)
        assert_int_equal(list.items[i], i);
}

static void test_a_key_is_its_number_and_its_bytes(void **state)
{
    (void)state;
    SCOPED(arena_free) arena arena = {0};
    key_table table = {0};
    assert_int_equal(key_table_find(&table, number_key(0)), NO_VALUE);
    for (uint32_t i = 0; i < 2000; i++) {
        const uint32_t bytes = i % 1000 / 10;
        const table_key key = {i % 10, &bytes, sizeof bytes};
        assert_int_equal(key_table_add(&arena, &table, key, i), i % 1000);
    }
    assert_int_equal(table.count, 1000);
    assert_int_equal(key_table_set(&arena, &table, text_key(1, "a"), 5), NO_VALUE);
    assert_int_equal(key_table_set(&arena, &table, text_key(1, "a"), 6), 5);
    assert_int_equal(key_table_find(&table, text_key(1, "a")), 6);
    assert_int_equal(key_table_find(&table, text_key(1, "ab")), NO_VALUE);
    assert_int_equal(key_table_find(&table, number_key(1)), NO_VALUE);
}

static void test_numbers_are_read_in_either_order(void **state)
{
    (void)state;
    const uint8_t bytes[] = {0, 0xbf, 0xc0, 0, 0, 0, 0, 0, 0};
    assert_near(load_number(bytes + 1, NUMBER_FLOAT32, ORDER_BIG_ENDIAN), -1.5, 0);
    assert_near(load_number(bytes + 1, NUMBER_FLOAT64, ORDER_BIG_ENDIAN), -0.125, 0);
    assert_near(load_number(bytes + 1, NUMBER_INT16, ORDER_LITTLE_ENDIAN), 0xc0bf - 0x10000, 0);
    assert_near(load_number(bytes + 1, NUMBER_UINT32, ORDER_BIG_ENDIAN), 0xbfc00000, 0);
    assert_near(load_number(bytes + 1, NUMBER_INT8, ORDER_BIG_ENDIAN), -65, 0);
    const byte_span span = {bytes, 2};
    assert_int_equal(bytes_big_endian(span, 1, 2), 0xbf00);
    assert_int_equal(bytes_little_endian(span, 0, 3), 0xbf00);
    assert_false(bytes_hold(span, 1, UINT64_MAX));
}

static void test_colors_round_trip_and_clamp(void **state)
{
    (void)state;
    for (uint32_t level = 0; level < 256; level++) {
        const uint32_t color = color_from_levels(level, 255 - level, 7);
        float rgb[3];
        color_unpack(rgb, color);
        assert_int_equal(color_pack(rgb), color);
        const float wide[3] = {257.0f * (float)level, 257.0f * (float)(255 - level), 257 * 7};
        assert_int_equal(color_pack_scaled(wide, 65535), color);
    }
    assert_int_equal(color_pack((float[]){NAN, -1, 2}), 0xff0000ff);
    assert_int_equal(color_pack_linear((float[]){0.5f, 0, 1}), 0xffbc00ff);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_items_survive_every_kind_of_growth),
        cmocka_unit_test(test_an_arena_stays_failed_and_fails_its_parent),
        cmocka_unit_test(test_a_key_is_its_number_and_its_bytes),
        cmocka_unit_test(test_numbers_are_read_in_either_order),
        cmocka_unit_test(test_colors_round_trip_and_clamp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
