// An array of one type that grows at its end.
#pragma once

#include "os/memory.h"

#include <string.h>

// A zeroed list is empty, and free() releases its items.
#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): it is a type. */                       \
        size_t count, capacity;                                                                    \
    }

// Makes room for `added` more items. False is out of memory.
#define LIST_RESERVE(list, added)                                                                  \
    list_reserve(&(list).items, &(list).capacity, (list).count + (added), sizeof *(list).items)

// Appends an item. False is out of memory.
#define LIST_ADD(list, ...)                                                                        \
    (LIST_RESERVE(list, 1) && ((list).items[(list).count++] = (__VA_ARGS__), true))

// `items` is the address of a pointer of any type.
static inline bool list_reserve(void *items, size_t *capacity, size_t needed, size_t size)
{
    void *grown;
    memcpy(&grown, items, sizeof grown);
    if (!grown || needed > *capacity)
        grown = memory_grow(grown, capacity, needed, size);
    if (grown)
        memcpy(items, &grown, sizeof grown);
    return grown;
}
