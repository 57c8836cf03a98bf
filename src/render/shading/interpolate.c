#include "render/shading/color.h"
#include "render/shading/stamp.h"

// What is fetched for a stamp's triangles. It serves every following stamp that shows the same.
typedef struct patch {
    triangles triangles;
    triple normals[3];
    bool is_textured;
    mapping mapping;
    triple tangent;
    floats handedness;
    ints colors[3];
} patch;

// The lower fields' bits stay on as a fraction, which is less than the rounding was.
INLINE triple unpack_normal(ints packed)
{
    const uints bits = (uints)packed;
    return (triple){to_floats((ints)(bits << 22)), to_floats((ints)(bits << 12)),
                    to_floats((ints)(bits << 2))};
}

// Solves edge = du x tangent + dv x bitangent for the triangle's two edges.
INLINE void find_tangents(patch *patch, ints elements)
{
    const triple *corners = patch->triangles.positions;
    const triple ab = subtract(corners[1], corners[0]), ac = subtract(corners[2], corners[0]);
    const floats *u = patch->mapping.u, *v = patch->mapping.v;
    const floats sign = choose(less(u[0] * v[1], u[1] * v[0]), splat(-1), splat(1));
    patch->tangent = subtract(scale(ab, v[1] * sign), scale(ac, v[0] * sign));
    const mask is_inverted = less(elements, splat_int(0));
    patch->handedness = choose(is_inverted, -sign, sign);
}

INLINE void fetch_patch(patch *patch, const frame *frame, const identities *seen, bool is_plain)
{
    const tumble_model *model = frame->model;
    fetch_triangles(&patch->triangles, frame, seen);
    for (int32_t i = 0; i < 3; i++)
        patch->normals[i] = unpack_normal(patch->triangles.packed_normals[i]);
    patch->is_textured = !is_plain && model->catalog.texture_count &&
                         any(has_bits(seen->elements, ELEMENT_HAS_TEXCOORDS));
    if (is_plain)
        return;
    columns paints[3] = {0};
    if (model->paints)
        fetch_paints(paints, model, seen);
    patch->mapping = map_triangles(&patch->triangles, paints);
    find_tangents(patch, seen->elements);
    for (int32_t i = 0; i < 3; i++)
        patch->colors[i] = (ints)paints[i].z;
}

INLINE triple blend_corners(const triple corners[3], const weights *weights)
{
    return scale_add(corners[0], weights->of[0],
                     scale_add(corners[1], weights->of[1], scale(corners[2], weights->of[2])));
}

INLINE void blend_colors(stamp *stamp, const ints packed[3], const weights *weights)
{
    const triple colors[3] = {unpack_color(packed[0]), unpack_color(packed[1]),
                              unpack_color(packed[2])};
    stamp->color = blend_corners(colors, weights);
    stamp->uncolored = splat(0);
    for (int32_t i = 0; i < 3; i++)
        stamp->uncolored += choose(equal(packed[i], splat_int(0)), weights->of[i], splat(0));
}

// A line's pixel is beside it rather than on it, and takes the weights of its nearest point.
INLINE void weigh_line_ends(weights *weights, const triangles *triangles, mask is_line, pixels at)
{
    const pixels a = corner_from(triangles, 0, at), b = corner_from(triangles, 1, at);
    const floats x = a.x - b.x, y = a.y - b.y;
    const floats along = clamp((a.x * x + a.y * y) / (x * x + y * y), 0, 1);
    weights->of[0] = choose(is_line, 1 - along, weights->of[0]);
    weights->of[1] = choose(is_line, along, weights->of[1]);
    weights->of[2] = choose(is_line, splat(0), weights->of[2]);
    weights->inverse_total = choose(is_line, splat(0), weights->inverse_total);
}

// A corner's weight falls to 0 at the opposite edge, so times the triangle's height it is the
// distance from that edge in pixels. Drawn from this, edges are smooth, even, and cannot fight with
// their faces. They fade as triangles shrink, or a dense mesh would be all edge.
INLINE floats outline_cover(const triangles *triangles, ints elements, const weights *weights,
                            float line_width)
{
    floats most = splat(0);
    for (int32_t corner = 0; corner < 3; corner++) {
        const pixels steps = weight_steps(triangles, corner);
        const floats x = steps.x * weights->inverse_total, y = steps.y * weights->inverse_total;
        const floats height = inverse_length((triple){x, y, splat(0)});
        const floats cover = clamp(line_width / 2 + 0.5f - weights->of[corner] * height, 0, 1) *
                             clamp(height * (1 / (6 * line_width)), 0.25f, 1);
        const int32_t opposite_edge = 1 << (ELEMENT_DIAGONAL_SHIFT + (corner + 1) % 3);
        most = choose(has_bits(elements, opposite_edge), most, maximum(most, cover));
    }
    return most;
}

INLINE void interpolate_stamp(const frame *frame, const patch *patch, stamp *stamp, bool is_plain)
{
    const pixels at = stamp_at(&frame->view, stamp->x, stamp->y);
    weights weights = weigh_corners(&patch->triangles, at);
    if (!is_plain && frame->has_lines)
        weigh_line_ends(&weights, &patch->triangles, are_lines(stamp->seen), at);
    stamp->normal = blend_corners(patch->normals, &weights);
    stamp->side = (floats)((ints)-weights.inverse_total ^ (stamp->seen->elements & INT32_MIN));
    stamp->is_textured = patch->is_textured;
    if (is_plain)
        return;

    stamp->texture_spot = texture_spot_at(&patch->mapping, &weights);
    if (frame->has_bumps) {
        stamp->tangent = patch->tangent;
        stamp->handedness = patch->handedness;
    }
    if (frame->model->has_vertex_colors)
        blend_colors(stamp, patch->colors, &weights);
    if (frame->look.style == TUMBLE_EDGES)
        stamp->outline =
            outline_cover(&patch->triangles, stamp->seen->elements, &weights, frame->line_width);
}

// A plain frame has only normals to interpolate, and gets a loop with the rest compiled out.
INLINE void interpolate(const frame *frame, stamp *stamps, uint32_t count, bool is_plain)
{
    for (stamp *stamp = stamps; stamp < stamps + count;) {
        const identities *seen = stamp->seen;
        patch patch;
        fetch_patch(&patch, frame, seen, is_plain);
        do
            interpolate_stamp(frame, &patch, stamp++, is_plain);
        while (stamp < stamps + count && stamp->seen == seen);
    }
}

void interpolate_stamps(const frame *frame, stamp *stamps, uint32_t count)
{
    if (!frame->model->paints && !frame->has_lines && frame->look.style != TUMBLE_EDGES)
        interpolate(frame, stamps, count, true);
    else
        interpolate(frame, stamps, count, false);
}
