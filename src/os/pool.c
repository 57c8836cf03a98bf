#include "os/pool.h"

#include "os/cores.h"
#include "os/memory.h"
#include "os/thread.h"

#include <stdalign.h>
#include <stdatomic.h>

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps the counter apart.
struct pool {
    // This has a cache line to itself, because every job writes it.
    alignas(CACHE_LINE) atomic_uint next_job;

    alignas(CACHE_LINE) pool_job *job;
    void *context;
    uint32_t job_count;

    mutex mutex;
    condition work_posted, work_done;
    uint64_t batch;
    uint32_t started_count, busy_count, thread_count;
    bool is_open, is_closing;
    thread threads[POOL_MAX_WORKERS - 1];
};

static void take_jobs(pool *pool, uint32_t worker)
{
    for (;;) {
        const uint32_t job = atomic_fetch_add_explicit(&pool->next_job, 1, memory_order_relaxed);
        if (job >= pool->job_count)
            return;
        pool->job(pool->context, job, worker);
    }
}

static void run_worker(void *context)
{
    pool *pool = context;
    mutex_lock(&pool->mutex);
    const uint32_t worker = ++pool->started_count;
    uint64_t served_batch = 0;
    while (!pool->is_closing) {
        if (!pool->is_open || pool->batch == served_batch) {
            condition_wait(&pool->work_posted, &pool->mutex);
            continue;
        }
        served_batch = pool->batch;
        pool->busy_count++;
        mutex_unlock(&pool->mutex);
        take_jobs(pool, worker);
        mutex_lock(&pool->mutex);
        if (--pool->busy_count == 0)
            condition_wake_all(&pool->work_done);
    }
    mutex_unlock(&pool->mutex);
}

pool *pool_create(uint32_t threads)
{
    pool *pool = memory_zeroed(1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->mutex = (mutex)MUTEX_INITIALIZER;
    pool->work_posted = (condition)CONDITION_INITIALIZER;
    pool->work_done = (condition)CONDITION_INITIALIZER;
    const uint32_t wanted = threads ? threads : cores_available();
    while (pool->thread_count + 1 < wanted && pool->thread_count + 1 < POOL_MAX_WORKERS &&
           thread_start_small(&pool->threads[pool->thread_count], run_worker, pool))
        pool->thread_count++;
    return pool;
}

void pool_destroy(pool *pool)
{
    if (!pool)
        return;
    if (pool->thread_count) {
        mutex_lock(&pool->mutex);
        pool->is_closing = true;
        condition_wake_all(&pool->work_posted);
        mutex_unlock(&pool->mutex);
    }
    for (uint32_t i = 0; i < pool->thread_count; i++)
        thread_join(&pool->threads[i]);
    free(pool);
}

uint32_t pool_worker_count(const pool *pool)
{
    return pool->thread_count + 1;
}

void pool_run(pool *pool, uint32_t count, pool_job *job, void *context)
{
    mutex_lock(&pool->mutex);
    pool->job = job;
    pool->context = context;
    pool->job_count = count;
    atomic_store_explicit(&pool->next_job, 0, memory_order_relaxed);
    pool->batch++;
    pool->is_open = count > 1;
    mutex_unlock(&pool->mutex);
    if (count > 1)
        condition_wake_all(&pool->work_posted);

    take_jobs(pool, 0);

    // The batch is now closed to threads that wake late, so that a short batch does not wait for
    // them.
    mutex_lock(&pool->mutex);
    pool->is_open = false;
    while (pool->busy_count)
        condition_wait(&pool->work_done, &pool->mutex);
    mutex_unlock(&pool->mutex);
}
