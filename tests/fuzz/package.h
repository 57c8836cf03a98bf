// Checksums and compression would hide a 3MF's XML from a fuzzer, so it is packed for each trial.
#pragma once

#include <stddef.h>

typedef struct packed {
    const void *bytes; // They last until the thread's next call.
    size_t size;
} packed;

// `text` has the package's files with a tilde between them: the root model, the model "/b", and the
// slicers' settings in the order that package.c lists. `texture` becomes "/t".
packed package_text(const char *text, size_t size, packed texture);
