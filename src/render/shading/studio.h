// What the studio's stages share.
#pragma once

#include "render/lighting/environment.h"
#include "render/lighting/shadows.h"
#include "render/shading/color.h"
#include "render/shading/stamp.h"
#include "render/simd/vec3.h"

// Looks up the light that reaches a surface, from directions in the camera's axes.

INLINE vec3 to_environment(const lighting *lighting, vec3 direction)
{
    if (!lighting->is_turned)
        return direction;
    return (vec3){dot(splat_vec3(lighting->rows[0]), direction),
                  dot(splat_vec3(lighting->rows[1]), direction),
                  dot(splat_vec3(lighting->rows[2]), direction)};
}

// A point in one of a map's cells.
typedef struct cell_point {
    lanes offsets;
    floats across, down;
} cell_point;

// Where a reflection falls in the two maps that are nearest to its roughness.
typedef struct reflection {
    cell_point sharper, softer;
    floats softness; // The second's share.
    bool has_softer;
} reflection;

// `x` and `y` are from -1 to 1, across a map of `size` cells a side whose first is cell `start`.
INLINE void locate_in_map(cell_point *point, floats x, floats y, floats size, floats start)
{
    x = mul_add(x, size * 0.49999f, size * 0.5f);
    y = mul_add(y, size * 0.49999f, size * 0.5f);
    const floats column = round_down(x), row = round_down(y);
    point->across = x - column;
    point->down = y - row;
    // A direction that is not a number ends up in the first cell.
    const ints cell = maximum(to_ints(mul_add(row, size, column + start)), splat_int(0));
    store_ints(&point->offsets, cell * (int32_t)(sizeof(table_cell) / sizeof(quad) * ROW_OFFSET));
}

// A rough surface's light comes from nearer its normal than a mirror's does. The result is not a
// unit vector.
INLINE vec3 reflected_direction(vec3 normal, vec3 to_eye, floats facing, floats roughness)
{
    const floats alpha = roughness * roughness, lean = alpha * alpha;
    return scale_add(normal, mul_add(facing + facing, 1 - lean, lean), scale(to_eye, lean - 1));
}

INLINE floats with_sign_of(floats magnitude, floats sign)
{
    return (floats)((ints)magnitude | ((ints)sign & INT32_MIN));
}

// The octahedral mapping is that of sphere_map_locate(). `is_even` promises one roughness in all
// the lanes.
INLINE void locate_reflection(reflection *out, const lighting *lighting, vec3 toward,
                              floats roughness, bool is_even)
{
    const vec3 direction = to_environment(lighting, toward);
    const floats per_length =
        1 / (absolute(direction.x) + absolute(direction.y) + absolute(direction.z));
    const floats fold = maximum(-direction.z, splat(0));
    const floats x = (direction.x + with_sign_of(fold, direction.x)) * per_length;
    const floats y = (direction.y + with_sign_of(fold, direction.y)) * per_length;

    // A roughness that is all but on a level, as most materials' are, needs no second one.
    const float slack = 0.01f;
    const floats place = roughness * (ENVIRONMENT_LEVELS - 1);
    const ints level = to_ints(place + slack);
    const environment_level *levels = lighting->environment->levels, *first = &levels[level[0]];
    const columns maps = is_even ? (columns){splat(first->size), splat(first->start),
                                             splat(first->next_size), splat(first->next_start)}
                                 : load_rows(levels, level);
    locate_in_map(&out->sharper, x, y, maps.x, maps.y);
    const floats softness = place - to_floats(level) - slack;
    out->has_softer = any(less(splat(0), softness));
    if (out->has_softer) {
        out->softness = maximum(softness, splat(0));
        locate_in_map(&out->softer, x, y, maps.z, maps.w);
    }
}

INLINE floats read_channel(const table_cell *cells, const cell_point *point, int channel)
{
    const columns terms = load_rows_at(cells->rows[channel], &point->offsets);
    return mul_add(mul_add(terms.w, point->across, terms.z), point->down,
                   mul_add(terms.y, point->across, terms.x));
}

