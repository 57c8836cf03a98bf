// What the studio's stages pass to one another.
#pragma once

#include "render/shading/color.h"
#include "render/shading/incoming.h"
#include "render/shading/stamp.h"

#define cast_shadows KERNEL(cast_shadows)
#define reflect_light KERNEL(reflect_light)

typedef union texel {
    ints packed;    // 0xAARRGGBB.
    columns linear; // For a map of colours.
} texel;

// The lanes of a stamp that show one material. Everything about that material is then one number
// for all lanes, and what it lacks is skipped by an ordinary branch.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that they are filled in.
typedef struct swatch {
    mask lanes;
    stamp *stamp;
    const draw_material *material;
    size_t index;  // The stamp's, in the tile's buffers.
    uint32_t maps; // A bit for each map_kind that it has a texel of.
    bool has_bump;
    columns base; // The base colour as linear light, and its alpha.
    ints bump;    // The normal map's texel.

    // Unit vectors in the camera's axes. The smooth normal is the one before any normal map.
    vec3 smooth_normal, normal, to_eye;
    floats roughness, facing; // The second is the cosine between the normal and the eye.
    reflection reflection;

    vec3 diffuse_light, specular_light;
    floats shadow; // How much of the key light is hidden.

    vec3 light;   // What it sends to the eye, which may be above 1.
    vec3 passing; // In a translucent layer, the share of what is behind it that comes through.

    texel texels[MAP_COUNT]; // One for each of the material's `pbr_samplers`.
} swatch;

// Sets each swatch's `shadow` from the frame's shadow map, and dims the light that reaches it.
void cast_shadows(const frame *frame, const tile *tile, swatch *swatches, uint32_t count);

// Sets each swatch's `light`, and its `passing` if they are translucent.
void reflect_light(const lighting *lighting, swatch *swatches, uint32_t count, bool is_translucent);

INLINE const pbr *pbr_of(const swatch *swatch)
{
    return &swatch->material->source->pbr;
}

INLINE vec3 base_color_of(const swatch *swatch)
{
    return (vec3){swatch->base.x, swatch->base.y, swatch->base.z};
}

INLINE floats opacity_of(const swatch *swatch)
{
    const material *material = swatch->material->source;
    return material->alpha_blend ? swatch->base.w * material->opacity : splat(material->opacity);
}

INLINE bool has_map(const swatch *swatch, map_kind map)
{
    return swatch->maps >> map & 1;
}

INLINE bool has_even_roughness(const swatch *swatch)
{
    return !has_map(swatch, MAP_ROUGHNESS) && !has_map(swatch, MAP_GLOSSINESS);
}

INLINE const texel *texel_of(const swatch *swatch, map_kind map)
{
    return &swatch->texels[swatch->material->pbr_slots[map]];
}

// Where a channel is in a packed texel.
typedef enum channel_shift { BLUE = 0, GREEN = 8, RED = 16, ALPHA = 24 } channel_shift;

// One of the material's numbers, times a channel of its map if it has one.
INLINE floats mapped(const swatch *swatch, float factor, map_kind map, channel_shift channel)
{
    return has_map(swatch, map)
               ? unpack_channel(texel_of(swatch, map)->packed, (int32_t)channel) * factor
               : splat(factor);
}

INLINE vec3 mapped_color(const swatch *swatch, const float factor[3], map_kind map)
{
    if (!has_map(swatch, map))
        return splat_vec3(factor);
    const columns *color = &texel_of(swatch, map)->linear;
    return multiply(splat_vec3(factor), (vec3){color->x, color->y, color->z});
}

// Emission that a map was to confine stays dark where the map cannot be read.
INLINE vec3 emission_of(const swatch *swatch)
{
    const pbr *pbr = pbr_of(swatch);
    return has_map(swatch, MAP_EMISSION) || !pbr->is_emission_mapped
               ? mapped_color(swatch, pbr->emission, MAP_EMISSION)
               : gray(splat(0));
}

// A normal map's x and y are along the tangent and the bitangent, made square to the smooth normal.
// `turn` is the map's strength, times whatever rotation its texture transform has.
INLINE vec3 bend_normal(const swatch *swatch, ints texel, const float turn[2][2])
{
    const stamp *stamp = swatch->stamp;
    const vec3 normal = swatch->smooth_normal,
               bump = subtract(unpack_color(texel), gray(splat(0.5f)));
    const vec3 tangent = scale_add(normal, -dot(normal, stamp->tangent), stamp->tangent);
    const floats per_length = inverse_length(tangent);
    const floats x = mul_add(bump.x, splat(turn[0][0]), bump.y * turn[1][0]) * per_length;
    const floats y = mul_add(bump.x, splat(turn[0][1]), bump.y * turn[1][1]) * per_length;
    return normalize(
        scale_add(normal, bump.z,
                  scale_add(cross(normal, tangent), y * stamp->handedness, scale(tangent, x))));
}

// The share of a reflection that is left in a shadow. A mirror loses only the key light's image,
// and a rough surface about as much as `matte_loss`.
INLINE floats reflection_in_shadow(const lighting *lighting, const swatch *swatch, vec3 normal,
                                   floats roughness, floats matte_loss)
{
    const vec3 mirrored =
        reflected_direction(normal, swatch->to_eye, dot(normal, swatch->to_eye), splat(0));
    const floats toward_key = clamp(
        mul_add(dot(mirrored, splat_vec3(lighting->to_key)), splat(5), splat(-3.4f)), 0, 0.9f);
    const floats mirror_loss = toward_key * swatch->shadow;
    return 1 - mul_add(matte_loss - mirror_loss, roughness, mirror_loss);
}

INLINE pixels place_in_view(const view *view, const tile *tile, const swatch *swatch)
{
    const pixels at = pixels_of(tile, swatch->index);
    return from_view_axis(view, at.x + (float)tile->x, at.y + (float)tile->y);
}
