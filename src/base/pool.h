// Lasting threads that share out numbered jobs.
#pragma once

#include <stdint.h>

typedef struct pool pool;

// `worker` is below pool_worker_count(), and no two running jobs have the same one, so it can
// index scratch memory. Worker 0 is the thread that called pool_run().
typedef void pool_job(void *context, uint32_t job, uint32_t worker);

enum { POOL_MAX_WORKERS = 256 };

// 0 threads is one for each core. Has fewer when the system refuses them; NULL is out of memory.
pool *pool_create(uint32_t threads);
void pool_destroy(pool *pool);

uint32_t pool_worker_count(const pool *pool);

// Starts jobs 0 to count - 1 in order, and returns when all are done. A job may not call it.
void pool_run(pool *pool, uint32_t count, pool_job *job, void *context);
