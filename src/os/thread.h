// Threads, and the mutex, condition variable and run-once flag that go with them.
#pragma once

#include <pthread.h>
#include <stdbool.h>

// Each of these three is ready once it is set to its initialiser, and needs no clean-up.
typedef pthread_mutex_t mutex;
typedef pthread_cond_t condition;
typedef pthread_once_t once;
#define MUTEX_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#define CONDITION_INITIALIZER PTHREAD_COND_INITIALIZER
#define ONCE_INITIALIZER PTHREAD_ONCE_INIT

void mutex_lock(mutex *mutex);
void mutex_unlock(mutex *mutex);

// Unlocks `mutex` while it sleeps. It may wake for no reason, so call it in a loop.
void condition_wait(condition *condition, mutex *mutex);
void condition_wake_all(condition *condition);

// The first call with this flag runs `function`, and the others wait until that has returned.
void once_run(once *once, void (*function)(void));

// It must stay at one address from thread_start() to thread_join().
typedef struct thread {
    pthread_t handle;
    void (*function)(void *context);
    void *context;
} thread;

// The new thread leaves the process's signals to the program's own threads, and has an 8 MiB stack,
// as a main thread usually does. Returns false when the system refuses it.
bool thread_start(thread *thread, void (*function)(void *context), void *context);

// The same with a 1 MiB stack, so that many fit under a limit on address space.
bool thread_start_small(thread *thread, void (*function)(void *context), void *context);

void thread_join(thread *thread);
// Takes the place of thread_join() for a thread that nobody will wait for. Its function may free
// the struct once this has returned.
void thread_detach(thread *thread);

// Lets another thread have this core, if one is waiting for it.
void thread_yield(void);
