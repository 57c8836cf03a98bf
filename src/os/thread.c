#include "os/thread.h"

#include "os/system.h"

#include <sched.h>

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

static bool start(thread *thread, void (*function)(void *context), void *context, size_t stack_size)
{
    *thread = (struct thread){.function = function, .context = context};
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, stack_size);
    const bool is_started = system_create_thread(&thread->handle, &attributes, run_thread, thread);
    pthread_attr_destroy(&attributes);
    return is_started;
}

bool thread_start(thread *thread, void (*function)(void *context), void *context)
{
    return start(thread, function, context, 8 << 20);
}

bool thread_start_small(thread *thread, void (*function)(void *context), void *context)
{
    return start(thread, function, context, 1 << 20);
}

void thread_join(thread *thread)
{
    pthread_join(thread->handle, NULL);
}

void thread_detach(thread *thread)
{
    pthread_detach(thread->handle);
}

void thread_yield(void)
{
    sched_yield();
}
