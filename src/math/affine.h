// A linear map followed by a translation, in double precision.
#pragma once

#include "math/bounds.h"

// The matrix's four columns: where the three axes and the origin go.
typedef struct affine {
    vector x, y, z, origin;
} affine;

static inline affine affine_translation(vector offset)
{
    return (affine){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, offset};
}

static inline affine affine_identity(void)
{
    return affine_translation((vector){0});
}

static inline vector affine_direction(const affine *map, vector v)
{
    return vector_add(vector_add(vector_scale(map->x, v.x), vector_scale(map->y, v.y)),
                      vector_scale(map->z, v.z));
}

static inline vector affine_point(const affine *map, vector point)
{
    return vector_add(affine_direction(map, point), map->origin);
}

// The transpose's product with `v`. Measuring a mapped direction along `v` is the same as
// measuring the original along this.
static inline vector affine_transposed(const affine *map, vector v)
{
    return (vector){vector_dot(map->x, v), vector_dot(map->y, v), vector_dot(map->z, v)};
}

// Measures a point from the map's origin, along each of the map's axes.
static inline vector affine_measure(const affine *map, vector point)
{
    return affine_transposed(map, vector_subtract(point, map->origin));
}

static inline bool affine_equal(const affine *a, const affine *b)
{
    return vector_equal(a->x, b->x) && vector_equal(a->y, b->y) && vector_equal(a->z, b->z) &&
           vector_equal(a->origin, b->origin);
}

// Negative for a mirror.
static inline double affine_determinant(const affine *map)
{
    return vector_dot(vector_cross(map->x, map->y), map->z);
}

// From and to the three rows of a 3x4 matrix.
affine affine_from_rows(const double rows[12]);
void affine_store_rows(double rows[12], const affine *map);

// Applies `inner` first, and then `outer`.
affine affine_multiply(const affine *outer, const affine *inner);

// False when the map flattens space, and so has no inverse.
bool affine_invert(affine *inverse, const affine *map);

// The map that keeps normals at right angles to a surface, and on its outer side. It is the inverse
// transpose, scaled so that its longest column has unit length.
affine affine_for_normals(const affine *map);

// Leaves only the map's translation and rotation. Its z keeps its direction, and its y comes as
// near as a right angle allows.
affine affine_rigid(const affine *map);

// True when each axis goes to an axis, so that a box stays a box.
bool affine_keeps_axes(const affine *map);

// True when the map keeps angles: it turns, mirrors and scales all ways alike.
bool affine_keeps_angles(const affine *map);

// True when the map keeps lengths, to within `tolerance`: it only turns, mirrors and moves.
bool affine_is_rigid(const affine *map, double tolerance);

// The box around a mapped box.
tumble_bounds affine_bounds(const affine *map, tumble_bounds bounds);

// The most that it stretches any of the three axes.
static inline double affine_largest_scale(const affine *map)
{
    return fmax(vector_length(map->x), fmax(vector_length(map->y), vector_length(map->z)));
}

// A transform as a translation, a rotation and a scale (TRS), which can each be interpolated.

// Where each starts among ten numbers. The rotation is a quaternion (x, y, z, w) of any length.
enum { TRS_TRANSLATION = 0, TRS_ROTATION = 3, TRS_SCALE = 7, TRS_SIZE = 10 };

// Scales, then rotates, then translates.
affine trs_to_affine(const double trs[TRS_SIZE]);

// The reverse, which loses any shear.
void trs_from_affine(double trs[TRS_SIZE], const affine *map);
