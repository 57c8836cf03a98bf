// The studio's shading. Stamps are split into swatches, which go through short loops: look up their
// maps, orient them, gather the light that reaches them, reflect it, and develop it into sRGB.
#include "render/shading/studio.h"

#include "render/shading/texture.h"

// Only a colour shows the step from one mip level to the next.
INLINE void request_maps(lookup_queue *queue, swatch *swatch)
{
    const draw_material *material = swatch->material;
    const stamp *stamp = swatch->stamp;
    if (material->color_map.mipmap)
        request_lookup(queue, &material->color_map, &stamp->uv, swatch->lanes,
                       material->is_tinted ? LOOKUP_LINEAR | LOOKUP_PRODUCT : LOOKUP_LINEAR,
                       &swatch->base);
    swatch->has_bump = material->normal_map.mipmap;
    if (swatch->has_bump)
        request_lookup(queue, &material->normal_map, stamp_uv(stamp, &material->normal_map),
                       swatch->lanes, LOOKUP_ONE_LEVEL, &swatch->bump);
    swatch->maps = material->pbr_maps;
    for (uint32_t slot = 0; slot < material->pbr_sampler_count; slot++) {
        const sampler *sampler = &material->pbr_samplers[slot];
        request_lookup(queue, sampler, stamp_uv(stamp, sampler), swatch->lanes,
                       sampler->is_linear ? LOOKUP_LINEAR : LOOKUP_ONE_LEVEL,
                       &swatch->texels[slot]);
    }
}

// Takes the next material's lanes out of `remaining`.
INLINE void start_swatch(swatch *swatch, lookup_queue *queue, batch *batch, uint32_t number,
                         uint32_t *remaining)
{
    stamp *stamp = swatch->stamp = &batch->stamps[number];
    const int32_t key = next_value(&stamp->keys, remaining, &swatch->lanes);
    swatch->material = material_of_key(batch->frame, key);
    swatch->index = batch->indices[number];
    swatch->maps = 0;
    swatch->has_bump = false;
    const float *color = swatch->material->linear_color;
    const bool is_painted = batch->frame->has_vertex_colors;
    swatch->base.x = is_painted ? stamp->linear_color.x : splat(color[0]);
    swatch->base.y = is_painted ? stamp->linear_color.y : splat(color[1]);
    swatch->base.z = is_painted ? stamp->linear_color.z : splat(color[2]);
    swatch->base.w = is_painted ? stamp->linear_color.w : splat(1);
    if (key & KEY_IS_TEXTURED)
        request_maps(queue, swatch);
}

OUTLINE void orient(const frame *frame, const tile *tile, swatch *swatches, uint32_t count)
{
    const view view = frame->view;
    const float spread = view.is_orthographic ? 0 : -1;
    for (swatch *swatch = swatches; swatch < swatches + count; swatch++) {
        const pixels at = place_in_view(&view, tile, swatch);
        const floats x = at.x * spread, y = at.y * spread;
        const floats z = rough_inverse_sqrt(mul_add(x, x, mul_add(y, y, splat(1))));
        swatch->to_eye = (vec3){x * z, y * z, z};
        vec3 normal = normalize(swatch->stamp->normal);
        store_vec3(&swatch->smooth_normal, normal);
        if (swatch->has_bump)
            normal = bend_normal(swatch, swatch->bump, swatch->material->normal_turn);
        store_vec3(&swatch->normal, normal);
        swatch->facing = dot(normal, swatch->to_eye);
        const float roughness = pbr_of(swatch)->roughness;
        swatch->roughness = has_map(swatch, MAP_GLOSSINESS)
                                ? 1 - mapped(swatch, 1 - roughness, MAP_GLOSSINESS, ALPHA)
                                : mapped(swatch, roughness, MAP_ROUGHNESS, GREEN);
    }
}

OUTLINE void gather_light(const lighting *lighting, swatch *swatches, uint32_t count)
{
    for (swatch *swatch = swatches; swatch < swatches + count; swatch++) {
        locate_reflection(
            &swatch->reflection, lighting,
            reflected_direction(swatch->normal, swatch->to_eye, swatch->facing, swatch->roughness),
            swatch->roughness, has_even_roughness(swatch));
    }
    for (swatch *swatch = swatches; swatch < swatches + count; swatch++) {
        swatch->diffuse_light = irradiance(lighting, swatch->normal);
        swatch->specular_light = radiance(lighting, &swatch->reflection);
    }
}

