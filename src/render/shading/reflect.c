// What a surface does with the light that reaches it: glTF's metallic-roughness model, and the
// layers that its extensions add.
#include "render/shading/studio.h"

#include <math.h>

// In a full shadow, a rough clear coat loses this share of its reflection.
#define COAT_SHADOW_LOSS 0.5f

// Over the hemisphere, Schlick's Fresnel term averages F0 + (1 - F0) times this.
#define MEAN_FRESNEL (1.0f / 21)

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

INLINE floats own_albedo(const lighting *lighting, const material_run *run, albedo_term term)
{
    return albedo(lighting, term, run->facing, run->roughness, has_even_roughness(run));
}

// A leaf or a lampshade scatters some light from its far side, in place of some from its near side.
// `entering` is the share of the light that is not reflected.
INLINE void add_diffuse_transmission(const lighting *lighting, material_run *run, floats entering,
                                     vec3 scattered)
{
    const pbr *pbr = pbr_of(run);
    const vec3 far_light = irradiance(lighting, scale(run->normal, splat(-1)));
    const vec3 change =
        subtract(scale(multiply(far_side_color(run), far_light), entering * scattered_share(run)),
                 multiply(scattered, run->diffuse_light));
    run->light.total =
        scale_add(change, mapped(run, pbr->diffuse_transmission, MAP_DIFFUSE_TRANSMISSION, ALPHA),
                  run->light.total);
}

// Of the light that enters the surface, some passes through and is not scattered back. Sets the
// run's `passing`, and returns what is left of `scattered`.
INLINE vec3 let_through(material_run *run, vec3 scattered, floats entering)
{
    const material *material = run->material->source;
    const pbr *pbr = &material->pbr;
    if (!material->is_opacity_coverage) {
        const floats opacity = opacity_of(run);
        run->passing = gray(entering * (1 - opacity));
        return scale(scattered, opacity);
    }
    const floats transmission = mapped(run, pbr->transmission, MAP_TRANSMISSION, RED);
    run->passing = absorb(run, scale(scattered, transmission));
    return scale(scattered, 1 - transmission);
}

// The common case: the surface reflects a little light, and scatters its base colour's share of the
// rest.
INLINE void reflect_dielectric(const lighting *lighting, material_run *run, bool is_translucent)
{
    const pbr *pbr = pbr_of(run);
    const floats reflected =
        mul_add(own_albedo(lighting, run, ALBEDO_SCALE), splat(pbr->reflectance[0]),
                own_albedo(lighting, run, ALBEDO_BIAS)) *
        pbr->specular;
    if (is_translucent)
        run->light.total =
            multiply_add(let_through(run, scale(base_color_of(run), 1 - reflected), 1 - reflected),
                         run->diffuse_light, scale(run->specular_light, reflected));
    else
        run->light.total =
            mix(multiply(base_color_of(run), run->diffuse_light), run->specular_light, reflected);
}

// The light that leaves after any number of bounces among the microfacets, for each unit that
// leaves after one bounce. This is a geometric series, from Fdez-Agüera, "A Multiple-Scattering
// Microfacet Model for Real-Time Image-based Lighting" (2019).
INLINE floats all_bounces(floats head_on, floats trapped)
{
    return 1 / (1 - mul_add(head_on, splat(1 - MEAN_FRESNEL), splat(MEAN_FRESNEL)) * trapped);
}

// The general case. A metal reflects its base colour, and scatters nothing.
INLINE void reflect_fully(const lighting *lighting, material_run *run, bool is_translucent)
{
    const pbr *pbr = pbr_of(run);
    const floats albedo_scale = own_albedo(lighting, run, ALBEDO_SCALE),
                 albedo_bias = own_albedo(lighting, run, ALBEDO_BIAS);
    const floats trapped = 1 - albedo_scale - albedo_bias;

    const floats specular = mapped(run, pbr->specular, MAP_SPECULAR, ALPHA);
    vec3 head_on = dielectric_reflectance(run, specular);
    floats grazing = specular;
    floats entering = 1 - mul_add(brightest(head_on), albedo_scale, grazing * albedo_bias) *
                              all_bounces(brightest(head_on), trapped);
    const floats metallic = mapped(run, pbr->metallic, MAP_METALLIC, BLUE);
    if (pbr->metallic > 0) {
        head_on = mix(head_on, base_color_of(run), metallic);
        grazing = mul_add(1 - specular, metallic, specular);
        entering *= 1 - metallic;
    }
    const vec3 once = scale_add(head_on, albedo_scale, gray(grazing * albedo_bias));
    vec3 reflected =
        multiply(once, (vec3){all_bounces(head_on.x, trapped), all_bounces(head_on.y, trapped),
                              all_bounces(head_on.z, trapped)});
    if (pbr->iridescence > 0) {
        vec3 film;
        reflect_from_film(&film, run, &head_on);
        const floats share = film_share(run);
        reflected = mix(reflected, film, share);
        entering += ((1 - brightest(film)) * (1 - metallic) - entering) * share;
    }
    vec3 scattered = scale(base_color_of(run), entering);
    if (is_translucent)
        scattered = let_through(run, scattered, entering);
    run->light.total =
        multiply_add(scattered, run->diffuse_light, multiply(reflected, run->specular_light));
    if (pbr->diffuse_transmission > 0)
        add_diffuse_transmission(lighting, run, entering, scattered);
}

