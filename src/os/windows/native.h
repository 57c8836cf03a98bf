// What the files in this folder share: Windows's own headers, and its forms of text and of errors.
#pragma once

#include "os/path.h"

#include <stdio.h>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

// Windows's functions take UTF-16 whatever code page the program has. These two convert from and to
// UTF-8, and return false with the cause in errno. A path comes back with slashes.
bool native_path(const char *path, wchar_t wide[PATH_SIZE]);
bool native_read_path(const wchar_t *wide, char path[PATH_SIZE]);

// Sets errno from GetLastError(), and returns false.
bool native_fail(void);

HANDLE native_handle_of(FILE *stream);
