#include "os/pool.h"

#include "os/clock.h"
#include "os/cores.h"
#include "os/memory.h"
#include "os/thread.h"

#include <assert.h>
#include <stdalign.h>
#include <stdatomic.h>

// Waking a thread takes longer than most gaps between batches, so a waiting one looks for this long
// before it sleeps.
static const double SPIN_SECONDS = 1e-4;

typedef struct sleepers {
    mutex mutex;
    condition condition;
    atomic_uint count;
} sleepers;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps the counter apart.
struct pool {
    // This has a cache line to itself, because every job writes it.
    alignas(CACHE_LINE) atomic_uint next_job;

    // These change only while no batch is open and no worker is busy.
    alignas(CACHE_LINE) pool_job *job;
    void *context;
    uint32_t job_count;
    uint64_t batch_count;

    _Atomic uint64_t open_batch; // The number of the batch that workers may join, from 1; or 0.
    atomic_uint started_count, busy_count;
    atomic_bool is_closing;
    sleepers idle_workers, caller;
    uint32_t thread_count;
    thread threads[POOL_MAX_WORKERS - 1];
};

typedef bool awaited(const pool *pool, uint64_t served_batch);

static bool has_news(const pool *pool, uint64_t served_batch)
{
    return pool->open_batch > served_batch || pool->is_closing;
}

static bool is_idle(const pool *pool, uint64_t served_batch)
{
    (void)served_batch;
    return pool->busy_count == 0;
}

static void await(const pool *pool, sleepers *sleepers, awaited *is_ready, uint64_t served_batch)
{
    if (is_ready(pool, served_batch))
        return;
    for (const double end = clock_seconds() + SPIN_SECONDS; clock_seconds() < end; thread_yield())
        if (is_ready(pool, served_batch))
            return;
    mutex_lock(&sleepers->mutex);
    sleepers->count++;
    while (!is_ready(pool, served_batch))
        condition_wait(&sleepers->condition, &sleepers->mutex);
    sleepers->count--;
    mutex_unlock(&sleepers->mutex);
}

// Call this after the change that the sleepers await. A thread that is not yet counted among them
// will see that change before it sleeps.
static void wake(sleepers *sleepers)
{
    if (sleepers->count == 0)
        return;
    mutex_lock(&sleepers->mutex);
    mutex_unlock(&sleepers->mutex);
    condition_wake_all(&sleepers->condition);
}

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
    const uint32_t worker = ++pool->started_count;
    for (uint64_t served_batch = 0; !pool->is_closing;) {
        await(pool, &pool->idle_workers, has_news, served_batch);
        // A worker counts itself busy before it looks, so pool_run() cannot return from a batch
        // that the worker has seen open.
        pool->busy_count++;
        const uint64_t batch = pool->open_batch;
        if (batch > served_batch) {
            served_batch = batch;
            take_jobs(pool, worker);
        }
        if (--pool->busy_count == 0)
            wake(&pool->caller);
    }
}

pool *pool_create(uint32_t threads)
{
    pool *pool = memory_zeroed(1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->idle_workers = (sleepers){MUTEX_INITIALIZER, CONDITION_INITIALIZER, 0};
    pool->caller = (sleepers){MUTEX_INITIALIZER, CONDITION_INITIALIZER, 0};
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
    pool->is_closing = true;
    wake(&pool->idle_workers);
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
    if (!pool) {
        for (uint32_t i = 0; i < count; i++)
            job(context, i, 0);
        return;
    }
    assert(pool->open_batch == 0); // A job may not start a batch.
    pool->job = job;
    pool->context = context;
    pool->job_count = count;
    atomic_store_explicit(&pool->next_job, 0, memory_order_relaxed);
    if (count > 1) {
        pool->open_batch = ++pool->batch_count;
        wake(&pool->idle_workers);
    }
    take_jobs(pool, 0);
    // The batch is now closed to threads that wake late, so that a short batch does not wait for
    // them.
    pool->open_batch = 0;
    await(pool, &pool->caller, is_idle, 0);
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