// Fibres reflect some of the light, and the surface under them gets the rest.
static void add_sheen(const lighting *lighting, material_run *run)
{
    const pbr *pbr = pbr_of(run);
    const floats roughness = mapped(run, pbr->sheen_roughness, MAP_SHEEN_ROUGHNESS, ALPHA);
    const floats share =
        albedo(lighting, ALBEDO_SHEEN, run->facing, roughness, !has_map(run, MAP_SHEEN_ROUGHNESS));
    const vec3 sheen = scale(mapped_color(run, pbr->sheen, MAP_SHEEN), clamp(share, 0, 1));
    run->light.total =
        multiply_add(sheen, run->diffuse_light, scale(run->light.total, 1 - brightest(sheen)));
    run->passing = scale(run->passing, 1 - brightest(sheen));
}

// The clear coat is a varnish over everything, even emission, with its own roughness and normal
// map.
static void add_clearcoat(const lighting *lighting, material_run *run, floats openness)
{
    const pbr *pbr = pbr_of(run);
    const vec3 normal = coat_normal(run);
    const floats facing = dot(normal, run->to_eye);
    const floats roughness = mapped(run, pbr->clearcoat_roughness, MAP_CLEARCOAT_ROUGHNESS, GREEN);
    const bool is_even = !has_map(run, MAP_CLEARCOAT_ROUGHNESS);
    reflection reflection;
    locate_reflection(&reflection, lighting,
                      reflected_direction(normal, run->to_eye, facing, roughness), roughness,
                      is_even);
    const floats share =
        mapped(run, pbr->clearcoat, MAP_CLEARCOAT, RED) *
        mul_add(albedo(lighting, ALBEDO_SCALE, facing, roughness, is_even), splat(COAT_REFLECTANCE),
                albedo(lighting, ALBEDO_BIAS, facing, roughness, is_even));
    if (lighting->shadow_map)
        openness *=
            reflection_in_shadow(lighting, run, normal, roughness, run->shadow * COAT_SHADOW_LOSS);
    run->light.total =
        mix(run->light.total, scale(radiance(lighting, &reflection), openness), share);
    run->light.emitted = scale(run->light.emitted, 1 - share);
    run->passing = scale(run->passing, 1 - share);
}

static void add_extras(const lighting *lighting, material_run *run, bool is_translucent)
{
    const pbr *pbr = pbr_of(run);
    if (!is_translucent)
        run->passing = gray(splat(0));
    if (pbr_has_sheen(pbr))
        add_sheen(lighting, run);
    const floats openness =
        mul_add(mapped(run, 1, MAP_OCCLUSION, RED) - 1, splat(pbr->occlusion_strength), splat(1));
    store_vec3(&run->light.emitted, emission_of(run));
    run->light.total = scale_add(run->light.total, openness, run->light.emitted);
    if (pbr->clearcoat > 0)
        add_clearcoat(lighting, run, openness);
}

void reflect_light(const lighting *lighting, material_run *runs, uint32_t count,
                   bool is_translucent)
{
    for (material_run *run = runs; run < runs + count; run++) {
        store_vec3(&run->light.emitted, gray(splat(0)));
        run->light.tone = splat(1);
        if (run->material->is_dielectric)
            reflect_dielectric(lighting, run, is_translucent);
        else
            reflect_fully(lighting, run, is_translucent);
        if (run->material->has_extras)
            add_extras(lighting, run, is_translucent);
        if (lighting->gain != 1) {
            store_vec3(&run->light.total, scale(run->light.total, splat(lighting->gain)));
            store_vec3(&run->light.emitted, scale(run->light.emitted, splat(lighting->gain)));
        }
    }
}