// Soft shadows, after Fernando, "Percentage-Closer Soft Shadows" (2005). A first look around finds
// how far above the surface its blockers are, which says how wide their penumbra is. A second
// counts the blockers within that width. Each step of a still has taps of its own.
//
// Positions are worked out without fused operations, so every instruction set reads the same
// texels.

// A swatch as the light sees it, in the shadow map's texels.
typedef struct receiver {
    floats x, y, distance;
    floats per_x, per_y; // How the distance changes along the surface.
    floats allowance;    // For the surface's rise within one texel.
} receiver;

INLINE receiver find_receiver(const frame *frame, const tile *tile, const swatch *swatch)
{
    const view *view = &frame->view;
    const shadow_map *map = frame->lighting.shadow_map;
    const floats depth = load_floats(tile->depths + swatch->index);
    const floats away = view->is_orthographic ? depth * view->distance_scale + view->distance_offset
                                              : view->distance_scale / depth;
    const pixels at = place_in_view(view, tile, swatch);
    const floats spread = view->is_orthographic ? splat(1) : away;
    const floats x = at.x * spread, y = at.y * spread;

    const vec3 normal = swatch->smooth_normal;
    const floats per_facing = (1 / map->texels_per_unit) /
                              maximum(dot(normal, splat_vec3(frame->lighting.to_key)), splat(0.2f));
    const floats per_x = dot(normal, splat_vec3(map->rows[0])) * per_facing,
                 per_y = dot(normal, splat_vec3(map->rows[1])) * per_facing;
    return (receiver){apply_row(map->rows[0], x, y, -away),
                      apply_row(map->rows[1], x, y, -away),
                      apply_row(map->rows[2], x, y, -away),
                      per_x,
                      per_y,
                      mul_add(absolute(per_x) + absolute(per_y), splat(0.8f), splat(1))};
}

// How far what the light meets is above the receiver's plane, past what a curved surface explains.
INLINE floats blocker_height(const shadow_map *map, const receiver *receiver, const shadow_tap *tap,
                             floats radius)
{
    const floats x = radius * tap->x, y = radius * tap->y;
    const float last = (float)map->size - 0.5f;
    const ints texel = to_ints(clamp(receiver->y + y, 0, last)) * map->size +
                       to_ints(clamp(receiver->x + x, 0, last));
    const floats met = (floats)gather(map->distances, texel);
    const floats height = receiver->distance - met * map->texels_per_unit + receiver->per_x * x +
                          receiver->per_y * y -
                          mul_add(radius, splat(0.4f * tap->radius), receiver->allowance);
    return choose(less(splat(0), met), maximum(height, splat(0)), splat(0));
}

INLINE floats find_shadow(const shadow_map *map, const receiver *receiver)
{
    floats sum = splat(0), count = splat(0);
    for (int i = 0; i < SHADOW_SEARCH_TAPS; i++) {
        // A blocker that is low and far to the side hides no part of the light.
        const shadow_tap *tap = &map->search_taps[i];
        const floats height = blocker_height(map, receiver, tap, splat(map->widest));
        const floats weight = clamp(
            mul_add(height, splat(map->spread), splat(-0.5f * map->widest * tap->radius)), 0, 1);
        sum += weight * height;
        count += weight;
    }
    const floats radius = clamp(sum / maximum(count, splat(0.1f)) * map->spread, 1.5f, map->widest);
    floats hidden = splat(0);
    for (int i = 0; i < SHADOW_FILTER_TAPS; i++)
        hidden +=
            minimum(blocker_height(map, receiver, &map->filter_taps[i], radius) * 0.5f, splat(1));
    return hidden * (1.0f / SHADOW_FILTER_TAPS);
}

// The environment's maps include the key light, so a shadow takes its share back out.
INLINE void take_out_key_light(const lighting *lighting, swatch *swatch)
{
    const floats key = brightest(splat_vec3(lighting->environment->key.color)) *
                       maximum(dot(swatch->normal, splat_vec3(lighting->to_key)), splat(0));
    const floats hidden =
        swatch->shadow * key / maximum(brightest(swatch->diffuse_light), splat(1e-9f));
    const floats loss = minimum(hidden, splat(1)) * SHADOW_DEPTH;
    swatch->diffuse_light = scale(swatch->diffuse_light, 1 - loss);
    swatch->specular_light =
        scale(swatch->specular_light,
              reflection_in_shadow(lighting, swatch, swatch->normal, swatch->roughness, loss));
}

