// An array that grows while a file is read, to a size that only the file's end reveals.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Zero is the empty column.
typedef struct column {
    void *items;
    size_t count, capacity;
} column;

// Adds `added` uninitialised items of `size` bytes. When it must move, it guesses that up to
// `repeats` more such additions will follow. False is out of memory.
bool column_extend(column *column, size_t added, size_t size, uint64_t repeats);

// Adds one uninitialised item and gives it. NULL is out of memory.
static inline void *column_push(column *column, size_t size)
{
    if (column->count < column->capacity)
        column->count++;
    else if (!column_extend(column, 1, size, 0))
        return NULL;
    return (char *)column->items + (column->count - 1) * size;
}

// Hands over the items without the spare room, and leaves the column empty. NULL if it had none.
void *column_take(column *column, size_t size);

// Leaves it empty.
void column_free(column *column);
