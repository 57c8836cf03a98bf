// What both ways of making a patch coarser share: a grid of cells, and a hash table to find them.
#pragma once

#include "os/memory.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#define NO_NUMBER UINT32_MAX

// A table of numbers with linear probing, at most half full. Zero is empty.
typedef struct slots {
    uint32_t *items, mask;
    size_t capacity;
} slots;

static inline void slots_clear(const slots *slots)
{
    memset(slots->items, 0xff, ((size_t)slots->mask + 1) * sizeof *slots->items);
}

// Empties it, and makes room for `count` numbers. False is out of memory.
static inline bool slots_reset(slots *slots, size_t count)
{
    size_t size = 16;
    while (size < 2 * count)
        size *= 2;
    uint32_t *items = memory_grow(slots->items, &slots->capacity, size, sizeof *items);
    if (!items)
        return false;
    slots->items = items;
    slots->mask = (uint32_t)size - 1;
    slots_clear(slots);
    return true;
}

static inline uint32_t slots_first(const slots *slots, const void *three_words)
{
    uint32_t words[3];
    memcpy(words, three_words, sizeof words);
    const uint64_t hash = words[0] * 0x9e3779b97f4a7c15u + words[1] * 0xc2b2ae3d27d4eb4fu +
                          words[2] * 0x165667b19e3779f9u;
    return (uint32_t)(hash >> 36) & slots->mask;
}

// The finest level's. A slanting surface meets more cells than its area would fill, so this leaves
// a quarter of the vertices.
static inline float first_cell(double spacing)
{
    return fmaxf((float)(2.4 * spacing), FLT_MIN);
}

static inline void find_cell(int32_t cell[3], const float position[3], double per_cell)
{
    for (int i = 0; i < 3; i++) {
        const double place = position[i] * per_cell;
        cell[i] = (int32_t)(fabs(place) < 1e18 ? (int64_t)place - (place < 0) : 0);
    }
}

static inline bool are_same_cell(const int32_t a[3], const int32_t b[3])
{
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}