INLINE vec3 read_map(const table_cell *cells, const cell_point *point)
{
    return (vec3){read_channel(cells, point, 0), read_channel(cells, point, 1),
                  read_channel(cells, point, 2)};
}

// The environment, blurred as the surface blurs it.
INLINE vec3 radiance(const lighting *lighting, const reflection *reflection)
{
    const table_cell *cells = lighting->environment->cells;
    const vec3 sharper = read_map(cells, &reflection->sharper);
    return reflection->has_softer
               ? mix(sharper, read_map(cells, &reflection->softer), reflection->softness)
               : sharper;
}

// What the studio's stages pass to one another.

#define reflect_light KERNEL(reflect_light)

typedef union texel {
    ints packed;    // 0xAARRGGBB.
    columns linear; // For a map of colours.
} texel;

// The lanes of a stamp that show one material. Everything about that material is then one number
// for all lanes, and what it lacks is skipped by an ordinary branch.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that they are filled in.
typedef struct material_run {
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

    pixel_light light; // What the surface sends to the eye.
    vec3 passing;      // In a translucent layer, the share of what is behind it that comes through.

    texel texels[MAP_COUNT]; // One for each of the material's `pbr_samplers`.
} material_run;

// Sets each run's `light`, and its `passing` if they are translucent.
void reflect_light(const lighting *lighting, material_run *runs, uint32_t count,
                   bool is_translucent);

INLINE const pbr *pbr_of(const material_run *run)
{
    return &run->material->source->pbr;
}

INLINE vec3 base_color_of(const material_run *run)
{
    return (vec3){run->base.x, run->base.y, run->base.z};
}

INLINE floats opacity_of(const material_run *run)
{
    const material *material = run->material->source;
    return material->alpha_blend ? run->base.w * material->opacity : splat(material->opacity);
}

INLINE bool has_map(const material_run *run, map_kind map)
{
    return run->maps >> map & 1;
}

INLINE bool has_even_roughness(const material_run *run)
{
    return !has_map(run, MAP_ROUGHNESS) && !has_map(run, MAP_GLOSSINESS);
}

INLINE const texel *texel_of(const material_run *run, map_kind map)
{
    return &run->texels[run->material->pbr_slots[map]];
}

// One of the material's numbers, times a channel of its map if it has one.
INLINE floats mapped(const material_run *run, float factor, map_kind map, channel_shift channel)
{
    return has_map(run, map) ? unpack_channel(texel_of(run, map)->packed, channel) * factor
                             : splat(factor);
}

INLINE vec3 mapped_color(const material_run *run, const float factor[3], map_kind map)
{
    if (!has_map(run, map))
        return splat_vec3(factor);
    const columns *color = &texel_of(run, map)->linear;
    return multiply(splat_vec3(factor), (vec3){color->x, color->y, color->z});
}

// Emission that a map was to confine stays dark where the map cannot be read.
INLINE vec3 emission_of(const material_run *run)
{
    const pbr *pbr = pbr_of(run);
    return has_map(run, MAP_EMISSION) || !pbr->is_emission_mapped
               ? mapped_color(run, pbr->emission, MAP_EMISSION)
               : gray(splat(0));
}

// A normal map's x and y are along the tangent and the bitangent, made square to the smooth normal.
// `turn` is the map's strength, times whatever rotation its texture transform has.
INLINE vec3 bend_normal(const material_run *run, ints texel, const float turn[2][2])
{
    const stamp *stamp = run->stamp;
    const vec3 normal = run->smooth_normal, bump = subtract(unpack_color(texel), gray(splat(0.5f)));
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
INLINE floats reflection_in_shadow(const lighting *lighting, const material_run *run, vec3 normal,
                                   floats roughness, floats matte_loss)
{
    const vec3 mirrored =
        reflected_direction(normal, run->to_eye, dot(normal, run->to_eye), splat(0));
    const floats toward_key = clamp(
        mul_add(dot(mirrored, splat_vec3(lighting->to_key)), splat(5), splat(-3.4f)), 0, 0.9f);
    const floats mirror_loss = toward_key * run->shadow;
    return 1 - mul_add(matte_loss - mirror_loss, roughness, mirror_loss);
}
