#include "base/array.h"

#include "os/memory.h"

#include <math.h>
#include <string.h>

enum { MIN_CAPACITY = 16 };

// Room that is never touched costs only address space, so a bold guess is cheaper than a move.
static size_t guess_capacity(size_t needed, size_t added, uint64_t repeats)
{
    const double projected =
        fmin(1.125 * ((double)needed + (double)added * (double)repeats), UINT32_MAX);
    const size_t least = needed + needed / 2 + MIN_CAPACITY;
    return projected > (double)least ? (size_t)projected : least;
}

bool array_extend(array *array, size_t added, size_t size, uint64_t repeats)
{
    const size_t needed = array->count + added;
    if (needed > array->capacity) {
        size_t capacity = guess_capacity(needed, added, repeats);
        void *items = memory_allocate(capacity, size);
        if (!items) {
            capacity = needed + needed / 8;
            items = memory_allocate(capacity, size);
        }
        if (!items)
            return false;
        if (array->count)
            memcpy(items, array->items, array->count * size);
        free(array->items);
        array->items = items;
        array->capacity = capacity;
    }
    array->count = needed;
    return true;
}

void *array_take(array *array, size_t size)
{
    const struct array taken = *array;
    *array = (struct array){0};
    if (taken.count == 0) {
        free(taken.items);
        return NULL;
    }
    return memory_trim(taken.items, taken.count, size);
}

void array_free(array *array)
{
    free(array->items);
    *array = (struct array){0};
}
