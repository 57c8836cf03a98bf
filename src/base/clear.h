// The first touch of new memory costs more than filling it does, so all threads share that cost.
#pragma once

#include "os/pool.h"

#include <string.h>

static inline void clear_range(void *bytes, job_range range)
{
    memset((char *)bytes + range.begin, 0, range.end - range.begin);
}

// Fills an array with zeros and returns it. NULL is allowed, for the array and for the pool.
static inline void *clear_in_parallel(void *items, size_t count, size_t size, pool *pool)
{
    enum { JOB_SIZE = 2 << 20 };
    if (items)
        pool_run_ranges(pool, count * size, JOB_SIZE, clear_range, items);
    return items;
}
