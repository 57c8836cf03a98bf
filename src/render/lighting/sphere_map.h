// Light from every direction, on an octahedral map: the sphere is projected onto an octahedron,
// whose back half is folded out to fill a square's corners. See Engelhardt and Dachsbacher,
// "Octahedron Environment Maps" (2008).
//
// Values lie on the corners of the map's cells. Those on its edge then meet their mirror images
// exactly, and interpolation shows no seam.
#pragma once

#include "math/vector.h"

#include <stddef.h>
#include <stdint.h>

// In radians. Points that are this far apart around a spiral cover a disc or a sphere evenly.
#define GOLDEN_ANGLE 2.39996322972865332

// A function of two variables with three channels, tabulated for bilinear interpolation.

// Three channels, and a fourth number that makes arithmetic on them one vector instruction.
typedef float rgb __attribute__((vector_size(16)));

// For each channel, a + bx + cy + dxy across one square of the table. A pixel then loads a row for
// each channel, where interpolating would take one for each of four corners.
typedef struct table_cell {
    float rows[3][4];
} table_cell;

// Makes `size` by `size` cells from the values at their corners, which are `size` + 1 to a row.
static inline void table_fill(table_cell *cells, const rgb *corners, int32_t size)
{
    for (ptrdiff_t y = 0; y < size; y++) {
        const rgb *upper = corners + y * (size + 1), *lower = upper + size + 1;
        for (ptrdiff_t x = 0; x < size; x++) {
            const rgb across = upper[x + 1] - upper[x];
            const rgb terms[4] = {upper[x], across, lower[x] - upper[x],
                                  lower[x + 1] - lower[x] - across};
            for (int channel = 0; channel < 3; channel++)
                for (int term = 0; term < 4; term++)
                    cells[y * size + x].rows[channel][term] = terms[term][channel];
        }
    }
}

typedef struct sphere_map {
    rgb *nodes;   // Radiance. The fourth number is a weight while the map is being filled.
    int32_t size; // Cells along a side, which has one more node than that.
} sphere_map;

// Where a node is, and how much of the sphere it stands for.
typedef struct sphere_node {
    vector direction;
    float solid_angle;
} sphere_node;

static inline int32_t sphere_map_node_count(sphere_map map)
{
    return (map.size + 1) * (map.size + 1);
}

sphere_node sphere_map_node(sphere_map map, int32_t index);

// A black map, whose nodes free() releases. They are NULL when out of memory.
sphere_map sphere_map_create(int32_t size);

// Fills a new map from an equirectangular picture of three floats a pixel. Its top is +y, its
// middle is +x, and three quarters across is +z. False is out of memory.
bool sphere_map_from_picture(sphere_map map, const float *pixels, uint32_t width, uint32_t height);

// The level direction of the column that is this fraction of the way across such a picture.
void sphere_map_bearing(float xz[2], double across);

// Fills a new map with the averages of a finer one.
void sphere_map_shrink(sphere_map map, sphere_map finer);

// The node before a direction, and how far past it the direction is.
typedef struct sphere_spot {
    rgb *node;
    float across, down;
} sphere_spot;

// The direction may be of any length but 0.
static inline sphere_spot sphere_map_locate(sphere_map map, float x, float y, float z)
{
    const float per_length = 1 / (fabsf(x) + fabsf(y) + fabsf(z));
    const float fold = z < 0 ? -z : 0, half = 0.49999f * (float)map.size;
    const float u = (x + copysignf(fold, x)) * per_length * half + 0.5f * (float)map.size;
    const float v = (y + copysignf(fold, y)) * per_length * half + 0.5f * (float)map.size;
    const int32_t column = (int32_t)u, row = (int32_t)v;
    return (sphere_spot){map.nodes + row * (map.size + 1) + column, u - (float)column,
                         v - (float)row};
}

static inline rgb sphere_map_sample(sphere_map map, float x, float y, float z)
{
    const sphere_spot spot = sphere_map_locate(map, x, y, z);
    const rgb *upper = spot.node, *lower = upper + map.size + 1;
    const rgb top = upper[0] + (upper[1] - upper[0]) * spot.across;
    return top + (lower[0] + (lower[1] - lower[0]) * spot.across - top) * spot.down;
}
