// What the studio's stages share: lookups in the environment, and the material run. Directions are
// in the camera's axes.
#pragma once

#include "render/lighting/shadows.h"
#include "render/shading/stamp.h"

INLINE vec3 to_environment(const lighting *lighting, vec3 direction)
{
    return lighting->is_rotated ? rotate(lighting->rows, direction) : direction;
}

// A point in one of a map's cells.
typedef struct cell_point {
    lane_array offsets;
    floats across, down;
} cell_point;

// Where a reflection falls in the two maps that are nearest to its roughness.
typedef struct reflection {
    cell_point sharper, softer;
    floats softness; // The softer map's share, from 0 to 1.
    bool has_softer;
} reflection;

// `x` and `y` are from -1 to 1, across a map that has `size` cells a side and begins at cell
// `start`.
INLINE void locate_in_map(cell_point *point, floats x, floats y, floats size, floats start)
{
    x = mul_add(x, size * NEARLY_HALF, size * 0.5f);
    y = mul_add(y, size * NEARLY_HALF, size * 0.5f);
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

// The octahedral mapping is that of environment.c. `is_even` promises one roughness in all
// the lanes.
INLINE void locate_reflection(reflection *out, const lighting *lighting, vec3 toward,
                              floats roughness, bool is_even)
{
    const vec3 direction = to_environment(lighting, toward);
    const floats per_length =
        1 / (absolute(direction.x) + absolute(direction.y) + absolute(direction.z));
    const floats fold = maximum(-direction.z, splat(0));
    const floats x = (direction.x + flip_sign(fold, (ints)direction.x)) * per_length;
    const floats y = (direction.y + flip_sign(fold, (ints)direction.y)) * per_length;

    // Most materials' roughness is all but exactly a level's, and then needs no second level.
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

// What a white, matte surface with this unit normal shows.
INLINE vec3 irradiance(const lighting *lighting, vec3 normal)
{
    const vec3 n = to_environment(lighting, normal);
    const floats terms[HARMONIC_COUNT] = {{0},       n.x,       n.y,       n.z,      n.x * n.y,
                                          n.y * n.z, n.z * n.x, n.x * n.x, n.y * n.y};
    const tumble_environment *environment = lighting->environment;
    vec3 sum = splat_vec3(environment->harmonics[0]);
#pragma GCC unroll 8
    for (int i = 1; i < HARMONIC_COUNT; i++)
        sum = scale_add(splat_vec3(environment->harmonics[i]), terms[i], sum);
    // Harmonics ring below zero on the far side from a sun.
    return (vec3){maximum(sum.x, splat(0)), maximum(sum.y, splat(0)), maximum(sum.z, splat(0))};
}

#define reflect_light KERNEL(reflect_light)
#define reflect_from_film KERNEL(reflect_from_film)
#define add_lamps KERNEL(add_lamps)
#define add_bends KERNEL(add_bends)

typedef union texel {
    ints packed;    // 0xAARRGGBB.
    columns linear; // For a map of colours.
} texel;

// The lanes of a stamp that show one material. Each of the material's properties is then one number
// for all the lanes, and a feature that the material lacks is skipped by an ordinary branch.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that they are filled in.
typedef struct material_run {
    mask lanes;
    stamp *stamp;
    const draw_material *material;
    size_t index;  // The stamp's first pixel in the tile's buffers.
    uint32_t maps; // A bit for each map_kind that has been looked up.
    bool has_bump;
    columns base; // The base colour as linear light, and its alpha.
    ints bump;    // The normal map's texel.

    // Unit vectors. The smooth normal is the normal before any normal map.
    vec3 smooth_normal, normal, to_eye;
    floats roughness, facing; // `facing` is n . v.
    // Only for an anisotropic material: its strength, and the unit vector along which it is
    // rougher.
    floats anisotropy;
    vec3 grain;
    reflection reflection;

    vec3 diffuse_light, specular_light;
    floats shadow; // The share of the key light that is hidden, from 0 to 1.

    pixel_light light; // What the surface sends to the eye.
    vec3 passing; // In a translucent layer, the share of the light from behind that comes through.

    texel texels[MAP_COUNT]; // One for each of the material's `pbr_samplers`.
} material_run;

// Sets each run's `light`, and also its `passing` if the runs are translucent.
void reflect_light(const lighting *lighting, material_run *runs, uint32_t count,
                   bool is_translucent);

// This many runs are shaded together.
enum { MAX_RUNS = 128 / LANES };

// Adds the frame's lamps to each run's `light`, or puts them in place of the environment.
void add_lamps(const frame *frame, const tile *tile, material_run *runs, uint32_t count);

// Finds the share of light that the run's thin film reflects, over a surface whose F0 is `head_on`.
void reflect_from_film(vec3 *reflected, const material_run *run, const vec3 *head_on);

// Adds the refraction of a translucent layer's runs to the tile's `bends`.
void add_bends(const frame *frame, tile *tile, const material_run *runs, uint32_t count);

// How far Schlick's Fresnel term has gone from F0 toward 1.
INLINE floats schlick_weight(floats cosine)
{
    const floats rest = 1 - cosine, square = rest * rest;
    return square * square * rest;
}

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

// One of the material's factors, times a channel of the map, if the run has that map.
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

// In nanometres.
INLINE floats film_thickness(const material_run *run)
{
    const float *range = pbr_of(run)->film_thickness;
    return mapped(run, range[1] - range[0], MAP_FILM_THICKNESS, GREEN) + range[0];
}

// Where an emission map cannot be read, the surface stays dark rather than glow all over.
INLINE vec3 emission_of(const material_run *run)
{
    const pbr *pbr = pbr_of(run);
    return has_map(run, MAP_EMISSION) || !pbr->is_emission_mapped
               ? mapped_color(run, pbr->emission, MAP_EMISSION)
               : gray(splat(0));
}

// A normal map's x and y are along the tangent and the bitangent, made perpendicular to the smooth
// normal. `transform` is the map's strength, times any rotation of its texture coordinates.
INLINE vec3 bend_normal(const material_run *run, ints texel, const float transform[2][2])
{
    const stamp *stamp = run->stamp;
    const vec3 normal = run->smooth_normal, bump = subtract(unpack_color(texel), gray(splat(0.5f)));
    const vec3 tangent = scale_add(normal, -dot(normal, stamp->tangent), stamp->tangent);
    const floats per_length = inverse_length(tangent);
    const floats x = mul_add(bump.x, splat(transform[0][0]), bump.y * transform[1][0]) * per_length;
    const floats y = mul_add(bump.x, splat(transform[0][1]), bump.y * transform[1][1]) * per_length;
    return normalize(
        scale_add(normal, bump.z,
                  scale_add(cross(normal, tangent), y * stamp->handedness, scale(tangent, x))));
}

// A clear coat is a varnish with an index of refraction of 1.5.
#define COAT_REFLECTANCE 0.04f

INLINE vec3 coat_normal(const material_run *run)
{
    return has_map(run, MAP_CLEARCOAT_NORMAL)
               ? bend_normal(run, texel_of(run, MAP_CLEARCOAT_NORMAL)->packed,
                             run->material->clearcoat_transform)
               : run->smooth_normal;
}

// F0 where the surface is not metal. `specular` is the material's, with its map.
INLINE vec3 dielectric_reflectance(const material_run *run, floats specular)
{
    return scale(
        at_most(mapped_color(run, pbr_of(run)->reflectance, MAP_REFLECTANCE), gray(splat(1))),
        specular);
}

// How much of the surface the thin film covers. A film of no thickness is no film.
INLINE floats film_share(const material_run *run)
{
    return mapped(run, pbr_of(run)->iridescence, MAP_IRIDESCENCE, RED) *
           clamp(film_thickness(run), 0, 1);
}

// Of the light that enters the surface, the share that does not go straight through.
INLINE floats scattered_share(const material_run *run)
{
    return run->material->source->is_opacity_coverage
               ? 1 - mapped(run, pbr_of(run)->transmission, MAP_TRANSMISSION, RED)
               : opacity_of(run);
}

// Approximates e^-depth, for a depth of 0 or more, by (1 - depth/64)^64.
INLINE floats attenuate(floats depth)
{
    floats share = maximum(mul_add(depth, splat(-1.0f / 64), splat(1)), splat(0));
    for (int i = 0; i < 6; i++)
        share *= share;
    return share;
}

// What is left of the light after its way through the run's volume, by Beer's law.
INLINE vec3 absorb(const material_run *run, vec3 light)
{
    const float *absorption = pbr_of(run)->absorption;
    if (absorption[0] + absorption[1] + absorption[2] == 0)
        return light;
    const vec3 depth = scale(splat_vec3(absorption),
                             mapped(run, 1, MAP_THICKNESS, GREEN) * run->stamp->instance_scale);
    return multiply(light, (vec3){attenuate(depth.x), attenuate(depth.y), attenuate(depth.z)});
}

// The colour of the light that diffuse transmission brings from the far side.
INLINE vec3 far_side_color(const material_run *run)
{
    return absorb(run, mapped_color(run, pbr_of(run)->diffuse_transmission_color,
                                    MAP_DIFFUSE_TRANSMISSION_COLOR));
}

// A mirror shows the key light between these cosines from the light's direction: from where its
// image begins to where the image is at full strength. A shadow never takes all of that image.
#define KEY_EDGE_COS 0.68f
#define KEY_CORE_COS 0.88f
#define MOST_MIRROR_LOSS 0.9f

// The share of a reflection that is left in a shadow. A mirror loses only the key light's image,
// and a rough surface about as much as `matte_loss`.
INLINE floats reflection_in_shadow(const lighting *lighting, const material_run *run, vec3 normal,
                                   floats roughness, floats matte_loss)
{
    const vec3 mirrored =
        reflected_direction(normal, run->to_eye, dot(normal, run->to_eye), splat(0));
    const floats toward_key =
        minimum(ramp(dot(mirrored, splat_vec3(lighting->to_key)), KEY_EDGE_COS, KEY_CORE_COS),
                splat(MOST_MIRROR_LOSS));
    const floats mirror_loss = toward_key * run->shadow;
    return 1 - mul_add(matte_loss - mirror_loss, roughness, mirror_loss);
}
