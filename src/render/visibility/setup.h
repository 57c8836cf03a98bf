// Triangle setup, one triangle a lane: Pineda's edge functions ("A Parallel Algorithm for Polygon
// Rasterization", 1988) and a plane of depth.
#pragma once

#include "render/passes/stages.h"

// A pixel i columns and j rows from the corner of the box is inside the edge when
// at_corner + i x step_x + j x step_y is not negative. That is exact.
typedef struct edges {
    ints at_corner, step_x, step_y;
} edges;

typedef struct setups {
    ints left, top, width, height; // The box of pixel centres, within the tile.
    edges edges[3];
    floats depth_at_corner, depth_step_x, depth_step_y;
    floats nearest, tolerance;
    ints numbers;
} setups;

// A step past the last pixel may overflow, where it does no harm.
INLINE ints wrapping_sum(ints a, ints b)
{
    return (ints)((uints)a + (uints)b);
}

// a x b + c x d, right in its low 32 bits even where it overflows.
INLINE ints wrapping_products(ints a, ints b, ints c, ints d)
{
    return (ints)((uints)a * (uints)b + (uints)c * (uints)d);
}

INLINE floats rough_products(ints a, ints b, ints c, ints d)
{
    return to_floats(a) * to_floats(b) + to_floats(c) * to_floats(d);
}

// The edge runs (dx, dy) from a vertex that is (x, y) before the corner of the box, clockwise
// around the inside. Its function there is dx y - dy x, in subpixels squared. From one pixel to
// the next that changes by a multiple of SUBPIXELS, so it can be divided by SUBPIXELS, rounding
// down, without any pixel's sign changing.
INLINE edges set_up_edge(ints dx, ints dy, ints x, ints y, bool is_any_large)
{
    // The top-left rule: a centre exactly on any other edge is left to the neighbour.
    const ints bias = (2 * -dy - (-dx >> 31) - 1) >> 31;
    if (!is_any_large)
        return (edges){(wrapping_products(dx, y, -dy, x) + bias) >> SUBPIXEL_BITS, -dy, dx};

    // The value needs 46 bits. But past 2^30, all that matters in this tile is its sign, which
    // floats get right; and short of that the wrapped sum of its two parts is the true one.
    const ints whole = wrapping_products(dx, y >> SUBPIXEL_BITS, -dy, x >> SUBPIXEL_BITS);
    const ints part = wrapping_products(dx, y & (SUBPIXELS - 1), -dy, x & (SUBPIXELS - 1));
    const ints exact = (ints)((uints)whole + (uints)((part + bias) >> SUBPIXEL_BITS));
    const floats rough = rough_products(dx, y, -dy, x) * (1.0f / SUBPIXELS);
    const float limit = 0x1p30f;
    const mask fits = less(absolute(rough), splat(limit));
    return (edges){choose(fits, exact, to_ints(clamp(rough, -limit, limit))), -dy, dx};
}

// Twice the area: negative when the corners run anticlockwise in the picture, as a front face's do.
INLINE floats signed_area(ints ab_x, ints ab_y, ints ac_x, ints ac_y, bool is_any_large)
{
    const floats exact = to_floats(wrapping_products(ab_x, ac_y, -ab_y, ac_x));
    if (!is_any_large)
        return exact;
    const floats rough = rough_products(ab_x, ac_y, -ab_y, ac_x);
    return choose(less(absolute(rough), splat(0x1p30f)), exact, rough);
}

// How far snapping and rounding can have put this triangle's depth from that of another in its
// plane.
INLINE floats depth_tolerance(const setups *setups, floats farthest, const draw_instance *instance)
{
    const floats slope = absolute(setups->depth_step_x) + absolute(setups->depth_step_y);
    const floats nearby = minimum(maximum(setups->depth_at_corner, farthest), setups->nearest);
    return minimum(slope * (2.0f / SUBPIXELS), setups->nearest - farthest) +
           depth_rounding(instance, nearby);
}

