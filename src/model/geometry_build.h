// Sorts a mesh into clusters, and builds their BVH.
#pragma once

#include "model/geometry.h"
#include "model/material.h"
#include "os/pool.h"

// Takes the mesh's positions and deformation, and frees the rest of it, also on failure. Its
// indices are in range, the positions in use are within MESH_MAX_COORDINATE, and the texture
// coordinates in use are finite. A triangle's corner without a usable normal gets the face's. False
// is out of memory; free the geometry either way.
bool geometry_build(geometry *geometry, mesh *mesh, const material *materials, pool *pool);

// The same for a coarser part of `whole`, with positions from its origin. It is only to be drawn,
// and has no way back to the file.
bool geometry_build_patch(geometry *patch, const geometry *whole, mesh *mesh,
                          const material *materials, pool *pool);
