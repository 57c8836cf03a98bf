// An importer's side of base/importer_protocol.h.
//
// An importer converts one model and exits, so it frees nothing, and any failure ends it at once.
#pragma once

#include "base/bytes.h"

// Applies the limits that the arguments give, and gives up the ability to open files. Returns the
// model's file name.
const char *host_begin(int argc, char **argv);

// Returns the content of the model, or of a file that the model names, followed by a zero. The
// bytes are NULL if the file is missing. Each file is fetched only once.
byte_span host_read_file(const char *name);

// The message follows the model's name, as in "has no frames".
_Noreturn void host_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void host_out_of_memory(void);

// Sends the pieces, one after another, as the scene.
_Noreturn void host_send_scene(const byte_span *pieces, size_t count);

// Takes the result of an allocation or of a list's macro.
#define OR_EXIT(has_memory) ((has_memory) ? (void)0 : host_out_of_memory())

// Returns zeroed memory, and never NULL.
void *host_allocate(size_t count, size_t size);
