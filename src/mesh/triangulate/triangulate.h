// Cuts polygons into triangles.
//
// A reader writes each polygon as a fan, which needs no positions: triangle i is corners 0, i + 1
// and i + 2, with triangulate_fan_diagonals() as its entry in the mesh's `diagonals`. Once the
// positions are known, triangulate_concave() cuts again those that a fan does not fit.
#pragma once

#include "math/vector.h"
#include "mesh/mesh.h"
#include "os/pool.h"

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

// Joins a polygon's holes to its outline, so that it can be cut into triangles like any other.
// `corners` holds `loop_count` loops, end to end: the outline, and then the holes, which may run
// either way. Writes one outline that reaches each hole along a doubled edge, as places among the
// corners. `order` needs room for every corner and two more for each hole. A hole outside the
// outline is left out. The time is the count of corners times the count of holes.
//
// Returns the outline's length, or 0 when out of memory. The first loop must not be empty.
uint32_t holes_bridge(uint32_t *order, const vector *corners, const uint32_t *sizes,
                      uint32_t loop_count);
