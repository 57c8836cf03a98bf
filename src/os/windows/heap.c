// Windows's free() cannot take an aligned block. A program or a DLL may define its own malloc()
// without affecting any other, so here every block is aligned and one free() takes them all. What
// another DLL allocates must go back to that DLL, as it always must on Windows.
#include "os/memory.h"

#include <errno.h>
#include <malloc.h>
#include <string.h>

void *malloc(size_t size)
{
    return _aligned_malloc(size, CACHE_LINE);
}

void *calloc(size_t count, size_t size)
{
    size_t bytes;
    void *memory =
        __builtin_mul_overflow(count, size, &bytes) ? NULL : _aligned_malloc(bytes, CACHE_LINE);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void *realloc(void *memory, size_t size)
{
    return _aligned_realloc(memory, size, CACHE_LINE);
}

void free(void *memory)
{
    _aligned_free(memory);
}

// A greater alignment is asked for only for the sake of huge pages, which Windows does not give.
int posix_memalign(void **memory, size_t alignment, size_t size)
{
    (void)alignment;
    *memory = _aligned_malloc(size, CACHE_LINE);
    return *memory ? 0 : ENOMEM;
}

char *strndup(const char *text, size_t max_length)
{
    const size_t length = strnlen(text, max_length);
    char *copy = _aligned_malloc(length + 1, CACHE_LINE);
    if (!copy)
        return NULL;
    copy[length] = '\0';
    return memcpy(copy, text, length);
}

char *strdup(const char *text)
{
    return strndup(text, strlen(text));
}
