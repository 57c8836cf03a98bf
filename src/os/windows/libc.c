#include "os/windows/libc.h"

#include <stdarg.h>
#include <stdlib.h>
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

int asprintf(char **text, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, arguments);
    *text = length >= 0 ? malloc((size_t)length + 1) : NULL;
    if (*text)
        vsnprintf(*text, (size_t)length + 1, format, again);
    va_end(again);
    va_end(arguments);
    return *text ? length : -1;
}
