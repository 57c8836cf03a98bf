// Points in the plane.
#pragma once

#include <stdbool.h>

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
