// Fills a geometry's clusters from a mesh, on all threads. It takes two steps, because where a
// cluster's vertices go is known only when all the clusters before it have counted theirs. Each of
// the mesh's arrays is freed as early as it can be.
#pragma once

#include "model/pack/elements.h"
#include "os/pool.h"

#include <stdatomic.h>

// Zero it, and then set the first three fields and where each kind's elements and surfaces start.
typedef struct packer {
    geometry *geometry;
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
