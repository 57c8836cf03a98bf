#include "os/library.h"

#include <assert.h>
#include <dlfcn.h>

library *library_open(const char *file)
{
    return dlopen(file, RTLD_LAZY | RTLD_LOCAL);
}

void (*library_symbol(library *library, const char *name))(void)
{
    void *symbol = dlsym(library, name);
    assert(symbol);
    return (void (*)(void))symbol;
}
