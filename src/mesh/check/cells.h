// Cuts a convex polygon into convex cells that none of a set of line segments passes through.
#pragma once

#include "base/array.h"

enum { CELL_MAX_CORNERS = 16 };

typedef struct cell_point {
    double u, v;
} cell_point;

// Anticlockwise.
typedef struct cell {
    cell_point corners[CELL_MAX_CORNERS];
    uint32_t count;
} cell;

typedef struct cell_segment {
    cell_point ends[2];
} cell_segment;

typedef struct cell_cutter {
    array segments;    // Of cell_segment. It is working memory too.
    double least_area; // A cell this small is cut no further.
    void (*visit)(void *context, const cell *cell);
    void *context;
} cell_cutter;

// Visits each cell, and uses up the segments. Coordinates are about 1 in size. False is out of
// memory.
bool cells_cut(cell_cutter *cutter, const cell *whole);

double cell_area(const cell *cell);
