// Each step is a loop over all of a cluster's triangles. In one long loop the processor would wait
// on each step in turn, and could not see far enough ahead to start on the next vector.
#include "render/visibility/setup.h"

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

INLINE floats signed_area(const setups *at, bool is_any_large)
{
    const floats exact = to_floats(wrapping_products(at->ab_x, at->ac_y, -at->ab_y, at->ac_x));
    if (!is_any_large)
        return exact;
    const floats rough = rough_products(at->ab_x, at->ac_y, -at->ab_y, at->ac_x);
    return choose(less(absolute(rough), splat(0x1p30f)), exact, rough);
}

OUTLINE void fetch_corners(setups *out, const projected_vertex *vertices, const triangle_list *list)
{
    const uint32_t count = list->count;
    lanes offsets[MAX_VECTORS][3];
    for (uint32_t first = 0; first < count; first += LANES)
        store_corners(offsets[first / LANES], load_ints(list->elements + first), ROW_OFFSET);
    for (uint32_t first = 0; first < count; first += LANES, out++) {
        const lanes *corners = offsets[first / LANES];
        const columns a = load_rows_at(vertices, &corners[0]),
                      b = load_rows_at(vertices, &corners[1]),
                      c = load_rows_at(vertices, &corners[2]);
        const ints low = minimum_bytes(a.w, minimum_bytes(b.w, c.w));
        const ints size = maximum_bytes(a.w, maximum_bytes(b.w, c.w)) - low;
        out->left = low & 255;
        out->top = low >> 8 & 255;
        out->width = size & 255;
        out->height = size >> 8 & 255;
        out->ab_x = (ints)b.x - (ints)a.x;
        out->ab_y = (ints)b.y - (ints)a.y;
        out->ac_x = (ints)c.x - (ints)a.x;
        out->ac_y = (ints)c.y - (ints)a.y;
        out->x = out->left * SUBPIXELS - (ints)a.x;
        out->y = out->top * SUBPIXELS - (ints)a.y;
        out->depths[0] = a.z;
        out->depths[1] = b.z;
        out->depths[2] = c.z;
        out->numbers = load_ints(list->numbers + first);
    }
}

INLINE void set_up_edges(setups *at, bool is_any_large)
{
    at->area = signed_area(at, is_any_large);
    // Reversing an anticlockwise triangle's edges makes it clockwise too.
    const ints flip = (ints)at->area >> 31;
    const ints u_x = (at->ab_x ^ flip) - flip, u_y = (at->ab_y ^ flip) - flip;
    const ints v_x = (at->ac_x ^ flip) - flip, v_y = (at->ac_y ^ flip) - flip;
    at->edges[0] = set_up_edge(u_x, u_y, at->x, at->y, is_any_large);
    at->edges[1] =
        set_up_edge(v_x - u_x, v_y - u_y, at->x - at->ab_x, at->y - at->ab_y, is_any_large);
    at->edges[2] = set_up_edge(-v_x, -v_y, at->x, at->y, is_any_large);
}

// The lanes whose second and third corners are within `limit` of the first, a power of two.
INLINE mask is_within(const setups *at, int32_t limit)
{
    const ints sides =
        (at->ab_x + limit) | (at->ab_y + limit) | (at->ac_x + limit) | (at->ac_y + limit);
    return equal(sides & -2 * limit, splat_int(0));
}

OUTLINE void set_up_all_edges(setups *at, const setups *end)
{
    // With sides this short, no product overflows.
    enum { SHORT = 1 << 13 };
    for (; at < end; at++) {
        if (all(is_within(at, SHORT)))
            set_up_edges(at, false);
        else
            set_up_edges(at, true);
    }
}

