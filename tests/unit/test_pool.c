#include "os/pool.h"
#include "support/test.h"

enum { JOB_LIMIT = 1000 };

typedef struct tally {
    uint32_t runs[JOB_LIMIT];
    uint32_t worker[JOB_LIMIT];
} tally;

static void count_run(void *context, uint32_t job, uint32_t worker)
{
    tally *tally = context;
    tally->runs[job]++;
    tally->worker[job] = worker;
}

static void every_job_runs_once_on_a_known_worker(void **state)
{
    (void)state;
    for (uint32_t threads = 1; threads <= 9; threads += 2) {
        pool *pool = pool_create(threads);
        assert_int_equal(pool_worker_count(pool), threads);
        for (uint32_t count = 0; count < JOB_LIMIT; count += 1 + count / 8) {
            tally tally = {0};
            pool_run(pool, count, count_run, &tally);
            for (uint32_t job = 0; job < JOB_LIMIT; job++) {
                assert_int_equal(tally.runs[job], job < count);
                assert_true(tally.worker[job] < threads);
            }
        }
        pool_destroy(pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_job_runs_once_on_a_known_worker)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
