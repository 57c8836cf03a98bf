#include "render/shading/barycentrics.h"

#include <float.h>

// This is not fused, because texel addresses follow from the plane.
INLINE plane cross_plane(vec3 a, vec3 b)
{
    const vec3 product = exact_cross(a, b);
    return (plane){.per_x = product.x, .per_y = product.y, .at_origin = product.z};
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
INLINE void find_unscaled(barycentrics *out, vec3 first, vec3 to_second, vec3 to_third)
{
    out->second = cross_plane(to_third, first);
    out->third = cross_plane(first, to_second);
    out->one = cross_plane(to_second, to_third);
    out->determinant =
        out->one.per_x * first.x + out->one.per_y * first.y + out->one.at_origin * first.z;
}

// A pixel can lie `reach` outside the element that it shows, which is far outside a thin triangle.
// So a thin triangle is treated as a line along its longer edge, and a short line as a point at its
// first corner.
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
    find_unscaled(out, first, choose_vec3(is_thin, along, to_second),
                  choose_vec3(is_thin, across, to_third));
    const plane on_line = out->second, on_face = out->third;
    const floats to_third_corner = choose(is_thin & is_long & negate(takes_second), unit, zero);
    out->second =
        scale_plane(on_line, choose(is_thin & negate(is_long & takes_second), zero, unit));
    out->third = (plane){choose(is_thin, on_line.at_origin * to_third_corner, on_face.at_origin),
                         choose(is_thin, on_line.per_x * to_third_corner, on_face.per_x),
                         choose(is_thin, on_line.per_y * to_third_corner, on_face.per_y)};
}

INLINE void find_barycentrics(barycentrics *out, vec3 first, vec3 to_second, vec3 to_third,
                              float reach)
{
    find_unscaled(out, first, to_second, to_third);
    // Twice the area over the length of the edges is about the thickness.
    const floats length = (steepness(out->second) + steepness(out->third)) * absolute(first.z);
    out->is_thin = negate(less(length * (reach / 2), absolute(out->determinant)));
    if (any(out->is_thin))
        widen_thin(out, first, to_second, to_third, reach);
    const floats factor = 1 / out->determinant;
    out->second = scale_plane(out->second, factor);
    out->third = scale_plane(out->third, factor);
    out->one = scale_plane(out->one, factor);
}

// The instance's rows for x, y and w, with x and y measured from the tile's first pixel.
typedef struct projection {
    float pivot[3], rows[3][4];
    float reach; // How far a pixel can lie outside the element that it shows.
} projection;

static projection project_into_tile(const frame *frame, const tile *tile, const draw *draw)
{
    const draw_instance *instance = draw->instance;
    const float left = (float)tile->x - (float)frame->view.axis_x / SUBPIXELS;
    const float top = (float)tile->y - (float)frame->view.axis_y / SUBPIXELS;
    projection projection;
    memcpy(projection.pivot, instance->pivot, sizeof projection.pivot);
    for (int i = 0; i < 4; i++) {
        projection.rows[0][i] = instance->x[i] - left * instance->w[i];
        projection.rows[1][i] = instance->y[i] - top * instance->w[i];
        projection.rows[2][i] = instance->w[i];
    }
    if (is_style_filled(frame) && cluster_element_kind(draw->cluster) == TRIANGLES)
        projection.reach = 1.0f / SUBPIXELS;
    else
        projection.reach =
            frame->look.style == TUMBLE_POINTS ? frame->point_size : frame->line_width;
    return projection;
}

INLINE vec3 project_direction(const projection *projection, vec3 v)
{
    return (vec3){exact_dot(splat_vec3(projection->rows[0]), v),
                  exact_dot(splat_vec3(projection->rows[1]), v),
                  exact_dot(splat_vec3(projection->rows[2]), v)};
}

// Moves the second corner to the front, with the flags of the edges.
INLINE ints rotate_corners(ints elements)
{
    enum { LATER_CORNERS = (1 << 2 * CORNER_BITS) - 1, FIRST_EDGE = 1 << ELEMENT_DIAGONAL_SHIFT };
    return (elements >> CORNER_BITS & LATER_CORNERS) | corner_of(elements, 0) << 2 * CORNER_BITS |
           (elements >> 1 & 3 * FIRST_EDGE) | (elements & FIRST_EDGE) << 2 |
           (elements & -8 * FIRST_EDGE);
}

// A clipped triangle can reach from beside the eye to very far away. Edges from its far corner
// would lose the near part's precision, so the corner nearest to the pivot is made the first.
static ints start_near_pivot(const draw *draw, ints elements)
{
    const float *pivot = draw->instance->pivot;
    ints best = elements;
    floats least = splat(FLT_MAX);
    for (int32_t i = 0; i < 3; i++, elements = rotate_corners(elements)) {
        const columns at = load_rows(draw->vertices, corner_of(elements, 0));
        const floats gap =
            absolute(at.x - pivot[0]) + absolute(at.y - pivot[1]) + absolute(at.z - pivot[2]);
        best = choose(less(gap, least), elements, best);
        least = minimum(gap, least);
    }
    return best;
}

INLINE void find_vertices(triangles *out, const draw *draw, const int32_t *numbers)
{
    out->numbers = load_ints(numbers);
    out->elements = gather_at(draw->elements, (const uint32_t *)numbers);
    if (draw->needs_clipping)
        out->elements = start_near_pivot(draw, out->elements);
    store_corners(out->vertex_offsets, out->elements, ROW_OFFSET);
}

NOINLINE void fetch_vertices(triangles *at, const triangles *end, const vertex *vertices)
{
    for (; at < end; at++) {
        vec3 corners[3];
#pragma GCC unroll 3
        for (int32_t i = 0; i < 3; i++) {
            const columns vertex = load_rows_at(vertices, &at->vertex_offsets[i]);
            corners[i] = (vec3){vertex.x, vertex.y, vertex.z};
            at->packed_normals[i] = (ints)vertex.w;
        }
        at->first = corners[0];
        at->to_second = subtract(corners[1], corners[0]);
        at->to_third = subtract(corners[2], corners[0]);
    }
}

NOINLINE void project_triangles(triangles *at, const triangles *end, const projection *projection)
{
    for (; at < end; at++) {
        const vec3 first =
            project_direction(projection, subtract(at->first, splat_vec3(projection->pivot)));
        at->first = (vec3){first.x + projection->rows[0][3], first.y + projection->rows[1][3],
                           first.z + projection->rows[2][3]};
        at->projected[0] = project_direction(projection, at->to_second);
        at->projected[1] = project_direction(projection, at->to_third);
    }
}

NOINLINE void weigh_corners(triangles *at, const triangles *end, float reach)
{
    for (; at < end; at++)
        find_barycentrics(&at->barycentrics, at->first, at->projected[0], at->projected[1], reach);
}

triangles *prepare_triangles(triangles *first, const frame *frame, const tile *tile,
                             const draw *draw, int32_t *numbers, uint32_t count)
{
    triangles *end = first;
    store_ints(numbers + count, splat_int(numbers[0])); // Spare lanes repeat a triangle.
    for (uint32_t i = 0; i < count; i += LANES)
        find_vertices(end++, draw, numbers + i);
    const projection projection = project_into_tile(frame, tile, draw);
    fetch_vertices(first, end, draw->vertices);
    project_triangles(first, end, &projection);
    weigh_corners(first, end, projection.reach);
    return end;
}
