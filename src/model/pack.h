// Turns one piece of a mesh into a cluster. It takes two steps, because where a cluster's vertices
// go is known only when all the clusters before it have counted theirs.
#pragma once

#include "model/geometry.h"

// The mesh's elements that make one cluster.
typedef struct piece {
    const mesh *mesh;
    const uint32_t *sources; // As in the geometry's `element_sources`.
    // Where the geometry's elements and surfaces of this kind start.
    uint32_t first_element, first_surface;
} piece;

typedef void cluster_packer(geometry *geometry, cluster *cluster, const piece *piece);

// Writes the cluster's elements and surfaces, and counts its vertices.
cluster_packer pack_elements;

// Writes its vertices and its bounds.
cluster_packer pack_vertices;
