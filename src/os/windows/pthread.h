// The part of POSIX threads that os/thread.c uses. Meson has this found before mingw-w64's header,
// whose mutexes allocate when first locked, and so can fail and must be destroyed.
#pragma once

#include <stddef.h>

// Each of Windows's three types is one pointer, and is ready when that is NULL.
typedef struct {
    void *state;
} pthread_mutex_t, pthread_cond_t, pthread_once_t;
// clang-format off
#define PTHREAD_MUTEX_INITIALIZER {0}
#define PTHREAD_COND_INITIALIZER {0}
#define PTHREAD_ONCE_INIT {0}
// clang-format on

typedef void *pthread_t;
typedef unsigned pthread_attr_t; // The size of the stack, in bytes.

// The C++ library is still linked with mingw-w64's functions, so these have other symbols.
#define RENAMED(name) __asm__("windows_" #name)
void pthread_mutex_lock(pthread_mutex_t *mutex) RENAMED(mutex_lock);
void pthread_mutex_unlock(pthread_mutex_t *mutex) RENAMED(mutex_unlock);
void pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) RENAMED(cond_wait);
void pthread_cond_broadcast(pthread_cond_t *condition) RENAMED(cond_broadcast);
void pthread_once(pthread_once_t *once, void (*function)(void)) RENAMED(once);
void pthread_join(pthread_t handle, void **result) RENAMED(join);
void pthread_detach(pthread_t handle) RENAMED(detach);
#undef RENAMED

#define pthread_attr_init(attributes) (*(attributes) = 0)
#define pthread_attr_setstacksize(attributes, size) (*(attributes) = (unsigned)(size))
#define pthread_attr_destroy(attributes) ((void)(attributes))
