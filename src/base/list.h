// The one growing array: items of one type, added at the end.
//
// The macros take the list itself, not its address, and evaluate their arguments more than once.
// Each macro that gives a bool gives false when memory runs out, and leaves the list as it was.
#pragma once

#include "os/memory.h"

#include <string.h>

// A zeroed list is empty. The type may be an array's, as in LIST_OF(float[3]).
#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

typedef LIST_OF(uint32_t) index_list;

// Makes room for `added` more items.
#define LIST_RESERVE(list, added) LIST_RESERVE_AHEAD(list, added, 0)

// The same, when about `repeats` more additions of that size will follow, as while a file is read
// in chunks. A list that must move then makes room for all of the additions at once.
#define LIST_RESERVE_AHEAD(list, added, repeats)                                                   \
    (((list).items && (size_t)(added) <= (list).capacity - (list).count) ||                        \
     list_grow(&(list).items, &(list).capacity, (list).count, added, repeats,                      \
               sizeof *(list).items))

// The same growth for a bare pointer, whose count is kept elsewhere: makes `capacity` at least
// `needed`, and keeps the items.
#define ITEMS_RESERVE(items, capacity, needed)                                                     \
    (((items) && (size_t)(needed) <= (capacity)) ||                                                \
     list_grow(&(items), &(capacity), capacity, (size_t)(needed) - (capacity), 0,                  \
               sizeof *(items)))

// Appends an item.
#define LIST_ADD(list, ...)                                                                        \
    (LIST_RESERVE(list, 1) && ((list).items[(list).count++] = (__VA_ARGS__), true))

// Appends an uninitialised item and gives its address, or NULL.
#define LIST_PUSH(list) (LIST_RESERVE(list, 1) ? &(list).items[(list).count++] : NULL)

// Appends `added` uninitialised items. `repeats` is as for LIST_RESERVE_AHEAD().
#define LIST_EXTEND(list, added, repeats)                                                          \
    (LIST_RESERVE_AHEAD(list, added, repeats) && ((list).count += (added), true))

// Appends copies of the `added` items at `from`.
#define LIST_APPEND(list, from, added)                                                             \
    ((added) == 0 ||                                                                               \
     (LIST_EXTEND(list, added, 0) &&                                                               \
      memcpy((list).items + (list).count - (added), from, (added) * sizeof *(list).items)))

// Lengthens a list that has fewer than `wanted` items, and sets every byte of the new ones to
// `byte`.
#define LIST_PAD(list, wanted, byte)                                                               \
    ((list).count >= (wanted) || (LIST_RESERVE(list, (wanted) - (list).count) &&                   \
                                  memset((list).items + (list).count, byte,                        \
                                         ((wanted) - (list).count) * sizeof *(list).items) &&      \
                                  ((list).count = (wanted), true)))

// Gives up the items without their spare room, or NULL if there are none, and empties the list.
#define LIST_TAKE(list)                                                                            \
    ((__typeof__((list).items))list_take(&(list).items, &(list).count, &(list).capacity,           \
                                         sizeof *(list).items))

// Frees the items, and empties the list.
#define LIST_FREE(list)                                                                            \
    (free((list).items), (list).items = NULL, (void)((list).count = (list).capacity = 0))

// The macros' slow paths. `items` is the address of the list's pointer, and `size` is an item's.
bool list_grow(void *items, size_t *capacity, size_t count, size_t added, uint64_t repeats,
               size_t size);
void *list_take(void *items, size_t *count, size_t *capacity, size_t size);
