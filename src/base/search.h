#pragma once

#include "base/bytes.h"

// A binary search of `count` ascending keys, which are `stride` bytes apart. Returns the place of
// the last key that is not above `value`, or 0 if there is none.
static inline size_t search_keys(const void *keys, number_type type, size_t stride, size_t count,
                                 double value)
{
    size_t low = 0;
    for (size_t high = count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        if (load_number((const char *)keys + middle * stride, type, ORDER_NATIVE) <= value)
            low = middle;
        else
            high = middle;
    }
    return low;
}
