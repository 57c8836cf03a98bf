// A thread pool that runs batches of numbered jobs.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct pool pool;

// `worker` is below pool_worker_count(), and no two running jobs have the same one, so it can
// index scratch memory. Worker 0 is the thread that called pool_run().
typedef void pool_job(void *context, uint32_t job, uint32_t worker);

enum { POOL_MAX_WORKERS = 256 };

// With 0 for `threads` there is one for each available core. The pool has fewer when the system
// refuses them. Returns NULL when out of memory.
pool *pool_create(uint32_t threads);
void pool_destroy(pool *pool);

uint32_t pool_worker_count(const pool *pool);

// Starts jobs 0 to count - 1 in order, and returns when all are done. A job may not call it,
// except with NULL for `pool`, which runs every job on the calling thread.
void pool_run(pool *pool, uint32_t count, pool_job *job, void *context);

// The items of an array that one job handles, when each job takes `job_size` of them.
typedef struct job_range {
    size_t begin, end;
    uint32_t job;
} job_range;

static inline uint32_t job_count_for(size_t item_count, size_t job_size)
{
    return (uint32_t)((item_count + job_size - 1) / job_size);
}

static inline job_range job_range_of(uint32_t job, size_t job_size, size_t item_count)
{
    const size_t begin = job * job_size;
    return (job_range){begin, item_count - begin > job_size ? begin + job_size : item_count, job};
}

typedef void range_job(void *context, job_range range);

// As pool_run(), with one job for each `job_size` items of an array.
void pool_run_ranges(pool *pool, size_t item_count, size_t job_size, range_job *job, void *context);
