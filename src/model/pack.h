// Fills a geometry's clusters from a mesh.
#pragma once

#include "model/geometry.h"
#include "os/pool.h"

#include <stdatomic.h>

typedef struct sparse_indices {
    uint32_t *blocks; // For each block, 0 or one more than its place among those that are kept.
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

// Zero it, and then set the first three fields and where each kind's elements and surfaces start.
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

// Takes the mesh's normals and all but its positions' indices, in smaller forms. That makes room
// for the sort. False is out of memory, here and below.
bool packer_shrink_mesh(packer *packer);

// The geometry has its clusters and `element_sources`. This also sets its bounds.
bool packer_fill_clusters(packer *packer);

void packer_free(packer *packer);
