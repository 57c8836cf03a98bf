// The first step of packing a cluster.
#pragma once

#include "model/geometry.h"
#include "model/pack/sparse_indices.h"

// A vertex, as the mesh names it.
typedef struct corner_indices {
    uint32_t position, normal, texcoord;
} corner_indices;

// The mesh's elements of one kind.
typedef struct pack_source {
    sparse_indices normals, texcoords; // In place of the mesh's own.
    // Where the geometry's elements and surfaces of this kind start.
    uint32_t first_element, first_surface;
} pack_source;

// Writes the cluster's elements and surfaces, and counts and lists its vertices.
void pack_elements(geometry *geometry, cluster *cluster, const mesh *mesh,
                   const pack_source *source, corner_indices listed[CLUSTER_MAX_VERTICES]);
