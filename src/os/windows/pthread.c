#include "os/windows/pthread.h"

#include "os/system.h"
#include "os/windows/native.h"

#include <process.h>

void pthread_mutex_lock(pthread_mutex_t *mutex)
{
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void pthread_cond_broadcast(pthread_cond_t *condition)
{
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

void pthread_once(pthread_once_t *once, void (*function)(void))
{
    BOOL is_first;
    if (InitOnceBeginInitialize((INIT_ONCE *)once, 0, &is_first, NULL) && is_first) {
        function();
        InitOnceComplete((INIT_ONCE *)once, 0, NULL);
    }
}

// On a 64-bit system the two types of function are called alike.
bool system_create_thread(pthread_t *handle, const pthread_attr_t *attributes,
                          void *(*function)(void *argument), void *argument)
{
    *handle =
        (HANDLE)_beginthreadex(NULL, *attributes, (unsigned (*)(void *))(void (*)(void))function,
                               argument, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return *handle;
}

void pthread_join(pthread_t handle, void **result)
{
    (void)result;
    WaitForSingleObject(handle, INFINITE);
    CloseHandle(handle);
}

void pthread_detach(pthread_t handle)
{
    CloseHandle(handle);
}
