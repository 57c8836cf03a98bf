// How a mesh's triangles join, and where they fail to.
#pragma once

#include "base/arena.h"
#include "mesh/mesh.h"
#include "os/pool.h"

typedef enum defect_kind {
    BOUNDARY_EDGE,     // It has one face.
    NON_MANIFOLD_EDGE, // It has three or more.
    FLIPPED_EDGE,      // Its two faces run along it the same way.
    DEGENERATE_FACE,   // It has no area, and is left out of everything else.
    DUPLICATE_FACE,    // An earlier one has the same three vertices.
    DEFECT_KIND_COUNT,
} defect_kind;

typedef struct defect {
    defect_kind kind;
    uint32_t triangle; // The face, or one of the edge's.
    uint32_t ends[2];  // An edge's two positions.
    bool is_unpaired;  // More of an edge's faces run along it one way than the other.
} defect;

#define NO_SHELL UINT32_MAX
#define NO_VERTEX UINT32_MAX

typedef struct topology {
    defect *defects;
    size_t defect_count, defect_counts[DEFECT_KIND_COUNT];
    size_t hole_count;      // Connected sets of boundary edges.
    size_t component_count; // Sets of triangles joined by vertices.
    // Sets of triangles joined by edges, numbered in the order of their first triangles. A
    // degenerate triangle has NO_SHELL.
    uint32_t *shell_of_triangle;
    uint32_t shell_count;
    // Each triangle's three vertices, as numbers that serve only to tell vertices apart. A
    // degenerate triangle's first is NO_VERTEX.
    uint32_t *corners;
} topology;

// Corners within `tolerance` of each other are one vertex if they are of one part, or if neither's
// part closes by itself. Reads only the positions, and the triangles' indices and runs. The threads
// do not change the result. Returns false when out of memory.
bool topology_examine(topology *result, arena *arena, const mesh *mesh, double tolerance,
                      pool *pool);
