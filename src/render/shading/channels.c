// Shows one quantity of a surface in place of its base colour. A channel of the corners goes
// through three steps here: its planes are set up, they give a value at each pixel, and the value
// picks a shade. The other channels come straight from a stamp's materials or texture coordinates.
#include "render/channels.h"
#include "model/attribute.h"
#include "render/shading/stamp.h"
#include "render/shading/texture.h"

// A channel's values run from 0 to 1, so this is the step from one shade to the next.
#define PER_SHADE (1.0f / (CHANNEL_SHADES - 1))

INLINE ints shade_of(const frame *frame, floats value)
{
    return gather(frame->channel.shades, round_to_ints(clamp(value, 0, 1) * (CHANNEL_SHADES - 1)));
}

// The height is measured from the pivot, so that survey coordinates keep their precision.
static void find_heights(floats values[3], const frame *frame, const draw *draw,
                         const placement *placement, const triangles *triangles)
{
    const affine map = placement_from_floats(placement);
    const float *pivot = draw->instance->pivot;
    float slope[3];
    vector_store_floats(slope, affine_transposed(&map, frame->channel.up));
    const double at_pivot =
        frame->channel.offset +
        vector_dot(frame->channel.up, affine_point(&map, vector_from_floats(pivot)));
    for (int32_t i = 0; i < 3; i++) {
        const vec3 at = position_at(draw, &triangles->vertex_offsets[i]);
        values[i] = exact_dot(splat_vec3(slope), subtract(at, splat_vec3(pivot))) + (float)at_pivot;
    }
}

// For the channels that have one value all over an element.
static floats find_element_value(const frame *frame, const draw *draw, const placement *placement,
                                 const triangles *triangles)
{
    const tumble_channel channel = frame->look.channel;
    if (channel == TUMBLE_CHANNEL_PARTS) {
        ints parts;
        for (int32_t lane = 0; lane < LANES; lane++)
            parts[lane] = (int32_t)(placement_part(placement, draw->cluster,
                                                   (uint32_t)triangles->numbers[lane]) %
                                    CHANNEL_SHADES);
        return to_floats(parts) * PER_SHADE;
    }
    if (channel == TUMBLE_CHANNEL_FACING && cluster_element_kind(draw->cluster) == TRIANGLES) {
        const ints is_back =
            (ints)-triangles->barycentrics.determinant ^ -draw->instance->is_mirrored;
        return choose(less(is_back, splat_int(0)), splat(PER_SHADE), splat(0));
    }
    return splat(CHANNEL_ABSENT);
}

// Returns an attribute of vertices as a share of the channel's shades, or a deviation as it is.
static void find_vertex_values(floats values[3], const frame *frame, const draw *draw,
                               const placement *placement, const triangles *triangles)
{
    const attribute_name name = channel_attribute(frame->look.channel);
    const float *all = placement_attribute(placement, name, frame->look.attribute);
    for (int32_t i = 0; i < 3; i++) {
        const floats value = all ? (floats)gather(all + draw->cluster->first_vertex,
                                                  corner_of(triangles->elements, i))
                                 : splat(-1);
        values[i] = name == ATTRIBUTE_DEVIATION
                        ? value
                        : choose(less(value, splat(0)), splat(CHANNEL_ABSENT),
                                 name == ATTRIBUTE_CLASS ? value * PER_SHADE : value);
    }
}

// The barycentric coordinate of one corner in the stored order, which clipping may have rotated.
static plane stored_weight(const draw *draw, const triangles *triangles, int32_t corner)
{
    const ints stored = corner_of(gather(draw->elements, triangles->numbers), corner);
    floats at[3];
    for (int32_t i = 0; i < 3; i++)
        at[i] = choose(equal(corner_of(triangles->elements, i), stored), splat(1), splat(0));
    return plane_through(&triangles->barycentrics, at[0], at[1], at[2]);
}

// A defect may cover only part of a face, so a pixel needs its barycentric coordinates too.
static void set_up_defects(planes *to, const frame *frame, const draw *draw,
                           const placement *placement, const triangles *triangles)
{
    const float *all = placement_attribute(placement, ATTRIBUTE_DEFECT, frame->look.attribute);
    const floats value =
        all ? (floats)gather(all + draw->cluster->first_element, triangles->numbers) : splat(0);
    store_planes(to, stored_weight(draw, triangles, 1), level_plane(value),
                 stored_weight(draw, triangles, 2), triangles->barycentrics.one);
}

