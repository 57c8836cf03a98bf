// The second step of packing a cluster.
#pragma once

#include "model/pack/elements.h"

// Writes the vertices that the first listed, and the cluster's bounds. `normals` are the mesh's,
// packed. Gives the bounds of the file's own positions.
tumble_bounds pack_vertices(geometry *geometry, const cluster *cluster, const mesh *mesh,
                            const uint32_t *normals, const corner_indices *listed);
