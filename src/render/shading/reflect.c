// What a surface does with the light that reaches it: glTF's metallic-roughness model, and the
// layers that its extensions add.
#include "render/shading/studio.h"

// A clear coat is a varnish with an index of refraction of 1.5.
#define COAT_REFLECTANCE 0.04f

// One term of the share of an even light that a surface reflects. See microfacets.h.
INLINE floats albedo(const lighting *lighting, albedo_term term, floats facing, floats roughness,
                     bool is_even)
{
    const albedo_row *rows = lighting->environment->albedo;
    const ints row = round_to_ints(roughness * (ALBEDO_ROWS - 1));
    const float *own = rows[row[0]].terms[term];
    const columns fit = is_even
                            ? (columns){splat(own[0]), splat(own[1]), splat(own[2]), splat(own[3])}
                            : load_rows(rows->terms[term], row * ALBEDO_TERM_COUNT);
    const floats t = 1 - absolute(facing);
    return mul_add(mul_add(mul_add(fit.w, t, fit.z), t * t, fit.y), t * t, fit.x);
}

INLINE floats own_albedo(const lighting *lighting, const swatch *swatch, albedo_term term)
{
    return albedo(lighting, term, swatch->facing, swatch->roughness, has_even_roughness(swatch));
}

// The common case. The surface reflects a little, and scatters its colour's share of the rest.
INLINE void reflect_plainly(const lighting *lighting, swatch *swatch)
{
    const pbr *pbr = pbr_of(swatch);
    const floats reflected =
        mul_add(own_albedo(lighting, swatch, ALBEDO_SCALE), splat(pbr->reflectance[0]),
                own_albedo(lighting, swatch, ALBEDO_BIAS)) *
        pbr->specular;
    swatch->light = mix(multiply(base_color_of(swatch), swatch->diffuse_light),
                        swatch->specular_light, reflected);
}

// e^-x for x from 0, as (1 + x/64)^-64.
INLINE floats attenuate(floats depth)
{
    floats share = 1 / mul_add(depth, splat(1.0f / 64), splat(1));
    for (int i = 0; i < 6; i++)
        share *= share;
    return share;
}

// Of the light that enters the surface, some goes on through it and is not scattered back. Gives
// what is left of `scattered`.
INLINE vec3 let_through(swatch *swatch, vec3 scattered, floats entering)
{
    const material *material = swatch->material->source;
    const pbr *pbr = &material->pbr;
    if (!material->is_opacity_coverage) {
        const floats opacity = opacity_of(swatch);
        swatch->passing = gray(entering * (1 - opacity));
        return scale(scattered, opacity);
    }
    const floats transmission = mapped(swatch, pbr->transmission, MAP_TRANSMISSION, RED);
    swatch->passing = scale(scattered, transmission);
    if (pbr_has_volume(pbr)) {
        const vec3 depth =
            scale(splat_vec3(pbr->absorption),
                  mapped(swatch, 1, MAP_THICKNESS, GREEN) * swatch->stamp->instance_scale);
        swatch->passing = multiply(
            swatch->passing, (vec3){attenuate(depth.x), attenuate(depth.y), attenuate(depth.z)});
    }
    return scale(scattered, 1 - transmission);
}

// What leaves after any number of bounces among the microfacets, for each unit that leaves after
// one. It is a geometric series, from Fdez-Agüera, "A Multiple-Scattering Microfacet Model for
// Real-Time Image-based Lighting" (2019).
INLINE floats all_bounces(floats head_on, floats trapped)
{
    return 1 / (1 - mul_add(head_on, splat(20.0f / 21), splat(1.0f / 21)) * trapped);
}

// Metal reflects its base colour, and scatters nothing.
INLINE void reflect_fully(const lighting *lighting, swatch *swatch, bool is_translucent)
{
    const pbr *pbr = pbr_of(swatch);
    const floats albedo_scale = own_albedo(lighting, swatch, ALBEDO_SCALE),
                 albedo_bias = own_albedo(lighting, swatch, ALBEDO_BIAS);
    const floats trapped = 1 - albedo_scale - albedo_bias;

    const floats specular = mapped(swatch, pbr->specular, MAP_SPECULAR, ALPHA);
    const vec3 tint = mapped_color(swatch, pbr->reflectance, MAP_REFLECTANCE);
    vec3 head_on = scale(
        (vec3){minimum(tint.x, splat(1)), minimum(tint.y, splat(1)), minimum(tint.z, splat(1))},
        specular);
    floats grazing = specular;
    floats entering = 1 - mul_add(brightest(head_on), albedo_scale, grazing * albedo_bias) *
                              all_bounces(brightest(head_on), trapped);
    if (pbr->metallic > 0) {
        const floats metallic = mapped(swatch, pbr->metallic, MAP_METALLIC, BLUE);
        head_on = mix(head_on, base_color_of(swatch), metallic);
        grazing = mul_add(1 - specular, metallic, specular);
        entering *= 1 - metallic;
    }
    const vec3 once = scale_add(head_on, albedo_scale, gray(grazing * albedo_bias));
    const vec3 reflected =
        multiply(once, (vec3){all_bounces(head_on.x, trapped), all_bounces(head_on.y, trapped),
                              all_bounces(head_on.z, trapped)});
    vec3 scattered = scale(base_color_of(swatch), entering);
    if (is_translucent)
        scattered = let_through(swatch, scattered, entering);
    swatch->light =
        multiply_add(scattered, swatch->diffuse_light, multiply(reflected, swatch->specular_light));
}

