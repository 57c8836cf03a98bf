#include "os/memory.h"

#include "os/system.h"

#include <string.h>

enum { SMALL_ARRAY = 4096, HUGE_PAGE = 2 << 20 };

void *memory_allocate(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        return NULL;
    // An aligned block costs several times as much, and a file may have a million small meshes.
    if (bytes < SMALL_ARRAY && size % (CACHE_LINE / 2) != 0)
        return malloc(bytes ? bytes : 1);
    const bool is_large = bytes >= HUGE_PAGE;
    void *memory;
    if (posix_memalign(&memory, is_large ? HUGE_PAGE : CACHE_LINE, bytes ? bytes : 1) != 0)
        return NULL;
    if (is_large)
        system_advise_large(memory, bytes);
    return memory;
}

void *memory_zeroed(size_t count, size_t size)
{
    void *memory = memory_allocate(count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *memory_allocate_if(bool is_wanted, size_t count, size_t size, bool *has_memory)
{
    void *items = is_wanted ? memory_allocate(count, size) : NULL;
    *has_memory &= items || !is_wanted;
    return items;
}

void *memory_zeroed_if(bool is_wanted, size_t count, size_t size, bool *has_memory)
{
    void *items = memory_allocate_if(is_wanted, count, size, has_memory);
    return items ? memset(items, 0, count * size) : NULL;
}

void *memory_copy(const void *items, size_t count, size_t size)
{
    void *copy = memory_allocate(count, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

uint32_t *memory_sequence(size_t count)
{
    uint32_t *numbers = memory_allocate(count, sizeof *numbers);
    for (size_t i = 0; numbers && i < count; i++)
        numbers[i] = (uint32_t)i;
    return numbers;
}

void *memory_trim(void *items, size_t count, size_t size)
{
    void *trimmed = realloc(items, count * size);
    return trimmed ? trimmed : items;
}
