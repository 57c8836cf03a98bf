// Faces that pass through each other.
#pragma once

#include "mesh/check/shells.h"

// The line along which two faces cross.
typedef struct intersection {
    vector ends[2];
    uint32_t triangle; // One of the two.
} intersection;

typedef struct intersections {
    bool *is_crossed; // For each triangle.
    size_t face_count;
    ARENA_LIST(intersection) lines; // Some are left out where each face crosses very many.
} intersections;

// Looks within each part and each shell. Two faces that a move of `depth` would part only touch.
// The threads do not change the result. Returns false when out of memory.
bool intersections_find(intersections *result, arena *arena, const mesh *mesh,
                        const topology *topology, const shells *shells, double depth, pool *pool);
