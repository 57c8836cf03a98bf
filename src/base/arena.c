#include "base/arena.h"

#include <assert.h>

static void fail(arena *arena)
{
    for (; arena; arena = arena->parent)
        arena->has_failed = true;
}

void arena_free(arena *arena)
{
    for (size_t i = 0; i < arena->blocks.count; i++)
        free(arena->blocks.items[i]);
    LIST_FREE(arena->blocks);
}

void *arena_keep(arena *arena, void *block)
{
    if (block && !arena->has_failed && LIST_ADD(arena->blocks, block))
        return block;
    free(block);
    fail(arena);
    return NULL;
}

// A block that still changes is nearly always among the latest.
static void **find_block(const arena *arena, const void *block)
{
    void **place = arena->blocks.items + arena->blocks.count - 1;
    for (; *place != block; place--)
        assert(place > arena->blocks.items);
    return place;
}

void arena_drop(arena *arena, void *block)
{
    if (block)
        *find_block(arena, block) = NULL;
    free(block);
}

void *arena_allocate(arena *arena, size_t count, size_t size)
{
    return arena_keep(arena, memory_allocate(count, size));
}

void *arena_zeroed(arena *arena, size_t count, size_t size)
{
    return arena_keep(arena, memory_zeroed(count, size));
}

char *arena_text(arena *arena, const char *text, size_t most_length)
{
    const size_t length = strnlen(text, most_length);
    char *copy = arena_zeroed(arena, length + 1, 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

bool arena_grow(arena *arena, void *items, size_t *room, size_t count, size_t added, size_t size)
{
    void *old;
    memcpy(&old, items, sizeof old);
    void **place = old ? find_block(arena, old) : LIST_PUSH(arena->blocks);
    if (!place || arena->has_failed || !list_grow(items, room, count, added, 0, size))
        fail(arena);
    if (place)
        memcpy(place, items, sizeof *place);
    return !arena->has_failed;
}