// Gives the lanes that are to be drawn. `culls` are those whose back faces are not.
INLINE mask set_up_triangles(setups *out, const raster *raster, ints elements, mask culls)
{
    const projected_vertex *vertices = raster->tile->scratch.vertices;
    const columns a = load_rows(vertices, elements & CORNER_MASK);
    const columns b = load_rows(vertices, elements >> CORNER_BITS & CORNER_MASK);
    const columns c = load_rows(vertices, elements >> 2 * CORNER_BITS & CORNER_MASK);
    const ints low = minimum_bytes(a.w, minimum_bytes(b.w, c.w));
    const ints size = maximum_bytes(a.w, maximum_bytes(b.w, c.w)) - low;
    out->left = low & 255;
    out->top = low >> 8 & 255;
    out->width = size & 255;
    out->height = size >> 8 & 255;

    const ints ab_x = (ints)b.x - (ints)a.x, ab_y = (ints)b.y - (ints)a.y;
    const ints ac_x = (ints)c.x - (ints)a.x, ac_y = (ints)c.y - (ints)a.y;
    // With sides this short, no product overflows.
    enum { SHORT = 1 << 13 };
    const bool is_any_large = any(
        has_bits((ab_x + SHORT) | (ab_y + SHORT) | (ac_x + SHORT) | (ac_y + SHORT), -2 * SHORT));
    const floats area = signed_area(ab_x, ab_y, ac_x, ac_y, is_any_large);
    const floats facing = flip_sign(area, splat_int(-raster->draw.instance->is_mirrored));
    const mask is_front = less(facing, splat(0)), is_back = less(splat(0), facing) & negate(culls);

    // Reversing an anticlockwise triangle's edges makes it clockwise too.
    const ints flip = (ints)area >> 31;
    const ints x = out->left * SUBPIXELS - (ints)a.x, y = out->top * SUBPIXELS - (ints)a.y;
    const ints u_x = (ab_x ^ flip) - flip, u_y = (ab_y ^ flip) - flip;
    const ints v_x = (ac_x ^ flip) - flip, v_y = (ac_y ^ flip) - flip;
    out->edges[0] = set_up_edge(u_x, u_y, x, y, is_any_large);
    out->edges[1] = set_up_edge(v_x - u_x, v_y - u_y, x - ab_x, y - ab_y, is_any_large);
    out->edges[2] = set_up_edge(-v_x, -v_y, x, y, is_any_large);

    const floats per_area = (float)SUBPIXELS / area;
    const floats ab_depth = (b.z - a.z) * per_area, ac_depth = (c.z - a.z) * per_area;
    out->depth_step_x = ab_depth * to_floats(ac_y) - ac_depth * to_floats(ab_y);
    out->depth_step_y = ac_depth * to_floats(ab_x) - ab_depth * to_floats(ac_x);
    out->depth_at_corner =
        a.z +
        (out->depth_step_x * to_floats(x) + out->depth_step_y * to_floats(y)) * (1.0f / SUBPIXELS);
    out->nearest = maximum(a.z, maximum(b.z, c.z));

    out->tolerance = depth_tolerance(out, minimum(a.z, minimum(b.z, c.z)), raster->draw.instance);
    // A back face is pushed away by more than a tie, so that a front face in its plane always wins.
    out->depth_at_corner -= choose(is_back, out->tolerance + out->tolerance, splat(0));
    return has_bits(size, 0x00ff) & has_bits(size, 0xff00) & (is_front | is_back);
}

// Every path works depth out this way, so that it does not matter which one draws a pixel. A
// sliver's steep plane can overshoot; the limit keeps it within its cluster's footprint.
INLINE floats depth_at(floats at_corner, floats step_x, floats step_y, floats nearest, floats i,
                       floats j)
{
    return minimum(at_corner + step_y * j + step_x * i, nearest);
}
