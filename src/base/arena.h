// Memory that frees itself: at the end of a block of code, or together with an arena.
//
// An arena owns any number of heap blocks. Once memory has run out, the arena has failed, and every
// later request fails too. So only the last of several requests needs a test, and code that can go
// on without an item may leave the test to the arena's owner. Only one thread may use an arena at a
// time.
#pragma once

#include "base/list.h"

// Goes before a variable's declaration, and calls `function` with the variable's address wherever
// the block is left.
#define SCOPED(function) __attribute__((cleanup(function)))

// The same for a pointer, which free() then releases.
#define SCOPED_FREE SCOPED(free_pointed_to)

static inline void free_pointed_to(const void *address)
{
    void *block;
    memcpy(&block, address, sizeof block);
    free(block);
}

// A zeroed arena is empty.
typedef struct arena {
    LIST_OF(void *) blocks;
    bool has_failed;
    struct arena *parent; // NULL, or a longer-lived arena that fails when this arena does.
} arena;

// Frees the blocks, and leaves the arena empty.
void arena_free(arena *arena);

// Takes over a block from the heap, and returns it. NULL stands for an allocation that failed. An
// arena that has failed frees the block at once, and gives NULL.
void *arena_keep(arena *arena, void *block);

// Frees one of the arena's blocks early. NULL is allowed.
void arena_drop(arena *arena, void *block);

// As memory_allocate(), memory_zeroed() and strndup().
void *arena_allocate(arena *arena, size_t count, size_t size);
void *arena_zeroed(arena *arena, size_t count, size_t size);
char *arena_text(arena *arena, const char *text, size_t most_length);

// A list whose items an arena owns. The macros are as those of base/list.h, and take the same arena
// each time. The capacity has a name of its own, so that the two kinds cannot be mixed up.
#define ARENA_LIST(type)                                                                           \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, room;                                                                        \
    }

#define ARENA_RESERVE(arena, list, added)                                                          \
    (((list).items && (size_t)(added) <= (list).room - (list).count && !(arena)->has_failed) ||    \
     arena_grow(arena, &(list).items, &(list).room, (list).count, added, sizeof *(list).items))

#define ARENA_ADD(arena, list, ...)                                                                \
    arena_result(ARENA_RESERVE(arena, list, 1) &&                                                  \
                 ((list).items[(list).count++] = (__VA_ARGS__), true))

#define ARENA_EXTEND(arena, list, added)                                                           \
    (ARENA_RESERVE(arena, list, added) && ((list).count += (added), true))

#define ARENA_APPEND(arena, list, from, added)                                                     \
    arena_result((added) == 0 || (ARENA_EXTEND(arena, list, added) &&                              \
                                  memcpy((list).items + (list).count - (added), from,              \
                                         (added) * sizeof *(list).items)))

// Lets a macro's result go unused without a warning.
static inline bool arena_result(bool is_added)
{
    return is_added;
}

// The macros' slow path, as list_grow().
bool arena_grow(arena *arena, void *items, size_t *room, size_t count, size_t added, size_t size);

// As ITEMS_RESERVE(), for a bare pointer whose items an arena owns.
#define ARENA_ITEMS_RESERVE(arena, items, room, needed)                                            \
    (((items) && (size_t)(needed) <= (room)) ||                                                    \
     arena_grow(arena, &(items), &(room), room, (size_t)(needed) - (room), sizeof *(items)))
