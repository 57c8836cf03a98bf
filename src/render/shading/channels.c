// Paints each pixel with one quantity of its surface, in place of its base colour.
#include "render/channels.h"
#include "render/shading/stamp.h"
#include "render/shading/texture.h"

// One of a material's properties: a factor, times a map's channel or its colour.
typedef struct property {
    map_kind map;
    float from, to; // What the texel's 0 and 1 stand for.
    channel_shift shift;
} property;

static property property_of(const draw_material *material, tumble_channel channel)
{
    const pbr *pbr = &material->source->pbr;
    if (channel == TUMBLE_CHANNEL_METALLIC)
        return (property){MAP_METALLIC, 0, pbr->metallic, BLUE};
    if (channel == TUMBLE_CHANNEL_OCCLUSION)
        return (property){MAP_OCCLUSION, 1 - pbr->occlusion_strength, 1, RED};
    if (channel == TUMBLE_CHANNEL_EMISSION)
        return (property){.map = MAP_EMISSION};
    return material->pbr_maps >> MAP_GLOSSINESS & 1
               ? (property){MAP_GLOSSINESS, 1, pbr->roughness, ALPHA}
               : (property){MAP_ROUGHNESS, 0, pbr->roughness, GREEN};
}

static ints show_property(const frame *frame, const stamp *stamp, int32_t key, mask lanes)
{
    const draw_material *material = material_of_key(frame, key);
    const property property = property_of(material, frame->look.channel);
    const bool is_mapped = key & KEY_IS_TEXTURED && material->pbr_maps >> property.map & 1;
    ints texel = splat_int(-1);
    if (is_mapped) {
        const sampler *sampler = &material->pbr_samplers[material->pbr_slots[property.map]];
        lookup_queue queue;
        queue.count = 0;
        request_lookup(&queue, sampler, stamp_uv(stamp, sampler), lanes, 0, &texel);
        make_lookups(&queue);
    }
    const pbr *pbr = &material->source->pbr;
    if (property.map != MAP_EMISSION)
        return pack_color(
            gray(unpack_channel(texel, property.shift) * (property.to - property.from) +
                 property.from),
            splat(1));
    const vec3 light = multiply(splat_vec3(pbr->emission), decode_srgb(unpack_color(texel)));
    return pack_color(is_mapped || !pbr->is_emission_mapped ? encode_srgb(light) : gray(splat(0)),
                      splat(1));
}

static ints show_material(const frame *frame, const stamp *stamp)
{
    ints color = splat_int(0);
    for (uint32_t remaining = ALL_LANES; remaining;) {
        mask lanes;
        const int32_t key = next_value(&stamp->keys, &remaining, &lanes);
        color = choose(lanes, show_property(frame, stamp, key, lanes), color);
    }
    return color;
}

// Alternates between -1 and 1 along a row of squares, and fades to 0 where the squares are too
// small to tell apart.
INLINE floats square_wave(floats at, floats per_x, floats per_y)
{
    const floats squares = at * (float)CHECKER_SQUARES;
    const floats width = (absolute(per_x) + absolute(per_y)) * (float)CHECKER_SQUARES + 1e-6f;
    const floats within = squares * 0.5f + 0.25f - round_down(squares * 0.5f + 0.25f);
    const floats to_edge = 0.5f - 2 * absolute(within - 0.5f);
    return clamp(2 * to_edge / width, -1, 1) * clamp(2 - 2 * width, 0, 1);
}

// Red rises with u and green with v, so that seams and mirrored islands show.
static ints show_checker(const stamp *stamp)
{
    const uv_gradients *at = &stamp->uv;
    const floats light = 0.8f + 0.2f * square_wave(at->u, at->du_dx, at->du_dy) *
                                    square_wave(at->v, at->dv_dx, at->dv_dy);
    const vec3 tint = {0.35f + 0.65f * (at->u - round_down(at->u)),
                       0.35f + 0.65f * (at->v - round_down(at->v)), splat(0.65f)};
    return choose(has_bits(stamp->keys, KEY_IS_TEXTURED), pack_color(scale(tint, light), splat(1)),
                  splat_int((int32_t)CHANNEL_ABSENT_COLOR));
}

static ints show_value(const frame *frame, const stamp *stamp)
{
    const ints shades = round_to_ints(clamp(stamp->channel, 0, 1) * (CHANNEL_SHADES - 1));
    return choose(less(stamp->channel, splat(CHANNEL_ABSENT / 2)),
                  splat_int((int32_t)CHANNEL_ABSENT_COLOR), gather(frame->channel.shades, shades));
}

void paint_channel(batch *batch)
{
    const frame *frame = batch->frame;
    for (stamp *stamp = batch->stamps; stamp < batch->stamps + batch->count; stamp++) {
        if (channel_is_of_materials(frame->look.channel))
            stamp->color = show_material(frame, stamp);
        else if (frame->look.channel == TUMBLE_CHANNEL_UV)
            stamp->color = show_checker(stamp);
        else
            stamp->color = show_value(frame, stamp);
        if (look_is_physical(&frame->look)) {
            const vec3 color = decode_srgb(unpack_color(stamp->color));
            stamp->linear_color = (columns){color.x, color.y, color.z, splat(1)};
        }
    }
}
