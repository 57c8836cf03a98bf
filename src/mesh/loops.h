// Finds the closed loops among loose line segments.
#pragma once

#include "base/list.h"
#include "math/vector.h"

typedef struct loop_segment {
    vector ends[2];
    uint64_t tag; // The caller's own.
} loop_segment;

// Removes the segments that are in no loop, and turns those that run against most of their loop.
// Segments join where their ends are equal. Returns false when out of memory.
bool loops_keep_closed(loop_segment *segments, size_t *count);
