// The sides of a mesh's triangles, gathered by the edges that they share.
#pragma once

#include "os/pool.h"

#include <stdatomic.h>
#include <stdbool.h>

// A triangle whose first corner is this is left out.
#define EDGES_SKIPPED UINT32_MAX

// Each side is filed under the lower of its two vertices.
typedef struct edge_index {
    const uint32_t *corners;  // The caller's: three vertices a triangle.
    _Atomic uint32_t *starts; // Where each vertex's sides start in `sides`, and one more.
    uint32_t *sides;          // Each is the number of the corner that it runs from.
} edge_index;

// A side, as its lower vertex sees it.
typedef struct side {
    uint32_t far_end, apex; // The triangle's other two vertices.
    uint32_t triangle;
    bool runs_outward; // From the lower vertex.
} side;

// A zeroed list is empty, and free() releases `items`.
typedef struct side_list {
    side *items;
    size_t count, capacity;
} side_list;

// Returns false when out of memory. Either way, edge_index_free() follows.
bool edge_index_build(edge_index *index, const uint32_t *corners, uint32_t triangle_count,
                      uint32_t vertex_count, pool *pool);
void edge_index_free(edge_index *index);

// Replaces `list` with a vertex's sides, in order of far end, apex and triangle: those of one edge
// are then neighbours. Returns false when out of memory.
bool edge_index_list(const edge_index *index, uint32_t vertex, side_list *list);
