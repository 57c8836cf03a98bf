// Turns a cloud into a geometry. It works in place where it can, since a scan may fill most of the
// memory even once.
#pragma once

#include "model/geometry.h"
#include "os/pool.h"

// Sets the geometry's bounds. Says whether floats hold every position exactly.
bool cloud_measure(geometry *geometry);

// Makes the vertices, in the file's order, and takes the mesh's colours and scalars. If `is_exact`,
// the origin must be zero, and the vertices replace the positions. False is out of memory.
bool cloud_take_points(geometry *geometry, mesh *mesh, bool is_exact);

// Puts the points in the order of the clusters, which are listed already, and completes those.
// False is out of memory.
bool cloud_arrange(geometry *geometry, const uint32_t *order, pool *pool);
