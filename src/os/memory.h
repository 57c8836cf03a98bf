// Arrays on the heap. Each function gives NULL when memory runs out or the size overflows, and
// never for a count of 0. free() releases what any of them gives.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// These evaluate their arguments twice. The guards are for the system headers that define them too.
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#ifndef CLAMP
#define CLAMP(value, low, high) MIN(MAX(value, low), high)
#endif

enum { CACHE_LINE = 64 };

// Allocates uninitialised memory. It is aligned for items of that size, and from 4 KiB on to a
// cache line.
void *memory_allocate(size_t count, size_t size);

// Like memory_allocate(), but fills the memory with zeros.
void *memory_zeroed(size_t count, size_t size);

// The same two for one of several optional arrays: NULL if the array is not wanted. A failure
// clears `*has_memory`.
void *memory_allocate_if(bool is_wanted, size_t count, size_t size, bool *has_memory);
void *memory_zeroed_if(bool is_wanted, size_t count, size_t size, bool *has_memory);

void *memory_copy(const void *items, size_t count, size_t size);

// The numbers from 0 up to `count` - 1.
uint32_t *memory_sequence(size_t count);

// Gives back what lies past the first `count` items, of which there is at least one. It cannot
// fail.
void *memory_trim(void *items, size_t count, size_t size);

// GCC takes a function that only prefetches to have no effect, and drops the calls that it has not
// inlined.
#define PREFETCHER static inline __attribute__((always_inline))

PREFETCHER void prefetch_bytes(const void *start, size_t size)
{
    for (size_t i = 0; i < size; i += CACHE_LINE)
        __builtin_prefetch((const char *)start + i);
    __builtin_prefetch((const char *)start + size - 1);
}
