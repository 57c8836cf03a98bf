// Loading libraries and starting threads.
#include "os/system.h"

#include "os/library.h"
#include "os/memory.h"

#include <assert.h>
#include <dlfcn.h>
#include <signal.h>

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

// A thread inherits its creator's signal mask. A fault must still reach its handler.
bool system_create_thread(pthread_t *handle, const pthread_attr_t *attributes,
                          void *(*function)(void *argument), void *argument)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    const bool is_started = pthread_create(handle, attributes, function, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return is_started;
}
