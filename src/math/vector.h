// Three doubles, for scene coordinates: floats would lose a survey's centimetres.
#pragma once

#include <math.h>
#include <stdbool.h>

typedef struct vector {
    double x, y, z;
} vector;

static inline vector vector_from(const double xyz[3])
{
    return (vector){xyz[0], xyz[1], xyz[2]};
}

static inline vector vector_from_floats(const float xyz[3])
{
    return (vector){xyz[0], xyz[1], xyz[2]};
}

static inline void vector_store(double xyz[3], vector v)
{
    xyz[0] = v.x;
    xyz[1] = v.y;
    xyz[2] = v.z;
}

static inline void vector_store_floats(float xyz[3], vector v)
{
    xyz[0] = (float)v.x;
    xyz[1] = (float)v.y;
    xyz[2] = (float)v.z;
}

// gcc 12 can leave out a conversion to float and back when it vectorises it.
static inline vector vector_round_to_floats(vector v)
{
    const volatile float x = (float)v.x, y = (float)v.y, z = (float)v.z;
    return (vector){x, y, z};
}

static inline vector vector_add(vector a, vector b)
{
    return (vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline vector vector_subtract(vector a, vector b)
{
    return (vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline vector vector_scale(vector v, double factor)
{
    return (vector){v.x * factor, v.y * factor, v.z * factor};
}

// The point that is `fraction` of the way from `a` to `b`.
static inline vector vector_between(vector a, vector b, double fraction)
{
    return vector_add(a, vector_scale(vector_subtract(b, a), fraction));
}

static inline double vector_dot(vector a, vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline bool vector_equal(vector a, vector b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static inline vector vector_absolute(vector v)
{
    return (vector){fabs(v.x), fabs(v.y), fabs(v.z)};
}

static inline vector vector_minimum(vector a, vector b)
{
    return (vector){a.x < b.x ? a.x : b.x, a.y < b.y ? a.y : b.y, a.z < b.z ? a.z : b.z};
}

static inline vector vector_maximum(vector a, vector b)
{
    return (vector){a.x > b.x ? a.x : b.x, a.y > b.y ? a.y : b.y, a.z > b.z ? a.z : b.z};
}

// How far a box reaches from its centre along a unit direction.
static inline double vector_box_reach(vector direction, vector half_size)
{
    return vector_dot(vector_absolute(direction), half_size);
}

static inline vector vector_cross(vector a, vector b)
{
    return (vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vector_length(vector v)
{
    return sqrt(vector_dot(v, v));
}

// Zero stays zero.
static inline vector vector_normalize(vector v)
{
    const double length = vector_length(v);
    return length > 0 ? vector_scale(v, 1 / length) : v;
}

// Some unit vector at right angles to `v`, which is not zero.
static inline vector vector_perpendicular(vector v)
{
    return vector_normalize(fabs(v.x) > fabs(v.z) ? (vector){-v.y, v.x, 0}
                                                  : (vector){0, -v.z, v.y});
}
