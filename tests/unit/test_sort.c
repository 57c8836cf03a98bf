#include "base/sort.h"
#include "os/memory.h"
#include "support/random.h"
#include "support/test.h"

static uint32_t key_of(uint32_t index, uint32_t mask)
{
    uint64_t seed = index;
    // Half of the keys have no mask, so that large and small buckets come together.
    return (uint32_t)random_bits(&seed) & (index % 2 ? mask : UINT32_MAX);
}

// With a `spare_count`, in place.
static void assert_sorts(uint32_t count, uint32_t spare_count, uint32_t mask, pool *pool)
{
    keyed_index *items =
        memory_allocate(count + (spare_count ? spare_count : count), sizeof *items);
    keyed_index *sorted = spare_count ? items : items + count;
    for (uint32_t i = 0; i < count; i++)
        items[i] = (keyed_index){key_of(i, mask), i};
    assert_true(spare_count ? sort_in_place(items, count, items + count, spare_count, pool)
                            : sort_by_key(items, sorted, count, pool));
    for (uint32_t i = 0; i < count; i++) {
        const keyed_index item = sorted[i], before = sorted[i ? i - 1 : 0];
        const bool is_in_order =
            before.key < item.key || (before.key == item.key && before.index < item.index);
        if (item.index >= count || item.key != key_of(item.index, mask) || (i && !is_in_order))
            fail_msg("item %u of %u is wrong, with mask %x", i, count, mask);
    }
    free(items);
}

static void sorts_stably_at_any_size(void **state)
{
    (void)state;
    static const uint32_t counts[] = {0, 1, 1000, 70000, 300000};
    static const uint32_t masks[] = {UINT32_MAX, 0x801fffff, 0x00300c03, 0};
    pool *pool = pool_create(3);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        for (size_t k = 0; k < COUNT_OF(masks); k++) {
            assert_sorts(counts[i], 0, masks[k], pool);
            assert_sorts(counts[i], counts[i] / 3 + 7, masks[k], pool);
        }
    pool_destroy(pool);
}

static void selects_what_sorting_puts_at_each_place(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (uint32_t count = 1; count <= 40; count++) {
        double values[40], sorted[40];
        for (uint32_t i = 0; i < count; i++)
            values[i] = sorted[i] = random_below(&seed, count % 2 ? 3 : 1000);
        sort_doubles(sorted, count);
        for (uint32_t place = 0; place < count; place++)
            assert_true(select_double(values, count, place) == sorted[place]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sorts_stably_at_any_size),
                                       cmocka_unit_test(selects_what_sorting_puts_at_each_place)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
