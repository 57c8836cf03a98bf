#include "os/thread.h"

#include "os/memory.h"

#include <signal.h>

// Small enough that many threads fit under a limit on address space.
enum { STACK_SIZE = 1 << 20 };

void mutex_lock(mutex *mutex)
{
    pthread_mutex_lock(mutex);
}

void mutex_unlock(mutex *mutex)
{
    pthread_mutex_unlock(mutex);
}

void condition_wait(condition *condition, mutex *mutex)
{
    pthread_cond_wait(condition, mutex);
}

void condition_wake_all(condition *condition)
{
    pthread_cond_broadcast(condition);
}

void once_run(once *once, void (*function)(void))
{
    pthread_once(once, function);
}

static void *run_thread(void *argument)
{
    const thread *thread = argument;
    thread->function(thread->context);
    return NULL;
}

bool thread_start(thread *thread, void (*function)(void *context), void *context)
{
    *thread = (struct thread){.function = function, .context = context};
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, STACK_SIZE);

    // A thread inherits its creator's signal mask. A fault must still reach its handler.
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    const bool is_started = pthread_create(&thread->handle, &attributes, run_thread, thread) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return is_started;
}

void thread_join(thread *thread)
{
    pthread_join(thread->handle, NULL);
}
