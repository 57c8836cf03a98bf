#pragma once

#include "os/pool.h"

#include <stdbool.h>

typedef struct keyed_index {
    uint32_t key, index;
} keyed_index;

// A stable radix sort on all threads, from `items` into `sorted`; `items` is left in disorder.
// Returns false when out of memory.
bool sort_by_key(keyed_index *items, keyed_index *sorted, size_t count, pool *pool);

// The same in place, with a `spare` array that may be shorter. Each run of its length is sorted,
// and merged into those before.
bool sort_in_place(keyed_index *items, size_t count, keyed_index *spare, size_t spare_count,
                   pool *pool);

// Both sort in ascending order. No value may be NaN.
void sort_doubles(double *values, size_t count);
void sort_integers(uint32_t *values, size_t count);

// Returns the value that sorting would put at `place`, and leaves the values in another order.
double select_double(double *values, size_t count, size_t place);
