// The shadings that work on stored sRGB values: unlit, headlight, normals, and wires and dots.
#include "render/shading/color.h"
#include "render/shading/stamp.h"
#include "render/shading/texture.h"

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

// Returns the batch's map if one simple map gives all its stamps all of their colour, or else NULL.
static const sampler *sole_map(const batch *batch)
{
    const int32_t key = batch->stamps[0].keys[0];
    ints differences = splat_int(0);
    for (uint32_t i = 0; i < batch->count; i++)
        differences |= batch->stamps[i].keys ^ key;
    const draw_material *material = material_of_key(batch->frame, key);
    const sampler *map = &material->color_map;
    return !any(has_bits(differences, -1)) && key & KEY_IS_TEXTURED && map->mipmap &&
                   map->is_simple && !material->is_tinted
               ? map
               : NULL;
}

static void paint_textures(batch *batch)
{
    const sampler *map = sole_map(batch);
    if (map) {
        paint_run(map, batch->stamps, batch->count);
        return;
    }
    const frame *frame = batch->frame;
    lookup_queue queue;
    queue.count = 0;
    for (stamp *stamp = batch->stamps, *end = stamp + batch->count; stamp < end; stamp++) {
        // There is seldom more than one material in a stamp.
        if (batch->kind == STAMP_UNIFORM || all(equal(stamp->keys, splat_int(stamp->keys[0])))) {
            paint_lanes(&queue, frame, stamp, stamp->keys[0], mask_from_bits(ALL_LANES));
            continue;
        }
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

// Clear glass would not show at all, so it is drawn as a surface of this opacity.
#define GLASS_OPACITY 0.25f

static floats find_opacity(const frame *frame, const stamp *stamp)
{
    floats opacity = splat(1);
    mask lanes;
    for (uint32_t remaining = frame->look.channel ? 0 : ALL_LANES; remaining;) {
        const material *material =
            material_of_key(frame, next_value(&stamp->keys, &remaining, &lanes))->source;
        const floats alpha = material->alpha_blend ? unpack_channel(stamp->color, ALPHA) : splat(1);
        const float glass = 1 - (1 - GLASS_OPACITY) * material->pbr.transmission;
        opacity = choose(lanes, alpha * (material->opacity * glass), opacity);
    }
    return opacity;
}

// Wires and dots have no sides. They are lit enough to show the form, and then fitted into a range
// of brightness that is well away from the background's, whatever their own colour.
#define WIRE_AMBIENT 0.25f
#define WIRE_SCALE_ON_LIGHT 0.65f
#define WIRE_SCALE_ON_DARK 0.75f
#define WIRE_BLACK_ON_DARK 0.3f

INLINE vec3 light_wires(vec3 base, vec3 normal, uint32_t background)
{
    static const float to_light[3] = {-0.451f, 0.581f, 0.678f};
    const floats facing = dot(normal, splat_vec3(to_light));
    const vec3 lit =
        scale(base, mul_add(facing * facing, splat(1 - WIRE_AMBIENT), splat(WIRE_AMBIENT)));
    const bool is_on_light = background >> ALPHA > 127 && (background >> GREEN & 255) > 127;
    return scale_add(lit, splat(is_on_light ? WIRE_SCALE_ON_LIGHT : WIRE_SCALE_ON_DARK),
                     gray(splat(is_on_light ? 0 : WIRE_BLACK_ON_DARK)));
}

// The normal is in the camera's axes, and may be of any length. Full brightness is `white`.
INLINE floats headlight(vec3 normal, float white)
{
    const floats squared = mul_add(
        normal.x, normal.x,
        mul_add(normal.y, normal.y, mul_add(normal.z, normal.z, splat(LEAST_SQUARED_LENGTH))));
    return mul_add(absolute(normal.z) * (white * (1 - HEADLIGHT_AMBIENT)),
                   rough_inverse_sqrt(squared), splat(white * HEADLIGHT_AMBIENT));
}

// Multiplies a packed colour as integers, two channels at a time. `brightness` is from 0 to
// INT16_MAX.
INLINE ints dim(ints color, floats brightness)
{
    const shorts factor = (shorts)repeat_low_word(to_ints(minimum(brightness, splat(INT16_MAX))));
    const channel_pairs bytes = split_channels(color);
    return join_channels((channel_pairs){multiply_fractions(bytes.red_blue, factor),
                                         multiply_fractions(bytes.alpha_green, factor)});
}

INLINE vec3 light_stamp(const frame *frame, const stamp *stamp)
{
    const tumble_shading shading = frame->look.shading;
    const vec3 base = unpack_color(stamp->color), normal = normalize(stamp->normal);
    vec3 color = base;
    if (shading == TUMBLE_STUDIO)
        color = light_wires(base, normal, frame->look.background);
    else if (shading == TUMBLE_HEADLIGHT)
        color = scale(base, headlight(stamp->normal, 1));
    else if (shading == TUMBLE_NORMALS)
        color = scale_add(normal, splat(0.5f), gray(splat(0.5f)));

    if (frame->has_lines && shading != TUMBLE_NORMALS)
        color = choose_vec3(lacks_normal(stamp), base, color);
    return frame->look.style == TUMBLE_EDGES ? ink_edges(base, color, stamp->edge_cover) : color;
}

static void add_to_layers(const batch *batch)
{
    for (uint32_t i = 0; i < batch->count; i++) {
        const stamp *stamp = &batch->stamps[i];
        const floats opacity = clamp(find_opacity(batch->frame, stamp), 0, 1);
        const pixel_light light = {.total = scale(light_stamp(batch->frame, stamp), opacity)};
        add_layer(batch->tile, batch->indices[i], is_covered(batch->tile, batch->indices[i]), light,
                  gray(1 - opacity));
    }
}

// Solid triangles that are unlit or in the headlight are never unpacked.
typedef enum shortcut { NO_SHORTCUT, SOLID_UNLIT, SOLID_HEADLIGHT } shortcut;

INLINE void write_colors(const batch *batch, shortcut shortcut)
{
    tile *tile = batch->tile;
    const uint16_t *indices = batch->indices;
    const ints background = splat_int((int32_t)batch->frame->look.background);
    for (uint32_t i = 0, count = batch->count; i < count; i++) {
        const stamp *stamp = &batch->stamps[i];
        const size_t index = indices[i];
        const ints color = shortcut == SOLID_UNLIT ? stamp->color
                           : shortcut == SOLID_HEADLIGHT
                               ? dim(stamp->color, headlight(stamp->normal, INT16_MAX))
                               : pack_color(light_stamp(batch->frame, stamp), splat(1));
        store_ints(tile->colors + index,
                   choose(is_covered(tile, index), color | (int32_t)0xff000000, background));
    }
}

void light_stamps(const batch *batch)
{
    const tumble_look *look = &batch->frame->look;
    const bool is_solid = look->style == TUMBLE_SOLID && !batch->frame->has_lines;
    if (batch->destination == TO_LAYER_STACK)
        add_to_layers(batch);
    else if (is_solid && look->shading == TUMBLE_HEADLIGHT)
        write_colors(batch, SOLID_HEADLIGHT);
    else if (is_solid && look->shading == TUMBLE_UNLIT)
        write_colors(batch, SOLID_UNLIT);
    else
        write_colors(batch, NO_SHORTCUT);
}
