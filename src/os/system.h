// What the files in os/ that every system shares ask of each system. Nothing outside os/ uses it.
#pragma once

#include "os/path.h"

#include <pthread.h>

// Asks for huge pages behind a block that is aligned to one, where the system has them.
void system_advise_large(void *memory, size_t size);

// Does what pthread_create() does, for a thread that leaves the process's signals to others.
bool system_create_thread(pthread_t *handle, const pthread_attr_t *attributes,
                          void *(*function)(void *argument), void *argument);

// Finds the shared library or the program that this code was linked into.
bool system_find_own_file(char path[PATH_SIZE]);

// Gives a variable of the environment, unless the process has more rights than the user who set it.
bool system_read_variable(const char *name, char value[PATH_SIZE]);

// Completes a program's path with the system's suffix, and tells whether the program is there to
// run. If `own_file` is not NULL, the program must be as trustworthy as that file.
bool system_find_program(char path[PATH_SIZE], const char *own_file);
