// Stands in for os/pool.c, to simulate as many ideal cores as --threads asks for. A batch's jobs
// all run on the calling thread, and each is timed. Their times are then replayed: in order, each
// job goes to the core that is free first. The program's clock is set back by the time that those
// cores would have saved, so whatever the program times is simulated, serial parts included.
//
// Ideal cores share one cache that is always warm, never wait for memory, and wake at once.
#include "os/pool.h"

#include <stdio.h>
#include <stdlib.h>

struct pool {
    uint32_t worker_count;
};

static _Thread_local double saved_seconds;
static double start_seconds;

// The program is linked with --wrap for the clock.
// NOLINTBEGIN(bugprone-reserved-identifier)
double __real_clock_seconds(void);
double __wrap_clock_seconds(void);

double __wrap_clock_seconds(void)
{
    return __real_clock_seconds() - saved_seconds;
}
// NOLINTEND(bugprone-reserved-identifier)

__attribute__((constructor)) static void start_clock(void)
{
    start_seconds = __wrap_clock_seconds();
}

__attribute__((destructor)) static void print_whole_run(void)
{
    fprintf(stderr, "%.3f\n", 1000 * (__wrap_clock_seconds() - start_seconds));
}

pool *pool_create(uint32_t threads)
{
    pool *pool = malloc(sizeof *pool);
    if (pool)
        pool->worker_count = threads < 1                  ? 1
                             : threads < POOL_MAX_WORKERS ? threads
                                                          : POOL_MAX_WORKERS;
    return pool;
}

void pool_destroy(pool *pool)
{
    free(pool);
}

uint32_t pool_worker_count(const pool *pool)
{
    return pool->worker_count;
}

void pool_run(pool *pool, uint32_t count, pool_job *job, void *context)
{
    const uint32_t core_count = pool ? pool->worker_count : 1;
    double busy_until[POOL_MAX_WORKERS] = {0}, longest = 0;
    const double start = __wrap_clock_seconds();
    for (uint32_t i = 0; i < count; i++) {
        uint32_t core = 0;
        for (uint32_t other = 1; other < core_count; other++)
            core = busy_until[other] < busy_until[core] ? other : core;
        const double job_start = __wrap_clock_seconds();
        job(context, i, 0);
        busy_until[core] += __wrap_clock_seconds() - job_start;
        longest = busy_until[core] > longest ? busy_until[core] : longest;
    }
    saved_seconds += __wrap_clock_seconds() - start - longest;
}

typedef struct range_batch {
    size_t item_count, job_size;
    range_job *job;
    void *context;
} range_batch;

static void run_range(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const range_batch *batch = context;
    batch->job(batch->context, job_range_of(job, batch->job_size, batch->item_count));
}

void pool_run_ranges(pool *pool, size_t item_count, size_t job_size, range_job *job, void *context)
{
    pool_run(pool, job_count_for(item_count, job_size), run_range,
             &(range_batch){item_count, job_size, job, context});
}
