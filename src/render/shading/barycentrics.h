// From an id and a pixel, back to a point on the triangle: one pixel a lane, each with a triangle
// of its own. As in Olano and Greer, "Triangle Scan Conversion using 2D Homogeneous Coordinates"
// (1997), nothing is divided by w, so the weights are perspective-correct as they come and it does
// not matter whether the triangle was clipped.
//
// Measured from the pixel (px, py), a corner is q = (x - px w, y - py w). The point seen there is
// the blend of the corners whose q is zero, so each corner's weight is the cross product of the
// other two.
#pragma once

#include "render/shading/sample.h"
#include "render/simd/vec3.h"

// What an id stands for.
typedef struct identities {
    ints elements, surfaces, kinds;
    lanes vertex_offsets[3];
} identities;

typedef struct triangles {
    triple positions[3]; // From the view's pivot.
    floats x[3], y[3], w[3];
    ints packed_normals[3];
} triangles;

// How much each corner counts at a pixel.
typedef struct weights {
    floats of[3];
    floats inverse_total; // What they were scaled by, to add up to 1. Negative on a front face.
} weights;

INLINE void identify(identities *out, const tumble_model *model, ints ids)
{
    const columns clusters = load_rows(model->clusters, ids >> CLUSTER_BITS);
    const ints element_numbers = (ints)clusters.y + (ids & (CLUSTER_MAX_ELEMENTS - 1));
    const ints elements = gather(model->elements, element_numbers);
    out->elements = elements;
    out->kinds = (ints)clusters.w >> 24;
    out->surfaces = (ints)clusters.z;
    if (any(equal(out->surfaces, splat_int((int32_t)MIXED_SURFACES))))
        out->surfaces = gather(model->element_surfaces, element_numbers);
    for (int32_t i = 0; i < 3; i++) {
        const ints number = (ints)clusters.x + (elements >> i * CORNER_BITS & CORNER_MASK);
        store_ints(&out->vertex_offsets[i], (ints)((uints)number * ROW_OFFSET));
    }
}

// Takes the lanes of one surface out of `*remaining`. There is seldom more than one in a stamp.
INLINE const material *next_material(const frame *frame, const ints *surfaces, uint32_t *remaining,
                                     mask *lanes)
{
    const int32_t surface = (*surfaces)[__builtin_ctz(*remaining)];
    *lanes = equal(*surfaces, splat_int(surface));
    *remaining &= ~mask_bits(*lanes);
    return &frame->model->catalog.materials[frame->model->surfaces[surface].material];
}

// Or points.
INLINE mask are_lines(const identities *identities)
{
    return less(splat_int(CLUSTER_LINES - 1), identities->kinds);
}

INLINE void fetch_triangles(triangles *out, const frame *frame, const identities *identities)
{
    const view *view = &frame->view;
#pragma GCC unroll 3
    for (int32_t i = 0; i < 3; i++) {
        const columns vertex = load_rows_at(frame->model->vertices, &identities->vertex_offsets[i]);
        const floats x = vertex.x - view->pivot[0], y = vertex.y - view->pivot[1],
                     z = vertex.z - view->pivot[2];
        out->positions[i] = (triple){x, y, z};
        out->x[i] = apply_row(view->x, x, y, z);
        out->y[i] = apply_row(view->y, x, y, z);
        out->w[i] = apply_row(view->w, x, y, z);
        out->packed_normals[i] = (ints)vertex.w;
    }
}

// Pixel centres, from the view axis.
typedef struct pixels {
    floats x, y;
} pixels;

INLINE pixels pixels_at(const view *view, ints x, ints y)
{
    return (pixels){to_floats(x) - (float)view->axis_x / SUBPIXELS,
                    to_floats(y) - (float)view->axis_y / SUBPIXELS};
}

INLINE pixels stamp_at(const view *view, int32_t x, int32_t y)
{
    return pixels_at(view, stamp_x() + x, stamp_y() + y);
}

INLINE pixels corner_from(const triangles *triangles, int32_t i, pixels at)
{
    return (pixels){triangles->x[i] - at.x * triangles->w[i],
                    triangles->y[i] - at.y * triangles->w[i]};
}

INLINE weights weigh_corners(const triangles *triangles, pixels at)
{
    const pixels a = corner_from(triangles, 0, at), b = corner_from(triangles, 1, at),
                 c = corner_from(triangles, 2, at);
    const floats of_a = b.x * c.y - b.y * c.x, of_b = c.x * a.y - c.y * a.x,
                 of_c = a.x * b.y - a.y * b.x;
    const floats inverse_total = 1 / (of_a + of_b + of_c);
    // Snapping can give a sliver a pixel that is far outside it, as these weights measure.
    const floats second = clamp(of_b * inverse_total, 0, 1);
    const floats third = minimum(maximum(of_c * inverse_total, splat(0)), 1 - second);
    return (weights){{1 - second - third, second, third}, inverse_total};
}

// How much a corner's weight, before it is scaled, changes from one pixel to the next.
INLINE pixels weight_steps(const triangles *triangles, int32_t corner)
{
    const int32_t i = (corner + 1) % 3, j = (corner + 2) % 3;
    return (pixels){triangles->y[i] * triangles->w[j] - triangles->y[j] * triangles->w[i],
                    triangles->x[j] * triangles->w[i] - triangles->x[i] * triangles->w[j]};
}

// A triangle's texture coordinates, measured from its first corner's.
typedef struct mapping {
    floats first_u, first_v, u[2], v[2];
    pixels u_steps, v_steps, total_steps; // Of the sums that are divided to give u and v.
} mapping;

INLINE mapping map_triangles(const triangles *triangles, const columns paints[3])
{
    const floats u[2] = {paints[1].x - paints[0].x, paints[2].x - paints[0].x};
    const floats v[2] = {paints[1].y - paints[0].y, paints[2].y - paints[0].y};
    const pixels a = weight_steps(triangles, 0), b = weight_steps(triangles, 1),
                 c = weight_steps(triangles, 2);
    return (mapping){
        paints[0].x,
        paints[0].y,
        {u[0], u[1]},
        {v[0], v[1]},
        .u_steps = {b.x * u[0] + c.x * u[1], b.y * u[0] + c.y * u[1]},
        .v_steps = {b.x * v[0] + c.x * v[1], b.y * v[0] + c.y * v[1]},
        .total_steps = {a.x + b.x + c.x, a.y + b.y + c.y},
    };
}

INLINE void fetch_paints(columns paints[3], const tumble_model *model, const identities *identities)
{
#pragma GCC unroll 3
    for (int32_t i = 0; i < 3; i++)
        paints[i] = load_rows_at(model->paints, &identities->vertex_offsets[i]);
}

// The derivatives are the quotient rule's, so no neighbouring pixel is needed.
INLINE texture_spot texture_spot_at(const mapping *map, const weights *weights)
{
    const floats u = weights->of[1] * map->u[0] + weights->of[2] * map->u[1];
    const floats v = weights->of[1] * map->v[0] + weights->of[2] * map->v[1];
    const floats inverse = weights->inverse_total;
    return (texture_spot){
        .u = map->first_u + u,
        .v = map->first_v + v,
        .u_step_x = (map->u_steps.x - u * map->total_steps.x) * inverse,
        .v_step_x = (map->v_steps.x - v * map->total_steps.x) * inverse,
        .u_step_y = (map->u_steps.y - u * map->total_steps.y) * inverse,
        .v_step_y = (map->v_steps.y - v * map->total_steps.y) * inverse,
    };
}
