// Union-find that many threads may use at once (Anderson and Woll, "Wait-free Parallel Algorithms
// for the Union-Find Problem"). Each item starts as its own parent; a set's root is its lowest.
#pragma once

#include "os/memory.h"

#include <stdatomic.h>

// NULL is out of memory, and free() releases the array.
static inline _Atomic uint32_t *sets_create(uint32_t count)
{
    _Atomic uint32_t *parents = memory_allocate(count, sizeof *parents);
    for (uint32_t i = 0; parents && i < count; i++)
        atomic_init(&parents[i], i);
    return parents;
}

static inline uint32_t sets_find(_Atomic uint32_t *parents, uint32_t item)
{
    for (;;) {
        const uint32_t parent = atomic_load_explicit(&parents[item], memory_order_relaxed);
        const uint32_t grandparent = atomic_load_explicit(&parents[parent], memory_order_relaxed);
        if (grandparent == parent)
            return parent;
        atomic_store_explicit(&parents[item], grandparent, memory_order_relaxed);
        item = grandparent;
    }
}

// Returns false when the two items were in one set already.
static inline bool sets_join(_Atomic uint32_t *parents, uint32_t a, uint32_t b)
{
    for (;;) {
        a = sets_find(parents, a);
        b = sets_find(parents, b);
        if (a == b)
            return false;
        uint32_t high = a > b ? a : b;
        if (atomic_compare_exchange_weak(&parents[high], &high, a > b ? b : a))
            return true;
    }
}
