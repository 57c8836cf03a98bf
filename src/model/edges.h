// The edges of a geometry that a drawing shows, or may show from some side.
#pragma once

#include "model/pose.h"
#include "os/pool.h"

#define ALWAYS_DRAWN UINT32_MAX

typedef struct outline_edge {
    // A crease, a border or a CAD model's own edge is ALWAYS_DRAWN. Any other is drawn where it is
    // a silhouette, and this is the geometry's vertex across it, in the neighbouring triangle.
    uint32_t far_apex;
    uint8_t element, corner; // The edge runs from this corner of its cluster's triangle.
} outline_edge;

// One block of memory.
typedef struct edge_list {
    const outline_edge *edges;
    // Cluster i has the edges from starts[2i] to starts[2i + 2]. Those before starts[2i + 1] are
    // always drawn.
    uint32_t starts[];
} edge_list;

// Gives the geometry's edges, which are found at the first call and then kept. Any thread may call
// this. The geometry has triangles, and is no patch. Returns NULL when out of memory.
const edge_list *geometry_edges(const geometry *geometry, pool *pool);

// Finds the edges of every geometry in the pose. Returns false when out of memory.
bool pose_find_edges(const pose *pose, pool *pool);
