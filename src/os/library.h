// Shared libraries that are loaded when they are first needed, and so cost nothing at start-up.
#pragma once

typedef struct library library;

// `file` is the library's soname, or the name of its DLL. Returns NULL if it is not installed. A
// library is never unloaded, and opening it again is quick.
library *library_open(const char *file);

// One of the library's functions, with the type that its header declares.
#define LIBRARY_FUNCTION(library, name) ((__typeof__(&(name)))library_symbol(library, #name))

// Every version of the library with that soname must have the symbol.
void (*library_symbol(library *library, const char *name))(void);
