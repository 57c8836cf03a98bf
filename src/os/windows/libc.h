// The functions that the C libraries of Linux and macOS have, and Windows's lacks. Meson includes
// this before every file of a Windows build.
#pragma once

#include <stddef.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

// free() and realloc() take what this gives, as they do elsewhere.
int posix_memalign(void **memory, size_t alignment, size_t size);

char *strndup(const char *text, size_t max_length);
char *stpcpy(char *destination, const char *text);
char *strsep(char **rest, const char *separators);
char *strcasestr(const char *text, const char *word);
void *memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size);

#define flockfile _lock_file
#define funlockfile _unlock_file

#ifdef __cplusplus
}
#endif
