#include "os/pool.h"

#include "os/memory.h"

#include <SDL.h>
#include <stdalign.h>
#include <stdatomic.h>

// Small enough that many threads fit under a limit on address space.
enum { STACK_SIZE = 1 << 20 };

struct pool {
    // Apart from the rest, because every job writes it.
    alignas(CACHE_LINE) atomic_uint next_job;

    alignas(CACHE_LINE) pool_job *job;
    void *context;
    uint32_t job_count;

    SDL_mutex *mutex;
    SDL_cond *work_posted, *work_done;
    uint64_t batch;
    uint32_t started_count, busy_count, thread_count;
    bool is_open, is_closing;
    SDL_Thread *threads[POOL_MAX_WORKERS - 1];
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

static int serve(void *context)
{
    pool *pool = context;
    SDL_LockMutex(pool->mutex);
    const uint32_t worker = ++pool->started_count;
    uint64_t served_batch = 0;
    while (!pool->is_closing) {
        if (!pool->is_open || pool->batch == served_batch) {
            SDL_CondWait(pool->work_posted, pool->mutex);
            continue;
        }
        served_batch = pool->batch;
        pool->busy_count++;
        SDL_UnlockMutex(pool->mutex);
        take_jobs(pool, worker);
        SDL_LockMutex(pool->mutex);
        if (--pool->busy_count == 0)
            SDL_CondSignal(pool->work_done);
    }
    SDL_UnlockMutex(pool->mutex);
    return 0;
}

pool *pool_create(uint32_t threads)
{
    pool *pool = memory_zeroed(1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->mutex = SDL_CreateMutex();
    pool->work_posted = SDL_CreateCond();
    pool->work_done = SDL_CreateCond();
    if (!pool->mutex || !pool->work_posted || !pool->work_done) {
        pool_destroy(pool);
        return NULL;
    }
    const uint32_t wanted = threads ? threads : (uint32_t)SDL_GetCPUCount();
    while (pool->thread_count + 1 < SDL_min(wanted, POOL_MAX_WORKERS)) {
        SDL_Thread *thread = SDL_CreateThreadWithStackSize(serve, "tumble", STACK_SIZE, pool);
        if (!thread)
            break;
        pool->threads[pool->thread_count++] = thread;
    }
    return pool;
}

void pool_destroy(pool *pool)
{
    if (!pool)
        return;
    if (pool->thread_count) {
        SDL_LockMutex(pool->mutex);
        pool->is_closing = true;
        SDL_CondBroadcast(pool->work_posted);
        SDL_UnlockMutex(pool->mutex);
    }
    for (uint32_t i = 0; i < pool->thread_count; i++)
        SDL_WaitThread(pool->threads[i], NULL);
    SDL_DestroyCond(pool->work_done);
    SDL_DestroyCond(pool->work_posted);
    SDL_DestroyMutex(pool->mutex);
    free(pool);
}

uint32_t pool_worker_count(const pool *pool)
{
    return pool->thread_count + 1;
}

void pool_run(pool *pool, uint32_t count, pool_job *job, void *context)
{
    SDL_LockMutex(pool->mutex);
    pool->job = job;
    pool->context = context;
    pool->job_count = count;
    atomic_store_explicit(&pool->next_job, 0, memory_order_relaxed);
    pool->batch++;
    pool->is_open = count > 1;
    SDL_UnlockMutex(pool->mutex);
    if (count > 1)
        SDL_CondBroadcast(pool->work_posted);

    take_jobs(pool, 0);

    // Closed to threads that wake late, so that a short batch does not wait for them.
    SDL_LockMutex(pool->mutex);
    pool->is_open = false;
    while (pool->busy_count)
        SDL_CondWait(pool->work_done, pool->mutex);
    SDL_UnlockMutex(pool->mutex);
}
