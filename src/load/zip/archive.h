// A ZIP of a model with its materials and textures, as asset sites deliver them.
#pragma once

#include "base/array.h"
#include "load/reader.h"

// Zero is an empty one.
typedef struct archive {
    array files;       // Of tumble_memory_file, with names such as "ship.zip/maps/hull.png".
    const char *model; // The name of the one to open. NULL means that the ZIP is itself a 3MF.
} archive;

// Unpacks the reader's source into memory: one model, and all that may belong to it. Sets the
// reader's error when it returns false. Free it either way.
bool archive_unpack(archive *archive, reader *reader);
void archive_free(archive *archive);
