// Another program, such as a helper that was installed with the library, and a channel to talk to
// it through.
#pragma once

#include "os/path.h"

#include <stdint.h>
#include <stdio.h>

typedef struct process {
    int id, channel;           // A POSIX system needs only these.
    struct process_pipe *pipe; // Windows needs only this.
} process;

// Finds a helper by its file name. If TUMBLE_IMPORTERS is set, only that folder is searched.
// Otherwise the helper is beside the program or shared library that holds this code, or in the
// "libexec/tumble" of that file's prefix, or where the build was told to install it.
bool process_find_helper(const char *name, char path[PATH_SIZE]);

// Starts the program arguments[0] without a fork. The arguments end with NULL. The channel is the
// program's standard input and output, and its standard error is discarded. Returns 0, or a code
// for strerror().
int process_start(process *process, const char *const *arguments);
// Does the same for a program on the PATH, whose standard output and error go to these files.
int process_start_filter(process *process, const char *const *arguments, FILE *output,
                         FILE *messages);

// Each waits up to `milliseconds`, and then moves what it can of `size` bytes. Each returns the
// count of bytes moved, which may be 0, or -1 if the program has gone. Neither raises SIGPIPE.
int64_t process_send(process *process, const void *bytes, size_t size, int milliseconds);
int64_t process_receive(process *process, void *bytes, size_t size, int milliseconds);

// Ends the program if it is still running, and releases it. Returns true if the program had been
// stopped for passing its limit of processor time.
bool process_end(process *process);
// Ends the program's input, waits for the program to end, and releases it. Returns true if its exit
// status was 0.
bool process_finish(process *process);
