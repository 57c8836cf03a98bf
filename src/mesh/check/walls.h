// Thin walls: the surface from which a ray straight inward soon leaves the solid.
#pragma once

#include "mesh/check/shells.h"

typedef enum thinness { NOT_THIN, ALL_THIN, PARTLY_THIN } thinness;

// A partly thin triangle is tiled by these, which face as it does.
typedef struct wall_piece {
    vector corners[3]; // x and y are barycentric coordinates in the triangle, and z is 0.
    uint32_t triangle;
    bool is_thin;
} wall_piece;

typedef struct walls {
    uint8_t *thinness;             // For each triangle.
    ARENA_LIST(wall_piece) pieces; // Those of one triangle are together.
    double thin_area;
} walls;

// The threads do not change the result. Returns false when out of memory.
bool walls_measure(walls *walls, arena *arena, const box_tree *triangles, const shells *shells,
                   double min_wall, pool *pool);
