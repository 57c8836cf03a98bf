// What the viewer asks of the file system.
#pragma once

#include "base/string_list.h"

#include <stdint.h>

typedef struct disk_stamp {
    uint64_t hash;       // It changes when any of the files does, or goes, or comes back.
    double last_changed; // This is a time on disk_clock().
} disk_stamp;

disk_stamp disk_stamp_of(const string_list *paths);

// Gives the time of day in seconds, as files are stamped with it.
double disk_clock(void);

bool disk_has(const char *path);

// Gives the path of the model after `path` in its folder, or with a `step` of -1 the one before.
// They go by name with numbers in order, and round from the last to the first. free() releases it,
// and NULL is none other.
char *disk_next_model(const char *path, int step);
