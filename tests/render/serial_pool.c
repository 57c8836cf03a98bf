// The pool without threads, in place of os/pool.c where there is no SDL to link.
#include "os/pool.h"

struct pool {
    uint32_t worker_count;
};

pool *pool_create(uint32_t threads)
{
    static pool pools[] = {{1}, {3}};
    return &pools[threads > 1];
}

void pool_destroy(pool *pool)
{
    (void)pool;
}

uint32_t pool_worker_count(const pool *pool)
{
    return pool->worker_count;
}

void pool_run(pool *pool, uint32_t count, pool_job *job, void *context)
{
    for (uint32_t i = 0; i < count; i++)
        job(context, i, i % pool->worker_count);
}
