#pragma once

#include "math/vector.h"

typedef struct circle {
    vector center, normal; // The normal has unit length.
    double radius;
} circle;

// The circumcircle of three points. False when they are in line, or so nearly that the circle would
// be a million times their size.
static inline bool circle_through(circle *circle, vector a, vector b, vector c)
{
    const vector u = vector_subtract(a, c), v = vector_subtract(b, c), normal = vector_cross(u, v);
    const double uu = vector_dot(u, u), vv = vector_dot(v, v), nn = vector_dot(normal, normal);
    if (!(nn > 1e-12 * uu * vv))
        return false;
    const vector chord = vector_subtract(vector_scale(v, uu), vector_scale(u, vv));
    const vector offset = vector_scale(vector_cross(chord, normal), 0.5 / nn);
    *circle =
        (struct circle){vector_add(c, offset), vector_normalize(normal), vector_length(offset)};
    return true;
}
