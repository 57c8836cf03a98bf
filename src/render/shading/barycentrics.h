// Perspective-correct barycentric coordinates as planes, one triangle a lane. As in Olano and
// Greer, "Triangle Scan Conversion using 2D Homogeneous Coordinates" (1997), nothing is divided by
// w, so it does not matter whether the triangle was clipped.
//
// Write a corner as p = (x, y, w) and a pixel as P = (column, row, 1). The point seen there is the
// blend of the corners that is a multiple of P, and by Cramer's rule each corner's share is P
// dotted with the cross product of the other two. Those shares add up to 1/w, once they are divided
// by the determinant of the three corners.
#pragma once

#include "render/shading/planes.h"
#include "render/simd/vec3.h"

// `second` and `third` are those corners' barycentric coordinates divided by w, and `one` is 1/w.
// The first corner's plane is one - second - third.
typedef struct barycentrics {
    plane second, third, one;
    floats determinant; // Negative when the corners run anticlockwise in the picture.
    mask is_thin;       // The element is a line, a point, or too thin to have a front.
} barycentrics;

// The plane of a quantity that is 0 at the first corner, and has these values at the other two.
INLINE plane plane_from_first(const barycentrics *at, floats second, floats third)
{
    return (plane){at->second.at_origin * second + at->third.at_origin * third,
                   at->second.per_x * second + at->third.per_x * third,
                   at->second.per_y * second + at->third.per_y * third};
}

// The plane of a quantity with these values at the corners. This is fused, so only for lighting.
INLINE plane plane_through(const barycentrics *at, floats first, floats second, floats third)
{
    const floats b = second - first, c = third - first;
    return (plane){
        mul_add(at->one.at_origin, first,
                mul_add(at->second.at_origin, b, at->third.at_origin * c)),
        mul_add(at->one.per_x, first, mul_add(at->second.per_x, b, at->third.per_x * c)),
        mul_add(at->one.per_y, first, mul_add(at->second.per_y, b, at->third.per_y * c))};
}

// One of a cluster's elements in each lane.
typedef struct triangles {
    ints numbers, elements;
    lane_array vertex_offsets[3];
    vec3 first; // The first corner: in the geometry's axes, and once projected, its x, y and w.
    vec3 to_second, to_third; // The edges from the first corner, in the geometry's axes.
    vec3 projected[2];        // The same edges, as x, y and w.
    ints packed_normals[3];
    barycentrics barycentrics;
} triangles;

INLINE void store_planes(planes *to, plane x, plane y, plane z, plane w)
{
    store_rows(to->at_origin, sizeof *to,
               (columns){x.at_origin, y.at_origin, z.at_origin, w.at_origin});
    store_rows(to->per_x, sizeof *to, (columns){x.per_x, y.per_x, z.per_x, w.per_x});
    store_rows(to->per_y, sizeof *to, (columns){x.per_y, y.per_y, z.per_y, w.per_y});
}

INLINE plane level_plane(floats value)
{
    return (plane){value, splat(0), splat(0)};
}

INLINE vec3 unpack_normal(ints packed)
{
    return (vec3){bit_field(packed, 0, 10), bit_field(packed, 10, 10), bit_field(packed, 20, 10)};
}

// Stores the planes of a vector that has these values at the corners, and a fourth plane.
INLINE void store_vector_planes(planes *to, const barycentrics *at, const vec3 corners[3],
                                plane fourth)
{
    store_planes(to, plane_through(at, corners[0].x, corners[1].x, corners[2].x),
                 plane_through(at, corners[0].y, corners[1].y, corners[2].y),
                 plane_through(at, corners[0].z, corners[1].z, corners[2].z), fourth);
}

#define prepare_triangles KERNEL(prepare_triangles)

// Fills in `count` of a cluster's elements, a vector at a time, and returns the end of the vectors.
// `numbers` holds the elements' numbers within the cluster, and has room for a whole vector more.
triangles *prepare_triangles(triangles *first, const frame *frame, const tile *tile,
                             const draw *draw, int32_t *numbers, uint32_t count);
