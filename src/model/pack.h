// Fills a geometry's clusters from a mesh.
#pragma once

#include "model/geometry.h"
#include "os/pool.h"

#include <stdatomic.h>

// The indices of a mesh's normals or texture coordinates, one for each corner. In a scan nearly all
// equal the position's index, so only the blocks of corners in which some differ are kept.
typedef struct sparse_indices {
    uint32_t *blocks; // For each block: 0, or one more than its place among the kept blocks.
    uint32_t *kept;
} sparse_indices;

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

// Set `storage`, `mesh`, `pool` and each source's starts, and zero the rest.
typedef struct packer {
    geometry_storage *storage;
    mesh *mesh;
    pool *pool;
    pack_source sources[ELEMENT_KIND_COUNT];
    uint32_t *packed_normals;
    // The clusters' vertices between the steps, in whatever order the threads give.
    corner_indices *listed;
    uint32_t *first_listed; // For each cluster.
    atomic_uint listed_count;
    tumble_bounds *job_bounds;
} packer;

// Replaces the mesh's normals, and the indices of its normals and texture coordinates, with smaller
// forms, which makes room for the sort. Returns false when out of memory.
bool packer_shrink_mesh(packer *packer);

// Needs the storage's clusters and `element_sources`, and also sets the geometry's bounds. Returns
// false when out of memory.
bool packer_fill_clusters(packer *packer);

void packer_free(packer *packer);