// Sets each swatch's `shadow` from the frame's shadow map, and dims the light that reaches it.
static void cast_shadows(const frame *frame, const tile *tile, swatch *swatches, uint32_t count)
{
    for (swatch *swatch = swatches; swatch < swatches + count; swatch++) {
        const receiver receiver = find_receiver(frame, tile, swatch);
        swatch->shadow = find_shadow(frame->lighting.shadow_map, &receiver);
    }
    for (swatch *swatch = swatches; swatch < swatches + count; swatch++)
        take_out_key_light(&frame->lighting, swatch);
}

// The Khronos PBR Neutral curve. It takes off the grey that any surface reflects, so that a base
// colour comes out as it went in, and eases highlights toward white. A surface that lets the
// picture behind it show takes off only `share` of that grey, since the rest is already gone.
INLINE vec3 tone_map(vec3 light, floats share)
{
    const float reflected = 0.04f, knee = 0.8f - reflected, room = 1 - knee, whitening = 0.15f;
    const floats grey = minimum(least(light), splat(2 * reflected));
    light =
        subtract(light, gray(share * grey * mul_add(grey, splat(-0.25f / reflected), splat(1))));
    const floats peak = maximum(brightest(light), splat(knee));
    if (!any(less(splat(knee), peak)))
        return light;
    const floats eased = 1 - room * room / (peak + (room - knee));
    const floats kept = 1 / mul_add(peak - eased, splat(whitening), splat(1));
    return scale_add(light, eased * kept / peak, gray(eased * (1 - kept)));
}

OUTLINE void develop(float gain, swatch *swatches, uint32_t count)
{
    for (swatch *swatch = swatches; swatch < swatches + count; swatch++)
        swatch->light = tone_map(scale(swatch->light, splat(gain)), splat(1));
    for (swatch *swatch = swatches; swatch < swatches + count; swatch++)
        swatch->stamp->lit = choose(swatch->lanes, pack_light(swatch->light), swatch->stamp->lit);
}

// A translucent swatch's colour is what it adds to the picture, so that is not divided by alpha.
static void develop_translucent(float gain, swatch *swatch)
{
    vec3 passing = swatch->passing;
    vec3 added = tone_map(scale(swatch->light, splat(gain)), 1 - brightest(passing));
    if (swatch->material->source->is_opacity_coverage) {
        added = scale(added, opacity_of(swatch));
        passing = mix(gray(splat(1)), passing, opacity_of(swatch));
    }
    stamp *stamp = swatch->stamp;
    stamp->lit = choose(swatch->lanes, pack_color(encode_srgb(added), splat(1)), stamp->lit);
    stamp->passing =
        choose(swatch->lanes, pack_color(encode_srgb(passing), splat(1)), stamp->passing);
}

// A line or a point with no normal shows this colour, and edges take their ink from it.
static void keep_unlit_color(const swatch *swatch)
{
    const vec3 color = scale_add(emission_of(swatch), splat(1), base_color_of(swatch));
    swatch->stamp->color =
        choose(swatch->lanes, pack_color(encode_srgb(color), splat(1)), swatch->stamp->color);
}

static void light_swatches(const batch *batch, swatch *swatches, uint32_t count)
{
    const frame *frame = batch->frame;
    const lighting *lighting = &frame->lighting;
    const bool is_translucent = batch->tile->is_peeling;
    orient(frame, batch->tile, swatches, count);
    gather_light(lighting, swatches, count);
    if (lighting->shadow_map)
        cast_shadows(frame, batch->tile, swatches, count);
    reflect_light(lighting, swatches, count, is_translucent);
    if (!is_translucent)
        develop(lighting->gain, swatches, count);
    for (uint32_t i = 0; is_translucent && i < count; i++)
        develop_translucent(lighting->gain, &swatches[i]);
    for (uint32_t i = 0; !is_only_solid(frame) && i < count; i++)
        keep_unlit_color(&swatches[i]);
}

void light_in_studio(batch *batch)
{
    enum { MAX_SWATCHES = 128 / LANES };
    swatch swatches[MAX_SWATCHES];
    lookup_queue queue;
    uint32_t count = queue.count = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        for (uint32_t remaining = ALL_LANES; remaining;) {
            start_swatch(&swatches[count++], &queue, batch, i, &remaining);
            if (count == MAX_SWATCHES || (i + 1 == batch->count && !remaining)) {
                make_lookups(&queue);
                light_swatches(batch, swatches, count);
                count = 0;
            }
        }
    }
}
