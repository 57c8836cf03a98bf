// Runs an importer: a program that reads some formats with a large or fragile library, and sends
// the scene back as a GLB. Whatever the importer does, the load only fails.
#pragma once

#include "base/bytes.h"
#include "load/reader.h"

typedef struct importer {
    const char *name;    // The program is "tumble-import-NAME", and NAME is its Meson feature.
    const char *package; // What building the program needs.
    // The processor time that it may take is `seconds` and so many for each megabyte of its files.
    double seconds, seconds_per_megabyte;
    // The memory that it may take is `megabytes` and so many times the size of its files.
    double megabytes, memory_ratio;
    double megabytes_per_thread; // More memory, for an importer that uses every core.
    // The quality that it meshes surfaces to, or 0 if it has none. A finer one raises the limits.
    double default_quality;
} importer;

extern const importer assimp_importer, step_importer, usd_importer, laz_importer;

// Has the importer convert the reader's source, and gives the GLB to `read`.
bool importer_run(reader *reader, const importer *importer,
                  bool (*read)(struct reader *, byte_span));

// Takes some point_records. Returns false after setting the reader's error.
typedef bool point_taker(void *context, byte_span records);

// Runs an importer that sends points in place of a GLB.
bool importer_read_points(reader *reader, const importer *importer, point_taker *take,
                          void *context);
