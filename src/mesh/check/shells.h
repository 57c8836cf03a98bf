// Which way a mesh's closed pieces face, and which faces a printer would have to support. A shell
// is a set of triangles joined by their edges.
#pragma once

#include "base/arena.h"
#include "mesh/box_tree.h"
#include "mesh/check/topology.h"

typedef struct shell {
    double area;
    double volume;        // Negative when it faces inward, and meaningless unless it is closed.
    uint32_t extremes[6]; // Its lowest and highest position along each axis.
    bool is_open;
    // Its faces point into the material: it faces inward and is no cavity, or is a cavity in a
    // shell that does so.
    bool is_reversed;
} shell;

typedef struct shells {
    shell *items;
    uint32_t count;
    const uint32_t *of_triangle; // The topology's.
    bool has_open, has_inward;
    size_t inverted_count; // Closed shells that face inward and are not cavities.
} shells;

// Fills in all but `is_reversed` and `inverted_count`. Returns false when out of memory.
bool shells_measure(shells *shells, arena *arena, const mesh *mesh, const topology *topology);

// Fills in `is_reversed` and `inverted_count`, which stay zero unless `has_inward` is set.
void shells_orient(shells *shells, const box_tree *triangles, pool *pool);

// 1 for a triangle that faces out of the material, -1 for one that faces into it, and 0 for a
// degenerate one.
static inline int shells_facing(const shells *shells, uint32_t triangle)
{
    const uint32_t shell = shells->of_triangle[triangle];
    return shell == NO_SHELL ? 0 : shells->items[shell].is_reversed ? -1 : 1;
}

// Sets `overhangs[i]` for each triangle that leans out more than `max_degrees` from upright and is
// not on the lowest plane, and gives their area. `up` has unit length.
double overhangs_find(bool *overhangs, const mesh *mesh, const shells *shells, vector up,
                      double max_degrees);
