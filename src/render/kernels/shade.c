// Colours each visible pixel once, a stamp at a time, while the tile is still in cache.
#include "render/kernels/patch.h"

INLINE triple blend_corners(const triple corners[3], const weights *weights)
{
    return scale_add(corners[0], weights->of[0],
                     scale_add(corners[1], weights->of[1], scale(corners[2], weights->of[2])));
}

// A line's pixel is beside it rather than on it, and takes the weights of its nearest point.
INLINE void weigh_line_ends(weights *weights, const triangles *triangles, pixels at)
{
    const mask is_line = less(splat_int(CLUSTER_LINES - 1), triangles->kinds);
    if (!any(is_line))
        return;
    const pixels a = corner_from(triangles, 0, at), b = corner_from(triangles, 1, at);
    const floats x = a.x - b.x, y = a.y - b.y;
    const floats along = clamp((a.x * x + a.y * y) / (x * x + y * y), 0, 1);
    weights->of[0] = choose(is_line, 1 - along, weights->of[0]);
    weights->of[1] = choose(is_line, along, weights->of[1]);
    weights->of[2] = choose(is_line, splat(0), weights->of[2]);
    weights->inverse_total = choose(is_line, splat(0), weights->inverse_total);
}

INLINE triple texel_color(texels texels)
{
    const ints red_blue = (ints)texels.red_blue, alpha_green = (ints)texels.alpha_green;
    const triple bytes = {to_floats(red_blue >> 16), to_floats(alpha_green & 255),
                          to_floats(red_blue & 255)};
    return scale(bytes, splat(1.0f / 255));
}

// The map's x and y are along the tangent and the bitangent, made square to the smooth normal.
// The nearest mip level will do for it: a step in the bumps' sharpness does not show.
INLINE triple bend_normal(const patch *patch, const material *material, const footprint *at,
                          triple normal)
{
    const lookup lookup = plan_lookup(&material->normal_map, at);
    const triple color =
        texel_color(sample_bilinear(&material->normal_map, &lookup, (lookup.level + 128) >> 8));
    const triple tangent = scale_add(normal, -dot(normal, patch->tangent), patch->tangent);
    const floats strength = material->normal_strength * inverse_length(tangent);
    const floats x = (color.x - 0.5f) * strength,
                 y = (color.y - 0.5f) * strength * patch->handedness;
    return normalize(
        scale_add(tangent, x, scale_add(cross(normal, tangent), y, scale(normal, color.z - 0.5f))));
}

// A point of a surface, before it is lit.
typedef struct fragments {
    triple color, normal;
} fragments;

INLINE fragments find_fragments(const frame *frame, const patch *patch, const weights *weights)
{
    fragments out = {
        .color = frame->model->has_vertex_colors ? blend_corners(patch->colors, weights)
                                                 : patch->diffuse,
        .normal = normalize(blend_corners(patch->normals, weights)),
    };
    if (!patch->textured_count)
        return out;
    const footprint at = footprint_at(&patch->mapping, weights);
    for (uint32_t i = 0; i < patch->textured_count; i++) {
        const material *material = patch->textured[i].material;
        const mask lanes = patch->textured[i].lanes & patch->has_texcoords;
        if (material->color_map.texture)
            out.color = choose_triple(
                lanes, texel_color(sample_trilinear(&material->color_map, &at)), out.color);
        if (patch->has_normal_map && material->normal_map.texture)
            out.normal =
                choose_triple(lanes, bend_normal(patch, material, &at, out.normal), out.normal);
    }
    return out;
}

INLINE floats facing_camera(const frame *frame, triple normal)
{
    return absolute(dot(normal, splat_triple(frame->view.back)));
}

INLINE lit_color shade_studio(const frame *frame, const patch *patch, fragments fragments,
                              const weights *weights, pixels at, bool is_translucent)
{
    // Wires and dots have no sides. They are lit only enough to show the form.
    if (!fills_triangles(frame)) {
        const floats light =
            mul_add(facing_camera(frame, fragments.normal), splat(0.5f), splat(0.55f));
        return (lit_color){scale(fragments.color, light), splat(1)};
    }
    const view *view = &frame->view;
    triple normal = {dot(fragments.normal, splat_triple(view->right)),
                     dot(fragments.normal, splat_triple(view->up)),
                     dot(fragments.normal, splat_triple(view->back))};
    // Whichever side is seen is the side that is lit.
    floats side = (floats)((ints)-weights->inverse_total ^ patch->triangles.elements);
    if (frame->has_lines)
        side = choose(less(patch->triangles.kinds, splat_int(CLUSTER_LINES)), side, normal.z);
    const ints flip = (ints)side & INT32_MIN;
    normal = (triple){(floats)((ints)normal.x ^ flip), (floats)((ints)normal.y ^ flip),
                      (floats)((ints)normal.z ^ flip)};
    const float spread = view->is_orthographic ? 0 : view->pixel_depth;
    const triple to_eye = normalize((triple){at.x * -spread, at.y * spread, splat(1)});
    return light_studio(fragments.color, &patch->finish, normal, to_eye, is_translucent);
}

