// Cuts polygons into triangles.
//
// A reader writes each polygon as a fan, which needs no positions: triangle i is corners 0, i + 1
// and i + 2, with triangulate_fan_diagonals() as its entry in the mesh's `diagonals`. Once the
// positions are known, triangulate_concave() cuts again those that a fan does not fit.
#pragma once

#include "mesh/mesh.h"
#include "os/pool.h"

#include <stdbool.h>

enum { DIAGONAL_TO_PREVIOUS = 1, DIAGONAL_TO_NEXT = 4 };

static inline uint8_t triangulate_fan_diagonals(uint32_t triangle, uint32_t triangle_count)
{
    return (uint8_t)((triangle > 0 ? DIAGONAL_TO_PREVIOUS : 0) |
                     (triangle + 1 < triangle_count ? DIAGONAL_TO_NEXT : 0));
}

// Each polygon keeps its place and its count of triangles, whatever its shape and even with
// positions that are not finite. Position indices must be in range. Returns false when out of
// memory.
bool triangulate_concave(mesh *mesh, pool *pool);