// A large face has its number and barycentric coordinates, as a defect does. Any other element has
// the number 0, and its blended deviation in place of the first coordinate.
static void set_up_deviation(planes *to, const frame *frame, const draw *draw,
                             const placement *placement, const triangles *triangles)
{
    const float *all = placement_attribute(placement, ATTRIBUTE_DEVIATION, frame->look.attribute);
    floats number = splat(0), values[3];
    if (all && cluster_element_kind(draw->cluster) == TRIANGLES)
        number =
            (floats)gather(all + placement->geometry->vertex_count + draw->cluster->first_element,
                           triangles->numbers);
    find_vertex_values(values, frame, draw, placement, triangles);
    const plane blend = plane_through(&triangles->barycentrics, values[0], values[1], values[2]);
    const plane weight = stored_weight(draw, triangles, 1);
    const mask is_large = less(splat(0), number);
    store_planes(to,
                 (plane){choose(is_large, weight.at_origin, blend.at_origin),
                         choose(is_large, weight.per_x, blend.per_x),
                         choose(is_large, weight.per_y, blend.per_y)},
                 level_plane(number), stored_weight(draw, triangles, 2),
                 triangles->barycentrics.one);
}

void set_up_channel(planes *to, const frame *frame, const draw *draw, const triangles *triangles)
{
    placement drawn = *draw->instance->placement;
    drawn.geometry = draw->instance->geometry;
    const placement *placement = &drawn;
    if (channel_is_measured(frame->look.channel)) {
        (frame->look.channel == TUMBLE_CHANNEL_DEFECTS ? set_up_defects : set_up_deviation)(
            to, frame, draw, placement, triangles);
        return;
    }
    floats values[3];
    if (channel_is_of_attribute(frame->look.channel))
        find_vertex_values(values, frame, draw, placement, triangles);
    else if (frame->look.channel == TUMBLE_CHANNEL_HEIGHT)
        find_heights(values, frame, draw, placement, triangles);
    else
        values[0] = values[1] = values[2] = find_element_value(frame, draw, placement, triangles);
    const barycentrics *at = &triangles->barycentrics;
    store_planes(to, plane_from_first(at, values[1] - values[0], values[2] - values[0]),
                 level_plane(values[0]), at->one, at->one);
}

// Returns each lane's deviation as a share of the channel's shades.
static floats find_deviations(const tumble_attribute *map, columns varying, uint32_t *guess)
{
    float u[LANES], v[LANES], values[LANES];
    const mask is_large = less(splat(0), varying.y);
    store_floats(u, varying.x / varying.w);
    store_floats(v, varying.z / varying.w);
    store_floats(values, choose(is_large, varying.y, load_floats(u)));
    if (any(is_large))
        deviation_field_measure(&map->field, mask_bits(is_large), values, u, v, guess);
    const floats value = load_floats(values);
    return (flip_sign(square_root(absolute(value)), (ints)value) + 1) * (MIDDLE_SHADE * PER_SHADE);
}

// Returns each lane's defect as a share of the channel's shades.
static floats find_defects(const tumble_attribute *defects, columns value, uint32_t *last_piece)
{
    const floats u = value.x / value.w, v = value.z / value.w;
    floats found = value.y;
    for (uint32_t lanes = mask_bits(less(splat(FACE_DEFECT_COUNT - 1), found)); lanes;) {
        const uint32_t lane = next_lane(&lanes);
        found[lane] =
            (float)attribute_defect_at(defects, found[lane], u[lane], v[lane], last_piece);
    }
    return found * PER_SHADE;
}

floats channel_value(const tumble_look *look, columns varying, uint32_t *guess)
{
    if (look->channel == TUMBLE_CHANNEL_DEFECTS)
        return find_defects(look->attribute, varying, guess);
    if (look->channel == TUMBLE_CHANNEL_DEVIATION)
        return find_deviations(look->attribute, varying, guess);
    return varying.y + varying.x / varying.w;
}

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
    return choose(less(stamp->channel, splat(CHANNEL_ABSENT / 2)),
                  splat_int((int32_t)CHANNEL_ABSENT_COLOR), shade_of(frame, stamp->channel));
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
