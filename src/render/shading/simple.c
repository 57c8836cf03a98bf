// The shadings that work on stored sRGB values: unlit, headlight, normals, and wires and dots.
#include "render/shading/color.h"
#include "render/shading/stamp.h"
#include "render/shading/texture.h"

// Gives each pixel its base colour: its material's, its vertices' or its texture's.

INLINE void paint_lanes(lookup_queue *queue, const frame *frame, stamp *stamp, int32_t key,
                        mask lanes)
{
    const draw_material *material = material_of_key(frame, key);
    if (!frame->has_vertex_colors)
        stamp->color = choose(lanes, splat_int((int32_t)material->base_color), stamp->color);
    if (key & KEY_IS_TEXTURED && material->color_map.mipmap)
        request_lookup(queue, &material->color_map, &stamp->uv, lanes,
                       material->is_tinted ? LOOKUP_PRODUCT : 0, &stamp->color);
}

static void paint_textures(batch *batch)
{
    const frame *frame = batch->frame;
    lookup_queue queue;
    queue.count = 0;
    for (stamp *stamp = batch->stamps, *end = stamp + batch->count; stamp < end; stamp++) {
        // There is seldom more than one material in a stamp.
        for (uint32_t remaining = ALL_LANES; remaining;) {
            mask lanes;
            const int32_t key = next_value(&stamp->keys, &remaining, &lanes);
            paint_lanes(&queue, frame, stamp, key, lanes);
        }
    }
    make_lookups(&queue);
}

void paint_stamps(batch *batch)
{
    const frame *frame = batch->frame;
    if (is_varying_used(frame, VARYING_UV))
        paint_textures(batch);
    else if (!frame->has_vertex_colors)
        for (stamp *stamp = batch->stamps, *end = stamp + batch->count; stamp < end; stamp++)
            stamp->color = base_colors(frame, stamp->keys);
}

// Lights each pixel's base colour, in the look's shading.

// Outside the studio, clear glass is shown as a faint surface.
static floats find_opacity(const frame *frame, const stamp *stamp)
{
    floats opacity = splat(1);
    mask lanes;
    for (uint32_t remaining = ALL_LANES; remaining;) {
        const material *material =
            material_of_key(frame, next_value(&stamp->keys, &remaining, &lanes))->source;
        const floats alpha = material->alpha_blend ? unpack_channel(stamp->color, 24) : splat(1);
        opacity = choose(
            lanes, alpha * (material->opacity * (1 - 0.75f * material->pbr.transmission)), opacity);
    }
    return opacity;
}

// Wires and dots have no sides. They are lit enough to show the form, and kept well away from the
// background's brightness, whatever their own colour.
INLINE vec3 light_wires(vec3 base, vec3 normal, uint32_t background)
{
    static const float to_light[3] = {-0.451f, 0.581f, 0.678f};
    const floats facing = dot(normal, splat_vec3(to_light));
    const vec3 lit = scale(base, mul_add(facing * facing, splat(0.75f), splat(0.25f)));
    const bool is_background_light = background >> 24 > 127 && (background >> 8 & 255) > 127;
    return scale_add(lit, splat(is_background_light ? 0.65f : 0.75f),
                     gray(splat(is_background_light ? 0 : 0.3f)));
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

// Dark on most surfaces, turning light on the darkest.
INLINE vec3 ink_edges(vec3 base, vec3 color, floats outline)
{
    const floats brightness = maximum(base.x, maximum(base.y, base.z));
    const floats ink = 0.55f - 0.51f * clamp((brightness - 0.16f) * 25, 0, 1);
    return scale_add(subtract(gray(ink), color), outline * 0.8f, color);
}

INLINE ints light_stamp(const batch *batch, const stamp *stamp, tumble_shading shading,
                        bool is_plain)
{
    const frame *frame = batch->frame;
    const int32_t opaque = (int32_t)0xff000000;
    if (is_plain && shading == TUMBLE_STUDIO)
        return stamp->lit;
    if (is_plain && shading == TUMBLE_UNLIT)
        return stamp->color | opaque;
    if (is_plain && shading == TUMBLE_HEADLIGHT)
        return dim(stamp->color, headlight(stamp->normal)) | opaque;

    const bool is_physical = look_is_physical(&frame->look);
    const vec3 base = unpack_color(stamp->color), normal = normalize(stamp->normal);
    vec3 color = base;
    if (shading == TUMBLE_STUDIO)
        color = is_physical ? unpack_color(stamp->lit)
                            : light_wires(base, normal, frame->look.background);
    else if (shading == TUMBLE_HEADLIGHT)
        color = scale(base, headlight(stamp->normal));
    else if (shading == TUMBLE_NORMALS)
        color = scale_add(normal, splat(0.5f), gray(splat(0.5f)));

    // A line or a point without a normal is not lit.
    if (frame->has_lines && shading != TUMBLE_NORMALS)
        color = choose_vec3(less(dot(normal, normal), splat(0.5f)), base, color);
    if (frame->look.style == TUMBLE_EDGES)
        color = ink_edges(base, color, stamp->outline);
    return pack_color(color, batch->tile->is_peeling && !is_physical && !frame->look.channel
                                 ? find_opacity(frame, stamp)
                                 : splat(1));
}

INLINE void light_all(const batch *batch, uint32_t background, uint32_t *restrict colors,
                      tumble_shading shading, bool is_plain)
{
    tile *tile = batch->tile;
    const int32_t *ids = tile->ids;
    const uint16_t *indices = batch->indices;
    for (uint32_t i = 0, count = batch->count; i < count; i++) {
        const stamp *stamp = &batch->stamps[i];
        const mask is_covered = less(load_ints(ids + indices[i]), splat_int(NO_ID));
        store_ints(colors + indices[i],
                   choose(is_covered, light_stamp(batch, stamp, shading, is_plain),
                          splat_int((int32_t)background)));
        if (!is_plain && tile->is_peeling && look_is_physical(&batch->frame->look))
            store_ints(tile->layers.passing + indices[i], stamp->passing);
    }
}

// Solid, opaque triangles are the common case, and get loops with the rest compiled out.
void light_stamps(const batch *batch, uint32_t background, uint32_t *colors)
{
    const frame *frame = batch->frame;
    const tumble_shading shading = frame->look.shading;
    const bool is_plain = is_only_solid(frame) && !batch->tile->is_peeling;
    if (is_plain && shading == TUMBLE_STUDIO)
        light_all(batch, background, colors, TUMBLE_STUDIO, true);
    else if (is_plain && shading == TUMBLE_HEADLIGHT)
        light_all(batch, background, colors, TUMBLE_HEADLIGHT, true);
    else if (is_plain && shading == TUMBLE_UNLIT)
        light_all(batch, background, colors, TUMBLE_UNLIT, true);
    else
        light_all(batch, background, colors, shading, false);
}
