// Lights each pixel's base colour, in the look's shading.
#include "render/shading/color.h"
#include "render/shading/stamp.h"
#include "render/shading/studio.h"

static finish fetch_finish(const frame *frame, const ints *keys)
{
    finish finish = {0};
    mask lanes;
    for (uint32_t remaining = ALL_LANES; remaining;) {
        const material *material =
            material_of_key(frame, next_value(keys, &remaining, &lanes))->source;
        finish.opacity = choose(lanes, splat(material->opacity), finish.opacity);
        finish.alpha_share = choose(lanes, splat(material->alpha_blend), finish.alpha_share);
        if (frame->look.shading == TUMBLE_STUDIO)
            set_finish(&finish, lanes, material);
    }
    return finish;
}

// The map's x and y are along the tangent and the bitangent, made square to the smooth normal.
INLINE vec3 bend_normal(const stamp *stamp, vec3 normal, floats strength)
{
    const mask is_bumped = has_bits(stamp->bump, -1);
    if (!any(is_bumped))
        return normal;
    const vec3 bump = subtract(unpack_color(stamp->bump), gray(splat(0.5f)));
    const vec3 tangent = scale_add(normal, -dot(normal, stamp->tangent), stamp->tangent);
    const floats factor = strength * inverse_length(tangent);
    const vec3 across = scale_add(cross(normal, tangent), bump.y * factor * stamp->handedness,
                                  scale(tangent, bump.x * factor));
    return choose_vec3(is_bumped, normalize(scale_add(normal, bump.z, across)), normal);
}

// The normal is in the camera's axes, and may be of any length.
INLINE floats headlight(vec3 normal)
{
    const floats per_length = rough_inverse_sqrt(maximum(dot(normal, normal), splat(1e-36f)));
    return mul_add(absolute(normal.z), per_length * 0.8f, splat(0.2f));
}

// It stays in integers, two channels at a time.
INLINE ints dim(ints color, floats brightness)
{
    const shorts factor =
        (shorts)repeat_low_word(to_ints(minimum(brightness * 32767, splat(32767))));
    const channels bytes = split_channels(color);
    return join_channels((channels){multiply_fractions(bytes.red_blue, factor),
                                    multiply_fractions(bytes.alpha_green, factor)});
}

INLINE vec3 toward_eye(const frame *frame, const tile *tile, int32_t index)
{
    const view *view = &frame->view;
    const float spread = view->is_orthographic ? 0 : view->pixel_depth;
    const floats x =
        to_floats(stamp_x() + tile->x + PIXEL_X(index)) - (float)view->axis_x / SUBPIXELS;
    const floats y =
        to_floats(stamp_y() + tile->y + PIXEL_Y(index)) - (float)view->axis_y / SUBPIXELS;
    return normalize((vec3){x * -spread, y * spread, splat(1)});
}

// Dark on most surfaces, turning light on the darkest.
INLINE vec3 ink_edges(vec3 base, vec3 color, floats outline)
{
    const floats brightness = maximum(base.x, maximum(base.y, base.z));
    const floats ink = 0.55f - 0.51f * clamp((brightness - 0.16f) * 25, 0, 1);
    return scale_add(subtract(gray(ink), color), outline * 0.8f, color);
}

INLINE ints light_stamp(const batch *batch, uint32_t number, const finish *finish,
                        tumble_shading shading, bool is_plain)
{
    const frame *frame = batch->frame;
    const stamp *stamp = &batch->stamps[number];
    const int32_t opaque = (int32_t)0xff000000;
    if (is_plain && shading == TUMBLE_UNLIT)
        return stamp->color | opaque;
    if (is_plain && shading == TUMBLE_HEADLIGHT)
        return dim(stamp->color, headlight(stamp->normal)) | opaque;

    const bool is_translucent = !is_plain && batch->tile->is_peeling;
    const vec3 base = unpack_color(stamp->color), normal = normalize(stamp->normal);
    lit_color lit = {base, is_translucent ? finish->opacity : splat(1)};
    if (shading == TUMBLE_STUDIO && !is_plain && !is_style_filled(frame))
        lit.color = light_wires(base, normal, frame->look.background);
    else if (shading == TUMBLE_STUDIO)
        lit = light_studio(base, finish,
                           frame->materials.has_normal_maps
                               ? bend_normal(stamp, normal, finish->bumpiness)
                               : normal,
                           toward_eye(frame, batch->tile, batch->indices[number]), is_translucent);
    else if (shading == TUMBLE_HEADLIGHT)
        lit.color = scale(base, headlight(stamp->normal));
    else if (shading == TUMBLE_NORMALS)
        lit.color = scale_add(normal, splat(0.5f), gray(splat(0.5f)));
    if (is_plain)
        return pack_color(lit.color, splat(1));
    if (is_translucent)
        lit.alpha *= mul_add(unpack_channel(stamp->color, 24) - 1, finish->alpha_share, splat(1));

    // A line or a point without a normal is not lit.
    if (frame->has_lines && shading != TUMBLE_NORMALS)
        lit.color = choose_vec3(less(dot(normal, normal), splat(0.5f)), base, lit.color);
    if (frame->look.style == TUMBLE_EDGES)
        lit.color = ink_edges(base, lit.color, stamp->outline);
    return pack_color(lit.color, lit.alpha);
}

INLINE void light_all(const batch *batch, uint32_t background, uint32_t *restrict colors,
                      tumble_shading shading, bool is_plain)
{
    const int32_t *ids = batch->tile->ids;
    const uint16_t *indices = batch->indices;
    const bool needs_finish = shading == TUMBLE_STUDIO || (!is_plain && batch->tile->is_peeling);
    finish finish = {0};
    ints finished_keys = splat_int(0);
    for (uint32_t i = 0, count = batch->count; i < count; i++) {
        const ints *keys = &batch->stamps[i].keys;
        if (needs_finish && !all(equal(*keys, finished_keys))) {
            finish = fetch_finish(batch->frame, keys);
            finished_keys = *keys;
        }
        const mask is_covered = less(load_ints(ids + indices[i]), splat_int(NO_ID));
        store_ints(colors + indices[i],
                   choose(is_covered, light_stamp(batch, i, &finish, shading, is_plain),
                          splat_int((int32_t)background)));
    }
}

// Solid, opaque triangles are the common case, and get loops with the rest compiled out.
void light_stamps(const batch *batch, uint32_t background, uint32_t *colors)
{
    const frame *frame = batch->frame;
    const tumble_shading shading = frame->look.shading;
    const bool is_plain =
        frame->look.style == TUMBLE_SOLID && !frame->has_lines && !batch->tile->is_peeling;
    if (is_plain && shading == TUMBLE_STUDIO)
        light_all(batch, background, colors, TUMBLE_STUDIO, true);
    else if (is_plain && shading == TUMBLE_HEADLIGHT)
        light_all(batch, background, colors, TUMBLE_HEADLIGHT, true);
    else if (is_plain && shading == TUMBLE_UNLIT)
        light_all(batch, background, colors, TUMBLE_UNLIT, true);
    else
        light_all(batch, background, colors, shading, false);
}