// The same as below, for a triangle so long that floats would lose the plane on the way from its
// first corner to the tile.
static void set_up_long_depth_plane(setups *at, uint32_t lane)
{
    const double ab_x = at->ab_x[lane], ab_y = at->ab_y[lane];
    const double ac_x = at->ac_x[lane], ac_y = at->ac_y[lane];
    const double first = at->depths[0][lane], per_area = SUBPIXELS / (ab_x * ac_y - ab_y * ac_x);
    const double ab = at->depths[1][lane] - first, ac = at->depths[2][lane] - first;
    const double step_x = (ab * ac_y - ac * ab_y) * per_area;
    const double step_y = (ac * ab_x - ab * ac_x) * per_area;
    at->depth_step_x[lane] = (float)step_x;
    at->depth_step_y[lane] = (float)step_y;
    at->depth_at_corner[lane] =
        (float)(first + (step_x * at->x[lane] + step_y * at->y[lane]) / SUBPIXELS);
}

OUTLINE void set_up_depth_planes(setups *at, const setups *end)
{
    enum { LONG = 256 * SUBPIXELS };
    for (; at < end; at++) {
        const floats per_area = (float)SUBPIXELS / at->area;
        const floats ab = at->depths[1] - at->depths[0], ac = at->depths[2] - at->depths[0];
        const floats step_x = (ab * to_floats(at->ac_y) - ac * to_floats(at->ab_y)) * per_area;
        const floats step_y = (ac * to_floats(at->ab_x) - ab * to_floats(at->ac_x)) * per_area;
        at->depth_step_x = step_x;
        at->depth_step_y = step_y;
        at->depth_at_corner =
            at->depths[0] +
            (step_x * to_floats(at->x) + step_y * to_floats(at->y)) * (1.0f / SUBPIXELS);
        for (uint32_t lanes = mask_bits(negate(is_within(at, LONG))); lanes;)
            set_up_long_depth_plane(at, next_lane(&lanes));
    }
}

// How far snapping and rounding can have put a triangle's depth from that of another in its plane.
INLINE floats depth_tolerance(const setups *at, const draw_instance *instance)
{
    const floats farthest = minimum(at->depths[0], minimum(at->depths[1], at->depths[2]));
    const floats slope = absolute(at->depth_step_x) + absolute(at->depth_step_y);
    const floats nearby = minimum(maximum(at->depth_at_corner, farthest), at->nearest);
    return minimum(slope * (2.0f / SUBPIXELS), at->nearest - farthest) +
           depth_rounding(instance, nearby);
}

// The lanes whose back faces are drawn.
INLINE mask two_sided_lanes(const raster *raster, const setups *at)
{
    uint32_t bits = 0;
    for (uint32_t lane = 0; lane < LANES; lane++)
        bits |= (uint32_t)!frame_material(raster->frame, &raster->draw, (uint32_t)at->numbers[lane])
                    ->culls_back_faces
                << lane;
    return mask_from_bits(bits);
}

OUTLINE void choose_sides(setups *at, const setups *end, const raster *raster)
{
    const draw *draw = &raster->draw;
    const bool is_mixed =
        raster->frame->materials.has_mixed_culling && draw->cluster->surface == MIXED_SURFACES;
    const mask is_two_sided =
        equal(splat_int(frame_material(raster->frame, draw, 0)->culls_back_faces), splat_int(0));
    const ints mirror = splat_int(-draw->instance->is_mirrored);
    for (; at < end; at++) {
        const floats facing = flip_sign(at->area, mirror);
        const mask is_front = less(facing, splat(0));
        const mask is_back =
            less(splat(0), facing) & (is_mixed ? two_sided_lanes(raster, at) : is_two_sided);
        at->is_drawn = (is_front | is_back) & less(splat_int(0), minimum(at->width, at->height));
        at->nearest = maximum(at->depths[0], maximum(at->depths[1], at->depths[2]));
        at->tolerance = depth_tolerance(at, draw->instance);
        // A back face is pushed away by more than a tie, so that a front face in its plane always
        // wins.
        at->depth_at_corner -= choose(is_back, at->tolerance + at->tolerance, splat(0));
    }
}

setups *set_up_triangles(setups *first, const raster *raster, const triangle_list *list)
{
    assert(list->count <= CLUSTER_MAX_ELEMENTS);
    setups *end = first + (list->count + LANES - 1) / LANES;
    fetch_corners(first, raster->tile->scratch.vertices, list);
    set_up_all_edges(first, end);
    set_up_depth_planes(first, end);
    choose_sides(first, end, raster);
    return end;
}
