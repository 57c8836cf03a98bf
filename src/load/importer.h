// Runs an importer: a program that reads some formats with a large or fragile library, and sends
// the scene back as a GLB. Whatever the importer does, the load only fails.
#pragma once

#include "base/bytes.h"
#include "load/reader.h"

typedef struct importer {
    const char *name;    // The program is "tumble-import-NAME", and NAME is its Meson feature.
    const char *package; // The Debian package that building the program needs.
    // The processor time that it may take is `seconds` and so many for each megabyte of the model.
    double seconds, seconds_per_megabyte;
    // The memory that it may take is `megabytes` and so many times the model's size.
    double megabytes, memory_ratio;
} importer;

extern const importer assimp_importer;

// Has the importer convert the reader's source. On success the caller frees the GLB's bytes.
bool importer_run(reader *reader, const importer *importer, byte_span *glb);
