// A queue of texture lookups. They go through each step of sampling together, so that the branches
// of one step never wait on the arithmetic of the one before, and the cache misses overlap.
#pragma once

#include "render/shading/sample.h"

#define make_lookups KERNEL(make_lookups)

typedef enum lookup_flags {
    LOOKUP_ONE_LEVEL = 1, // Only the nearest mip level is filtered.
    LOOKUP_PRODUCT = 2,   // The colour is multiplied by what the result holds.
    LOOKUP_LINEAR = 4,    // The result is `columns`, as from sample_linear(), in all its lanes.
} lookup_flags;

typedef struct request {
    mask lanes;
    const sampler *sampler;
    const uv_gradients *uv;
    void *result;
    lookup_flags flags;
    lookup lookup;
} request;

enum { MAX_REQUESTS = 256 / LANES };

// Set the count to 0 first.
typedef struct lookup_queue {
    request requests[MAX_REQUESTS];
    uint32_t count;
} lookup_queue;

// Writes each request's colour into its lanes of its result: `ints` of 0xAARRGGBB, unless the flags
// say otherwise. Empties the queue.
void make_lookups(lookup_queue *queue);

// `uv` and `result` must last until the lookups are made.
INLINE void request_lookup(lookup_queue *queue, const sampler *sampler, const uv_gradients *uv,
                           mask lanes, lookup_flags flags, void *result)
{
    request *request = &queue->requests[queue->count];
    request->lanes = lanes;
    request->sampler = sampler;
    request->uv = uv;
    request->result = result;
    request->flags = flags;
    if (++queue->count == MAX_REQUESTS)
        make_lookups(queue);
}
