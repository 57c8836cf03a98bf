// An array that grows while a file is read, to a size that only the file's end reveals.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A zeroed array is empty.
typedef struct array {
    void *items;
    size_t count, capacity;
} array;

// Adds `added` uninitialised items of `size` bytes. When it must move, it guesses that up to
// `repeats` more such additions will follow. Returns false when out of memory.
bool array_extend(array *array, size_t added, size_t size, uint64_t repeats);

// Adds one uninitialised item and returns it. Returns NULL when out of memory.
static inline void *array_push(array *array, size_t size)
{
    if (array->count < array->capacity)
        array->count++;
    else if (!array_extend(array, 1, size, 0))
        return NULL;
    return (char *)array->items + (array->count - 1) * size;
}

// Hands over the items without the spare room, and leaves the array empty. Returns NULL if it had
// none.
void *array_take(array *array, size_t size);

// Frees the items, and leaves the array empty.
void array_free(array *array);
