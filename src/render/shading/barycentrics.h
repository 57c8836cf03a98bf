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

// Each is a barycentric coordinate divided by w. The first corner's is what the others leave of
// `one`.
typedef struct barycentrics {
    plane second, third, one;
    floats determinant; // Negative when the corners run anticlockwise in the picture.
    mask is_thin;       // It is a line, a point, or too thin to have a front.
} barycentrics;

// It is not fused, as cross() may be, because texel addresses follow from it.
INLINE plane cross_plane(vec3 a, vec3 b)
{
    return (plane){.per_x = a.y * b.z - a.z * b.y,
                   .per_y = a.z * b.x - a.x * b.z,
                   .at_origin = a.x * b.y - a.y * b.x};
}

INLINE plane scale_plane(plane from, floats factor)
{
    return (plane){from.at_origin * factor, from.per_x * factor, from.per_y * factor};
}

INLINE floats steepness(plane plane)
{
    return absolute(plane.per_x) + absolute(plane.per_y);
}

// The triangle is given by its first corner and the two edges from there, with w in place of z.
// Cross products of edges keep their precision where those of whole corners would cancel.
INLINE barycentrics unscaled_barycentrics(vec3 first, vec3 to_second, vec3 to_third)
{
    const plane one = cross_plane(to_second, to_third);
    return (barycentrics){
        .second = cross_plane(to_third, first),
        .third = cross_plane(first, to_second),
        .one = one,
        .determinant = one.per_x * first.x + one.per_y * first.y + one.at_origin * first.z,
    };
}

// Pixels can lie `reach` outside what they show, which is far outside a thin triangle. So that is
// treated as a line along its longer edge, and a short line as a point at its first corner.
INLINE void widen_thin(barycentrics *out, vec3 first, vec3 to_second, vec3 to_third, float reach)
{
    const mask takes_second = negate(less(steepness(out->third), steepness(out->second)));
    const vec3 edge = choose_vec3(takes_second, to_second, to_third);
    const plane beside = cross_plane(first, edge);
    const mask is_long =
        less(absolute(first.z * (first.z + edge.z)) * (2 * reach), steepness(beside));
    const floats zero = splat(0), unit = splat(1);
    const vec3 along = choose_vec3(is_long, edge, (vec3){unit, zero, zero});
    const vec3 across =
        choose_vec3(is_long, (vec3){beside.per_x, beside.per_y, zero}, (vec3){zero, unit, zero});

    const mask is_thin = out->is_thin;
    *out = unscaled_barycentrics(first, choose_vec3(is_thin, along, to_second),
                                 choose_vec3(is_thin, across, to_third));
    out->is_thin = is_thin;
    const plane on_line = out->second, on_face = out->third;
    const floats to_third_corner = choose(is_thin & is_long & negate(takes_second), unit, zero);
    out->second =
        scale_plane(on_line, choose(is_thin & negate(is_long & takes_second), zero, unit));
    out->third = (plane){choose(is_thin, on_line.at_origin * to_third_corner, on_face.at_origin),
                         choose(is_thin, on_line.per_x * to_third_corner, on_face.per_x),
                         choose(is_thin, on_line.per_y * to_third_corner, on_face.per_y)};
}

INLINE barycentrics find_barycentrics(vec3 first, vec3 to_second, vec3 to_third, float reach)
{
    barycentrics out = unscaled_barycentrics(first, to_second, to_third);
    // Twice the area over the length of the edges is about the thickness.
    const floats length = (steepness(out.second) + steepness(out.third)) * absolute(first.z);
    out.is_thin = negate(less(length * (reach / 2), absolute(out.determinant)));
    if (any(out.is_thin))
        widen_thin(&out, first, to_second, to_third, reach);
    const floats factor = 1 / out.determinant;
    out.second = scale_plane(out.second, factor);
    out.third = scale_plane(out.third, factor);
    out.one = scale_plane(out.one, factor);
    return out;
}

// The plane of a quantity that is 0 at the first corner, and these at the others.
INLINE plane plane_from_first(const barycentrics *at, floats second, floats third)
{
    return (plane){at->second.at_origin * second + at->third.at_origin * third,
                   at->second.per_x * second + at->third.per_x * third,
                   at->second.per_y * second + at->third.per_y * third};
}

// The plane of a quantity with these values at the corners. It is for lighting only.
INLINE plane plane_through(const barycentrics *at, floats first, floats second, floats third)
{
    const floats b = second - first, c = third - first;
    return (plane){
        mul_add(at->one.at_origin, first,
                mul_add(at->second.at_origin, b, at->third.at_origin * c)),
        mul_add(at->one.per_x, first, mul_add(at->second.per_x, b, at->third.per_x * c)),
        mul_add(at->one.per_y, first, mul_add(at->second.per_y, b, at->third.per_y * c))};
}