// Fibres reflect some of the light, and the surface under them gets the rest.
static void add_sheen(const lighting *lighting, swatch *swatch)
{
    const pbr *pbr = pbr_of(swatch);
    const floats roughness = mapped(swatch, pbr->sheen_roughness, MAP_SHEEN_ROUGHNESS, ALPHA);
    const floats share = albedo(lighting, ALBEDO_SHEEN, swatch->facing, roughness,
                                !has_map(swatch, MAP_SHEEN_ROUGHNESS));
    const vec3 sheen = scale(mapped_color(swatch, pbr->sheen, MAP_SHEEN), clamp(share, 0, 1));
    swatch->light =
        multiply_add(sheen, swatch->diffuse_light, scale(swatch->light, 1 - brightest(sheen)));
    swatch->passing = scale(swatch->passing, 1 - brightest(sheen));
}

// A varnish over everything, even emission. It has its own roughness and its own normal map.
static void add_clearcoat(const lighting *lighting, swatch *swatch, floats openness)
{
    const pbr *pbr = pbr_of(swatch);
    const vec3 normal = has_map(swatch, MAP_CLEARCOAT_NORMAL)
                            ? bend_normal(swatch, texel_of(swatch, MAP_CLEARCOAT_NORMAL)->packed,
                                          swatch->material->clearcoat_turn)
                            : swatch->smooth_normal;
    const floats facing = dot(normal, swatch->to_eye);
    const floats roughness =
        mapped(swatch, pbr->clearcoat_roughness, MAP_CLEARCOAT_ROUGHNESS, GREEN);
    const bool is_even = !has_map(swatch, MAP_CLEARCOAT_ROUGHNESS);
    reflection reflection;
    locate_reflection(&reflection, lighting,
                      reflected_direction(normal, swatch->to_eye, facing, roughness), roughness,
                      is_even);
    const floats share =
        mapped(swatch, pbr->clearcoat, MAP_CLEARCOAT, RED) *
        mul_add(albedo(lighting, ALBEDO_SCALE, facing, roughness, is_even), splat(COAT_REFLECTANCE),
                albedo(lighting, ALBEDO_BIAS, facing, roughness, is_even));
    if (lighting->shadow_map)
        openness *=
            reflection_in_shadow(lighting, swatch, normal, roughness, swatch->shadow * 0.5f);
    swatch->light = mix(swatch->light, scale(radiance(lighting, &reflection), openness), share);
    swatch->passing = scale(swatch->passing, 1 - share);
}

static void add_layers(const lighting *lighting, swatch *swatch, bool is_translucent)
{
    const pbr *pbr = pbr_of(swatch);
    if (!is_translucent)
        swatch->passing = gray(splat(0));
    if (pbr_has_sheen(pbr))
        add_sheen(lighting, swatch);
    const floats openness = mul_add(mapped(swatch, 1, MAP_OCCLUSION, RED) - 1,
                                    splat(pbr->occlusion_strength), splat(1));
    swatch->light = scale_add(swatch->light, openness, emission_of(swatch));
    if (pbr->clearcoat > 0)
        add_clearcoat(lighting, swatch, openness);
}

void reflect_light(const lighting *lighting, swatch *swatches, uint32_t count, bool is_translucent)
{
    for (swatch *swatch = swatches; swatch < swatches + count; swatch++) {
        if (pbr_of(swatch)->is_unlit) {
            swatch->light = base_color_of(swatch);
            swatch->passing = gray(splat(0));
            continue;
        }
        if (swatch->material->is_plain && !is_translucent)
            reflect_plainly(lighting, swatch);
        else
            reflect_fully(lighting, swatch, is_translucent);
        if (swatch->material->has_layers)
            add_layers(lighting, swatch, is_translucent);
    }
}
