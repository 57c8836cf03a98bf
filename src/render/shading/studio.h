// The studio's three lights, in the camera's axes, so that they follow it.
#pragma once

#include "model/material.h"
#include "render/simd/vec3.h"

typedef struct light {
    float direction[3]; // Toward the light.
    float color[3];
} light;

static const light key_light = {{-0.451f, 0.581f, 0.678f}, {0.84f, 0.81f, 0.76f}};
static const light fill_light = {{0.768f, -0.102f, 0.632f}, {0.17f, 0.19f, 0.23f}};
static const light rim_light = {{0.620f, 0.476f, -0.624f}, {0.40f, 0.42f, 0.46f}};

// How a surface answers light, besides its base colour.
typedef struct finish {
    vec3 highlight, glow; // In linear light.
    floats sharpness;     // Phong's exponent, over 8.
    floats opacity, bumpiness;
    floats alpha_share; // 1 where the base colour's alpha fades it, and otherwise 0.
} finish;

typedef struct lit_color {
    vec3 color;
    floats alpha;
} lit_color;

// Light adds up in linear values. A gamma of 2 is near enough to sRGB's curve for that, and is
// one instruction each way.
INLINE vec3 to_linear(vec3 color)
{
    return (vec3){color.x * color.x, color.y * color.y, color.z * color.z};
}

INLINE floats encode_channel(floats linear)
{
    return linear * rough_inverse_sqrt(maximum(linear, splat(1e-12f)));
}

INLINE vec3 to_encoded(vec3 linear)
{
    return (vec3){encode_channel(linear.x), encode_channel(linear.y), encode_channel(linear.z)};
}

// Exporters write any Ks with any Ns. A broad highlight is dimmed, as conservation of energy would
// have it, and every surface has a trace of one, which shows form.
INLINE void set_finish(finish *finish, mask lanes, const material *material)
{
    const bool is_shiny = material->specular[0] + material->specular[1] + material->specular[2] > 0;
    const floats exponent = is_shiny ? clamp(splat(material->shininess), 8, 1000) : splat(24);
    const vec3 highlight = scale_add(to_linear(splat_vec3(material->specular)),
                                     exponent / (exponent + 200), gray(splat(0.02f)));
    finish->highlight = choose_vec3(lanes, highlight, finish->highlight);
    finish->glow = choose_vec3(lanes, to_linear(splat_vec3(material->emission)), finish->glow);
    // Ns is the exponent for Blinn's half angle, and four times Phong's.
    finish->sharpness = choose(lanes, exponent * (1.0f / (4 * 8)), finish->sharpness);
    finish->bumpiness = choose(lanes, splat(material->normal_strength), finish->bumpiness);
}

INLINE vec3 add_lambert(const light *light, vec3 normal, vec3 sum)
{
    const floats facing = maximum(dot(normal, splat_vec3(light->direction)), splat(0));
    return scale_add(splat_vec3(light->color), facing, sum);
}

// Phong's cos^n is close to (1 - n (1 - cos) / 8)^8, which is three squarings.
INLINE floats phong(const light *light, vec3 reflection, floats sharpness)
{
    const floats cosine = dot(reflection, splat_vec3(light->direction));
    floats lobe = maximum(mul_add(cosine - 1, sharpness, splat(1)), splat(0));
    lobe *= lobe;
    lobe *= lobe;
    return lobe * lobe;
}

// Glass lets through what it does not reflect, and reflects most at a glancing angle: Schlick's
// approximation, of a room that is bright above. Reflections do not fade with the opacity.
INLINE lit_color light_glass(vec3 diffuse, vec3 highlight, const finish *finish, vec3 reflection,
                             floats facing)
{
    const floats away = 1 - clamp(facing, 0, 1), squared = away * away;
    const floats fresnel = mul_add(squared * squared, splat(0.8f), splat(0.06f));
    const floats room = mul_add(reflection.y, splat(0.35f), splat(0.45f)) * fresnel;
    const floats shine = maximum(highlight.x, maximum(highlight.y, highlight.z));
    const floats alpha = 1 - (1 - finish->opacity) * (1 - minimum(fresnel + shine, splat(1)));
    const vec3 reflected = {highlight.x + room, highlight.y + room, highlight.z + room};
    const vec3 sum = scale_add(diffuse, finish->opacity, reflected);
    return (lit_color){to_encoded(scale(sum, 1 / maximum(alpha, splat(1e-6f)))), alpha};
}

// Wires and dots have no sides. They are lit enough to show the form, and kept well away from the
// background's brightness, whatever their own colour.
INLINE vec3 light_wires(vec3 base, vec3 normal, uint32_t background)
{
    const floats facing = absolute(dot(normal, splat_vec3(key_light.direction)));
    const vec3 lit = scale(base, mul_add(facing * facing, splat(0.75f), splat(0.25f)));
    const bool is_background_light = background >> 24 > 127 && (background >> 8 & 255) > 127;
    return scale_add(lit, splat(is_background_light ? 0.65f : 0.75f),
                     gray(splat(is_background_light ? 0 : 0.3f)));
}

// `normal` and `to_eye` are unit vectors.
INLINE lit_color light_studio(vec3 base, const finish *finish, vec3 normal, vec3 to_eye,
                              bool is_translucent)
{
    vec3 light = gray(mul_add(normal.y, splat(0.04f), splat(0.13f)));
    light = add_lambert(&key_light, normal, light);
    light = add_lambert(&fill_light, normal, light);
    light = add_lambert(&rim_light, normal, light);
    const vec3 linear = to_linear(base);
    const vec3 diffuse = {mul_add(linear.x, light.x, finish->glow.x),
                          mul_add(linear.y, light.y, finish->glow.y),
                          mul_add(linear.z, light.z, finish->glow.z)};

    const floats facing = dot(normal, to_eye);
    const vec3 reflection = subtract(scale(normal, facing + facing), to_eye);
    const floats shine = phong(&key_light, reflection, finish->sharpness);
    if (is_translucent)
        return light_glass(diffuse, scale(finish->highlight, shine), finish, reflection, facing);
    return (lit_color){to_encoded(scale_add(finish->highlight, shine, diffuse)), splat(1)};
}
