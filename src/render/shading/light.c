#include "render/shading/color.h"
#include "render/shading/stamp.h"
#include "render/shading/studio.h"

static finish fetch_finish(const frame *frame, const ints *surfaces)
{
    finish finish = {0};
    mask lanes;
    for (uint32_t remaining = ALL_LANES; remaining;) {
        const material *material = next_material(frame, surfaces, &remaining, &lanes);
        finish.opacity = choose(lanes, splat(material->opacity), finish.opacity);
        if (frame->look.shading == TUMBLE_STUDIO)
            set_finish(&finish, lanes, material);
    }
    return finish;
}

// A layer's stamps hold nothing else, so one lane tells.
INLINE bool are_translucent(const frame *frame, const stamp *stamp)
{
    return stamp->seen->kinds[0] == CLUSTER_TRANSLUCENT && is_style_filled(frame);
}

// The map's x and y are along the tangent and the bitangent, made square to the smooth normal.
INLINE triple bend_normal(const stamp *stamp, triple normal, floats strength)
{
    const triple tangent = scale_add(normal, -dot(normal, stamp->tangent), stamp->tangent);
    const floats factor = strength * inverse_length(tangent);
    const floats x = (stamp->bump.x - 0.5f) * factor;
    const floats y = (stamp->bump.y - 0.5f) * factor * stamp->handedness;
    const triple across = scale_add(cross(normal, tangent), y, scale(tangent, x));
    return normalize(scale_add(normal, stamp->bump.z - 0.5f, across));
}

// The normal may be of any length.
INLINE floats headlight(const frame *frame, triple normal)
{
    const floats per_length = rough_inverse_sqrt(maximum(dot(normal, normal), splat(1e-36f)));
    return mul_add(absolute(dot(normal, splat_triple(frame->view.back))), per_length * 0.8f,
                   splat(0.2f));
}

INLINE lit_color shade_studio(const frame *frame, const stamp *stamp, triple normal,
                              const finish *finish, bool is_translucent)
{
    if (stamp->is_bumped)
        normal = bend_normal(stamp, normal, finish->bumpiness);
    const view *view = &frame->view;
    normal = (triple){dot(normal, splat_triple(view->right)), dot(normal, splat_triple(view->up)),
                      dot(normal, splat_triple(view->back))};
    if (!is_style_filled(frame))
        return (lit_color){light_wires(stamp->color, normal, frame->look.background), splat(1)};
    // Whichever side is seen is the side that is lit.
    const floats side =
        frame->has_lines ? choose(are_lines(stamp->seen), normal.z, stamp->side) : stamp->side;
    normal = scale(normal, (floats)(((ints)side & INT32_MIN) | (ints)splat(1)));

    const pixels at = stamp_at(view, stamp->x, stamp->y);
    const float spread = view->is_orthographic ? 0 : view->pixel_depth;
    const triple to_eye = normalize((triple){at.x * -spread, at.y * spread, splat(1)});
    return light_studio(stamp->color, finish, normal, to_eye, is_translucent);
}

// Dark on most surfaces, turning light on the darkest.
INLINE triple ink_edges(const stamp *stamp, triple color)
{
    const floats brightness = maximum(stamp->color.x, maximum(stamp->color.y, stamp->color.z));
    const floats ink = 0.55f - 0.51f * clamp((brightness - 0.16f) * 25, 0, 1);
    const floats cover = choose(are_lines(stamp->seen), splat(0), stamp->outline * 0.8f);
    return scale_add(subtract(gray(ink), color), cover, color);
}

INLINE ints light_stamp(const frame *frame, const stamp *stamp, const finish *finish,
                        tumble_shading shading, bool is_plain)
{
    const bool is_translucent = !is_plain && are_translucent(frame, stamp);
    const triple normal = normalize(stamp->normal);
    lit_color lit = {stamp->color, is_translucent ? finish->opacity : splat(1)};
    if (shading == TUMBLE_STUDIO)
        lit = shade_studio(frame, stamp, normal, finish, is_translucent);
    else if (shading == TUMBLE_HEADLIGHT)
        lit.color = scale(lit.color, headlight(frame, stamp->normal));
    else if (shading == TUMBLE_NORMALS)
        lit.color = scale_add(normal, splat(0.5f), gray(splat(0.5f)));
    if (is_plain)
        return pack_color(lit.color, splat(1));
    if (is_translucent && stamp->alpha_blend)
        lit.alpha *= stamp->alpha;

    // A line or a point without a normal is not lit.
    if (frame->has_lines && shading != TUMBLE_NORMALS)
        lit.color = choose_triple(are_lines(stamp->seen) & less(dot(normal, normal), splat(0.5f)),
                                  stamp->color, lit.color);
    if (frame->look.style == TUMBLE_EDGES)
        lit.color = ink_edges(stamp, lit.color);
    return pack_color(lit.color, lit.alpha);
}

INLINE void light_all(const frame *frame, const stamp *stamps, uint32_t count, uint32_t background,
                      uint32_t *restrict colors, tumble_shading shading, bool is_plain)
{
    finish finish = {0};
    ints finished_surfaces = splat_int(-1);
    for (const stamp *stamp = stamps; stamp < stamps + count; stamp++) {
        const bool needs_finish = shading == TUMBLE_STUDIO || !is_plain;
        if (needs_finish && !all(equal(stamp->seen->surfaces, finished_surfaces))) {
            finish = fetch_finish(frame, &stamp->seen->surfaces);
            finished_surfaces = stamp->seen->surfaces;
        }
        const ints lit = light_stamp(frame, stamp, &finish, shading, is_plain);
        store_ints(colors + stamp->index,
                   choose(stamp->is_covered, lit, splat_int((int32_t)background)));
    }
}

// Solid, opaque triangles are the common case, and get loops with the rest compiled out.
void light_stamps(const frame *frame, const stamp *stamps, uint32_t count, uint32_t background,
                  uint32_t *colors)
{
    const tumble_shading shading = frame->look.shading;
    const bool is_plain = count > 0 && frame->look.style == TUMBLE_SOLID && !frame->has_lines &&
                          !are_translucent(frame, stamps);
    if (is_plain && shading == TUMBLE_STUDIO)
        light_all(frame, stamps, count, background, colors, TUMBLE_STUDIO, true);
    else if (is_plain && shading == TUMBLE_HEADLIGHT)
        light_all(frame, stamps, count, background, colors, TUMBLE_HEADLIGHT, true);
    else
        light_all(frame, stamps, count, background, colors, shading, false);
}