// Iridescence: the colours of light that interferes with itself in a thin film. This is Belcour and
// Barla, "A Practical Extension to Microfacet Theory for the Modeling of Varying Iridescence"
// (2017), in the form that KHR_materials_iridescence gives it.

// A surface that reflects everything would have an infinite index of refraction.
#define MOST_REFLECTANCE 0.9999f

// Takes an angle in whole turns. It is good to 0.002.
INLINE floats cosine_of_turns(floats turns)
{
    const floats t = absolute(turns - round_down(turns) - 0.5f) * 4 - 1, square = t * t;
    return t * mul_add(mul_add(square, splat(0.0727f), splat(-0.6431f)), square, splat(1.5704f));
}

// The colour of the interference of two rays whose paths differ by `path` nanometres: the Fourier
// transform of the eye's three sensitivities, which are fitted by four Gaussians.
INLINE vec3 interference(floats path)
{
    // For X, Y, Z and X's second peak: the area, the turns for each nanometre, and the variance.
    static const float peaks[4][3] = {{0.8466f, 1.6810e-3f, 4.3278e-9f},
                                      {1.0002f, 1.7953e-3f, 9.3046e-9f},
                                      {1.0011f, 2.2084e-3f, 6.6121e-9f},
                                      {0.1539f, 2.2399e-3f, 4.5282e-9f}};
    static const float xyz_to_rgb[3][3] = {{3.2404542f, -1.5371385f, -0.4985314f},
                                           {-0.9692660f, 1.8760108f, 0.0415560f},
                                           {0.0556434f, -0.2040259f, 1.0572252f}};
    const floats exponent = path * path * (float)(-4 * M_PI * M_PI * M_LOG2E);
    floats terms[4];
    for (int i = 0; i < 4; i++)
        terms[i] =
            peaks[i][0] * cosine_of_turns(path * peaks[i][1]) * rough_exp2(exponent * peaks[i][2]);
    return rotate(xyz_to_rgb, (vec3){terms[0] + terms[3], terms[1], terms[2]});
}

// What the film's two faces do to the light, whatever its colour.
typedef struct film {
    float index;
    floats outer;   // The share that the outer face reflects.
    floats grazing; // Schlick's weight at the inner face.
} film;

// Sums the rays that leave after any number of bounces, with the first two orders of interference.
INLINE floats film_channel(film film, floats head_on, floats first, floats second)
{
    const floats root = square_root(clamp(head_on, 0, MOST_REFLECTANCE));
    const floats base_index = (1 + root) / (1 - root);
    const floats contrast = (base_index - film.index) / (base_index + film.index);
    const floats inner = mul_add(1 - contrast * contrast, film.grazing, contrast * contrast);
    const floats round_trip = clamp(film.outer * inner, 1e-5f, MOST_REFLECTANCE);
    const floats passed = 1 - film.outer, bounced = passed * passed * inner / (1 - round_trip);
    // A reflection from a denser medium shifts the phase by half a turn.
    const floats amplitude = flip_sign(square_root(round_trip), ~(ints)contrast);
    const floats fringes = 2 * (bounced - passed) * amplitude * mul_add(second, amplitude, first);
    return clamp(film.outer + bounced + fringes, 0, 1);
}

void reflect_from_film(vec3 *reflected, const material_run *run, const vec3 *head_on)
{
    const pbr *pbr = pbr_of(run);
    const float index = MAX(pbr->film_ior, 1), contrast = (index - 1) / (index + 1);
    const floats facing = clamp(absolute(run->facing), 0, 1);
    const floats inside = square_root(1 - (1 - facing * facing) * (1 / (index * index)));
    const film film = {
        index,
        mul_add(schlick_weight(facing), splat(1 - contrast * contrast), splat(contrast * contrast)),
        schlick_weight(inside)};
    const floats path = 2 * index * film_thickness(run) * inside;
    const vec3 first = interference(path), second = interference(2 * path);
    *reflected = (vec3){film_channel(film, head_on->x, first.x, second.x),
                        film_channel(film, head_on->y, first.y, second.y),
                        film_channel(film, head_on->z, first.z, second.z)};
}
