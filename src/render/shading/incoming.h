// Looks up the light that reaches a surface, from directions in the camera's axes.
#pragma once

#include "render/lighting/lighting.h"
#include "render/simd/vec3.h"

INLINE vec3 to_environment(const lighting *lighting, vec3 direction)
{
    if (!lighting->is_turned)
        return direction;
    return (vec3){dot(splat_vec3(lighting->rows[0]), direction),
                  dot(splat_vec3(lighting->rows[1]), direction),
                  dot(splat_vec3(lighting->rows[2]), direction)};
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
