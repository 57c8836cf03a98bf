// A flat polygon that is being cut into triangles.
#pragma once

#include "math/vector.h"

#include <stdint.h>

// Points in the plane.

typedef struct point {
    double x, y;
} point;

// Twice the area of the triangle; positive when it is anticlockwise.
static inline double point_turn(point a, point b, point c)
{
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static inline bool point_equals(point a, point b)
{
    return a.x == b.x && a.y == b.y;
}

// Drops the axis nearest the normal. What is anticlockwise about the normal stays anticlockwise.
static inline point point_flatten(vector position, vector normal)
{
    const vector size = vector_absolute(normal);
    if (size.z >= size.x && size.z >= size.y)
        return normal.z > 0 ? (point){position.x, position.y} : (point){position.y, position.x};
    if (size.x > size.y)
        return normal.x > 0 ? (point){position.y, position.z} : (point){position.z, position.y};
    return normal.y > 0 ? (point){position.z, position.x} : (point){position.x, position.z};
}

typedef struct outline {
    const point *points; // Anticlockwise.
    uint32_t count;      // At least three.
} outline;

// Three places in the outline, anticlockwise. An outline is cut into `count` - 2 of these.
typedef struct outline_triangle {
    uint32_t corners[3];
} outline_triangle;

typedef enum cut_result { CUT_DONE, CUT_GAVE_UP, CUT_OUT_OF_MEMORY } cut_result;

// Triangulates an outline with few slivers, and quickly unless it has many long spikes.

// Rounding in a file bends a straight edge by up to about this many radians. Cutting off such a
// corner leaves a sliver, which the polygon across the edge may well cut too.
#define EARS_NEARLY_STRAIGHT 1e-3

// The outline may touch itself, as it does to reach a hole. One that crosses itself has no right
// answer, and gets some answer. After looking at `work_limit` points and boxes it gives up: the
// triangles then still have the outline's edges, but may stray outside it.
cut_result ears_cut(outline outline, uint64_t work_limit, outline_triangle *triangles);

// Triangulates an outline in n log n time, whatever its shape, but with no care for slivers.

// Gives up on an outline that crosses itself, and on some that only touch. It then leaves
// `triangles` as they were.
cut_result sweep_cut(outline outline, outline_triangle *triangles);
