// Vertex normals for a mesh that lacks some or all of them.
#pragma once

#include "mesh/mesh.h"
#include "os/pool.h"

// Gives a normal to each triangle's corner that has none. The mesh's indices must be in range.
//
// `groups` has a smoothing group for each triangle: neighbours in one group are smooth, and group
// 0 is flat. With NULL the angle between neighbours decides, and equal positions count as one
// vertex, so that seams do not show.
//
// Returns false when out of memory, after which the mesh is only fit to be freed.
bool normals_generate(mesh *mesh, const uint32_t *groups, pool *pool);
