// The studio's shading. Stamps are split into swatches, which go through short loops: look up their
// maps, orient them, gather the light that reaches them, reflect it, and develop it into sRGB.
#include "render/shading/lookups.h"
#include "render/shading/swatch.h"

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
