// Turns one piece of a mesh into a cluster. It takes two steps, because where a cluster's vertices
// go is known only when all the clusters before it have counted theirs. The second step does not
// read the mesh's indices, so those can be freed before the vertices take their memory.
#pragma once

#include "model/geometry.h"
#include "model/sparse_indices.h"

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

// Writes those vertices and the cluster's bounds. `normals` are the mesh's, packed. Gives the
// bounds of the file's own positions.
tumble_bounds pack_vertices(geometry *geometry, const cluster *cluster, const mesh *mesh,
                            const uint32_t *normals, const corner_indices *listed);
