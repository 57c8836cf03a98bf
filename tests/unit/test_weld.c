#include "mesh/weld.h"

#include "os/memory.h"
#include "support/random.h"
#include "support/test.h"

#include <string.h>

static void zeros_of_both_signs_are_equal_and_neighbours_are_not(void **state)
{
    (void)state;
    const double positions[][3] = {
        {1, 0, 2}, {2, 0, 1}, {1, -0.0, 2}, {1 + 0x1p-52, 0, 2}, {NAN, 0, 0}, {2, 0, 1},
    };
    pool *pool = pool_create(1);
    uint32_t *firsts = weld_doubles(positions[0], 3, COUNT_OF(positions), pool);
    assert_memory_equal(firsts, ((uint32_t[]){0, 1, 0, 3, 4, 1}), 6 * sizeof *firsts);
    assert_int_equal(weld_renumber(firsts, COUNT_OF(positions)), 4);
    assert_memory_equal(firsts, ((uint32_t[]){0, 1, 0, 2, 3, 1}), 6 * sizeof *firsts);
    free(firsts);
    pool_destroy(pool);
}

// Points of a small lattice, four floats apart, so that a plain table knows the answer.
static void any_thread_count_finds_the_first_of_each(void **state)
{
    (void)state;
    enum { SIDE = 40, COUNT = 200000 };
    static float positions[COUNT][4];
    static uint32_t expected[COUNT], first_at[SIDE][SIDE][SIDE];
    memset(first_at, 0xff, sizeof first_at);
    uint64_t seed = 1;
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t at[4];
        for (int axis = 0; axis < 4; axis++) {
            at[axis] = random_below(&seed, SIDE);
            positions[i][axis] = (float)at[axis];
        }
        uint32_t *first = &first_at[at[0]][at[1]][at[2]];
        expected[i] = *first = *first < i ? *first : i;
    }
    for (uint32_t threads = 1; threads <= 7; threads += 3) {
        pool *pool = pool_create(threads);
        uint32_t *firsts = weld_floats(positions[0], 4, COUNT, pool);
        assert_memory_equal(firsts, expected, sizeof expected);
        free(firsts);
        pool_destroy(pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zeros_of_both_signs_are_equal_and_neighbours_are_not),
        cmocka_unit_test(any_thread_count_finds_the_first_of_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
