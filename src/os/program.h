// The running program as a whole: its start, its end and its limits. The library calls none of
// this.
#pragma once

#include <stdint.h>
#include <stdio.h>

// main() calls this first. From then on the standard streams are binary and in UTF-8, and a limit
// on the size of files is an error like a full disk.
void program_begin(void);

int program_id(void);

// Has `handler` called when the user or the system asks the program to end, unless that request is
// ignored or handled already. It may be a signal handler, and may run on any thread.
void program_catch_ending(void (*handler)(int cause));

// Ends the program as the request that the handler was given would have.
void program_end_by(int cause);

// For a program that process_start() started: gives the two directions of its channel. Standard
// output then leads nowhere, since a library might print there, and a crash leaves no dump or
// dialog.
void program_take_channel(FILE **input, FILE **output);

// Sets or raises the limits on the program's processor time and memory.
void program_limit(uint64_t seconds, uint64_t bytes);

// Gives up the ability to open files, where the system allows that.
void program_seal(void);

// Returns a stream that reads the bytes, which must outlast it, or NULL. It works after the seal.
FILE *program_open_bytes(const void *bytes, size_t size);