// A corner's weight falls to 0 at the opposite edge, so over its slope it is the distance from
// that edge in pixels. Drawn so, edges are smooth, even, and cannot fight with their faces.
static triple outline_edges(const frame *frame, const triangles *triangles, const weights *weights,
                            triple color)
{
    floats distance = splat(1e9f);
    for (int32_t corner = 0; corner < 3; corner++) {
        const pixels steps = weight_steps(triangles, corner);
        const floats x = steps.x * weights->inverse_total, y = steps.y * weights->inverse_total;
        const floats to_edge = weights->of[corner] * inverse_length((triple){x, y, splat(0)});
        const mask is_diagonal =
            has_bits(triangles->elements, 1 << (ELEMENT_DIAGONAL_SHIFT + (corner + 1) % 3));
        distance = choose(is_diagonal, distance, minimum(distance, to_edge));
    }
    const floats cover = choose(less(triangles->kinds, splat_int(CLUSTER_LINES)),
                                clamp(frame->line_width / 2 + 0.5f - distance, 0, 1), splat(0));
    // Dark on most surfaces, turning light on the darkest.
    const floats brightness = maximum(color.x, maximum(color.y, color.z));
    const floats ink = 0.5f - 0.46f * clamp((brightness - 0.14f) * 25, 0, 1);
    return scale_add(subtract((triple){ink, ink, ink}, color), cover * 0.8f, color);
}

INLINE ints shade_stamp(const frame *frame, const patch *patch, pixels at, tumble_shading shading,
                        bool is_translucent)
{
    weights weights = weigh_corners(&patch->triangles, at);
    if (frame->has_lines)
        weigh_line_ends(&weights, &patch->triangles, at);
    const fragments fragments = find_fragments(frame, patch, &weights);

    lit_color lit = {fragments.color, is_translucent ? patch->finish.opacity : splat(1)};
    if (shading == TUMBLE_STUDIO)
        lit = shade_studio(frame, patch, fragments, &weights, at, is_translucent);
    else if (shading == TUMBLE_HEADLIGHT)
        lit.color = scale(
            lit.color, mul_add(facing_camera(frame, fragments.normal), splat(0.8f), splat(0.2f)));
    else if (shading == TUMBLE_NORMALS)
        lit.color = scale_add(fragments.normal, splat(0.5f),
                              (triple){splat(0.5f), splat(0.5f), splat(0.5f)});

    // A line or a point without a normal is not lit.
    if (frame->has_lines && shading != TUMBLE_NORMALS)
        lit.color = choose_triple(equal(patch->triangles.packed_normals[0], splat_int(0)),
                                  fragments.color, lit.color);
    if (frame->look.style == TUMBLE_EDGES) {
        const struct weights copy = weights;
        lit.color = outline_edges(frame, &patch->triangles, &copy, lit.color);
    }
    return pack_color(lit.color, lit.alpha);
}

INLINE void shade_tile(const frame *frame, const tile *tile, uint32_t background,
                       uint32_t *restrict colors, tumble_shading shading, bool is_translucent)
{
    patch patch = {.ids = splat_int(NO_ID), .surfaces = splat_int(-1)};
    for (int32_t block_y = 0; block_y < tile->height; block_y += BLOCK_SIZE) {
        const int32_t stamp_count =
            (tile->width + BLOCK_SIZE - 1) / BLOCK_SIZE * (BLOCK_PIXELS / LANES);
        for (int32_t stamp = 0; stamp < stamp_count; stamp++) {
            const int32_t index = block_y * TILE_WIDTH + stamp * LANES;
            const ints ids = load_ints(tile->ids + index);
            const mask is_covered = less(ids, splat_int(NO_ID));
            ints packed = splat_int((int32_t)background);
            if (any(is_covered)) {
                // Empty lanes borrow a neighbour's triangle, so that every load is of something.
                const ints spare =
                    splat_int(tile->ids[index + __builtin_ctz(mask_bits(is_covered))]);
                if (any(is_covered & negate(equal(ids, patch.ids))))
                    fetch_patch(&patch, frame, choose(is_covered, ids, spare));
                const int32_t x = stamp * LANES / BLOCK_PIXELS * BLOCK_SIZE;
                const int32_t y = block_y + stamp * STAMP_HEIGHT % BLOCK_SIZE;
                const pixels at = stamp_at(&frame->view, tile->x + x, tile->y + y);
                packed = choose(is_covered, shade_stamp(frame, &patch, at, shading, is_translucent),
                                packed);
            }
            store_ints(colors + index, packed);
        }
    }
}

// The two common cases get loops of their own, with the other branches compiled out.
void shade_pixels(const frame *frame, tile *tile)
{
    const tumble_look *look = &frame->look;
    if (look->shading == TUMBLE_STUDIO)
        shade_tile(frame, tile, look->background, tile->colors, TUMBLE_STUDIO, false);
    else if (look->shading == TUMBLE_HEADLIGHT)
        shade_tile(frame, tile, look->background, tile->colors, TUMBLE_HEADLIGHT, false);
    else
        shade_tile(frame, tile, look->background, tile->colors, look->shading, false);
}

void shade_layer(const frame *frame, tile *tile)
{
    shade_tile(frame, tile, 0, tile->layers.colors, frame->look.shading, true);
}
