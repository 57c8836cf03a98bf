#include "base/list.h"

#include <assert.h>
#include <math.h>

enum { LEAST_GROWTH = 8, BULK_SIZE = 1 << 20 };

// A bulk addition moves to fresh memory, whose huge pages are several times quicker to fill. Other
// growth is left to realloc(), which moves a large block without a second copy.
static void *move_items(void *items, size_t count, size_t capacity, size_t size, bool is_bulk)
{
    if (capacity > PTRDIFF_MAX / size)
        return NULL;
    if (!is_bulk)
        return realloc(items, capacity * size);
    void *moved = memory_allocate(capacity, size);
    if (moved && count)
        memcpy(moved, items, count * size);
    if (moved)
        free(items);
    return moved;
}

bool list_grow(void *items, size_t *capacity, size_t count, size_t added, uint64_t repeats,
               size_t size)
{
    assert(count <= *capacity && size > 0);
    if (added > PTRDIFF_MAX / size)
        return false;
    const size_t needed = count + added, geometric = *capacity + *capacity / 2 + LEAST_GROWTH;
    size_t room = needed > geometric ? needed : geometric;
    // Room that is never touched costs only address space, so a bold guess is cheaper than a move.
    const double guess =
        fmin(1.125 * ((double)needed + (double)added * (double)repeats), UINT32_MAX);
    if (repeats > 0 && guess > (double)room)
        room = (size_t)guess;

    void *old;
    memcpy(&old, items, sizeof old);
    const bool is_bulk = repeats > 0 || added * size >= BULK_SIZE;
    void *moved = move_items(old, count, room, size, is_bulk);
    // A limit on address space may refuse the guess, and still hold the file.
    if (!moved && repeats > 0) {
        room = needed + needed / 8;
        moved = move_items(old, count, room, size, is_bulk);
    }
    if (!moved)
        return false;
    memcpy(items, &moved, sizeof moved);
    *capacity = room;
    return true;
}

void *list_take(void *items, size_t *count, size_t *capacity, size_t size)
{
    void *taken;
    memcpy(&taken, items, sizeof taken);
    memcpy(items, &(void *){NULL}, sizeof taken);
    const size_t kept = *count;
    *count = *capacity = 0;
    if (kept > 0)
        return memory_trim(taken, kept, size);
    free(taken);
    return NULL;
}
