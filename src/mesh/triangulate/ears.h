// Triangulates an outline with few slivers, and quickly unless it has many long spikes.
#pragma once

#include "mesh/triangulate/outline.h"

// Rounding in a file bends a straight edge by up to about this many radians. Cutting off such a
// corner leaves a sliver, which the polygon across the edge may well cut too.
#define EARS_NEARLY_STRAIGHT 1e-3

// The outline may touch itself, as it does to reach a hole. One that crosses itself has no right
// answer, and gets some answer. After looking at `work_limit` points and boxes it gives up: the
// triangles then still have the outline's edges, but may stray outside it.
cut_result ears_cut(outline outline, uint64_t work_limit, outline_triangle *triangles);
