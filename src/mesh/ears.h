// Triangulates one flat outline.
#pragma once

#include "mesh/point_tree.h"

// Rounding in a file bends a straight edge by up to about this many radians. Cutting off such a
// corner leaves a sliver, which the polygon across the edge may well cut too.
#define EARS_NEARLY_STRAIGHT 1e-3

typedef struct ear {
    uint32_t corners[3]; // Places in the outline.
    uint8_t diagonals;   // As in a mesh.
} ear;

// Cuts an anticlockwise outline of at least three points into `count` - 2 ears. It may touch
// itself, as it does to reach a hole. One that crosses itself has no right answer, and gets some
// answer in bounded time. False is out of memory.
bool ears_cut(const point *outline, uint32_t count, ear *ears);
