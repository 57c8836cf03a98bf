#include "base/array.h"

#include "os/memory.h"

#include <string.h>

enum { LEAST_CAPACITY = 16, BOLDEST_GROWTH = 12 };

// Room that is never touched costs only address space, so a bold guess is cheaper than a move.
static size_t guess_capacity(size_t needed, size_t added, uint64_t repeats)
{
    const double projected = 1.125 * ((double)needed + (double)added * (double)repeats);
    if (projected > (double)needed * BOLDEST_GROWTH)
        return needed * BOLDEST_GROWTH;
    const size_t least = needed + needed / 2 + LEAST_CAPACITY;
    return projected > (double)least ? (size_t)projected : least;
}

bool column_extend(column *column, size_t added, size_t size, uint64_t repeats)
{
    const size_t needed = column->count + added;
    if (needed > column->capacity) {
        size_t capacity = guess_capacity(needed, added, repeats);
        void *items = memory_allocate(capacity, size);
        if (!items) {
            capacity = needed + needed / 8;
            items = memory_allocate(capacity, size);
        }
        if (!items)
            return false;
        if (column->count)
            memcpy(items, column->items, column->count * size);
        free(column->items);
        column->items = items;
        column->capacity = capacity;
    }
    column->count = needed;
    return true;
}

void *column_take(column *column, size_t size)
{
    const struct column taken = *column;
    *column = (struct column){0};
    if (taken.count == 0) {
        free(taken.items);
        return NULL;
    }
    void *trimmed = realloc(taken.items, taken.count * size);
    return trimmed ? trimmed : taken.items;
}

void column_free(column *column)
{
    free(column->items);
    *column = (struct column){0};
}
