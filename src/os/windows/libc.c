#include "os/windows/libc.h"

#include <string.h>

char *stpcpy(char *destination, const char *text)
{
    const size_t length = strlen(text);
    return (char *)memcpy(destination, text, length + 1) + length;
}

char *strsep(char **rest, const char *separators)
{
    char *start = *rest;
    if (start && (*rest = strpbrk(start, separators)))
        *(*rest)++ = '\0';
    return start;
}

char *strcasestr(const char *text, const char *word)
{
    for (const size_t length = strlen(word); _strnicmp(text, word, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size)
{
    for (size_t at = 0; at + wanted_size <= size; at++)
        if (memcmp((const char *)bytes + at, wanted, wanted_size) == 0)
            return (char *)bytes + at;
    return NULL;
}
