// Turns one piece of a mesh into a cluster. It takes three steps: where a cluster's vertices go is
// known only when all the clusters before it have counted theirs, and the mesh's indices are freed
// before the vertices take their memory.
#pragma once

#include "model/geometry.h"
#include "model/sparse_indices.h"

// What a vertex has beside its position, between the second step and the third.
typedef struct vertex_extras {
    uint32_t normal;   // Packed.
    uint32_t texcoord; // Its index in the mesh.
} vertex_extras;

// The mesh's elements of one kind.
typedef struct pack_source {
    const mesh *mesh;
    sparse_indices normals, texcoords; // In place of the mesh's own.
    const uint32_t *packed_normals;    // Likewise.
    vertex_extras *extras;             // For each of the geometry's vertices.
    // Where the geometry's elements and surfaces of this kind start.
    uint32_t first_element, first_surface;
} pack_source;

typedef void cluster_packer(geometry *geometry, cluster *cluster, const pack_source *source);

// Writes the cluster's elements and surfaces, and counts its vertices.
cluster_packer pack_elements;

// Writes its `vertex_sources` and `extras`.
cluster_packer pack_sources;

// Writes its vertices and its bounds.
cluster_packer pack_vertices;
