// Light from every direction, on an octahedral map: the sphere is projected onto an octahedron,
// whose back half is folded out to fill a square's corners. See Engelhardt and Dachsbacher,
// "Octahedron Environment Maps" (2008).
//
// Values lie on *nodes*, the corners of the map's cells. Nodes on the map's edge then meet their
// mirror images exactly, and interpolation shows no seam.
#pragma once

#include "base/arena.h"
#include "math/vector.h"
#include "model/panorama.h"

// Scaling by this in place of 0.5 keeps a point on a map's edge inside the last cell.
#define NEARLY_HALF 0.49999f

// In radians. Points that are this far apart around a spiral cover a disc or a sphere evenly.
#define GOLDEN_ANGLE 2.39996322972865332

// Three channels, and a fourth number that makes arithmetic on them one vector instruction.
typedef float rgb __attribute__((vector_size(16)));

// For each channel, a + bx + cy + dxy across one cell of a map. A pixel then loads a row for each
// channel, where interpolating would take a row for each of four corners.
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
    int32_t size; // The cells along a side. A side has one more node than cells.
} sphere_map;

// A node's unit direction, and how much of the sphere the node stands for, in steradians.
typedef struct sphere_node {
    vector direction;
    float solid_angle;
} sphere_node;

static inline int32_t sphere_map_node_count(sphere_map map)
{
    return (map.size + 1) * (map.size + 1);
}

sphere_node sphere_map_node(sphere_map map, int32_t index);

// Returns a black map, whose nodes the arena owns.
sphere_map sphere_map_create(arena *memory, int32_t size);

// Fills a black map. Returns false when out of memory.
bool sphere_map_from_panorama(sphere_map map, const image *panorama);

// Writes the horizontal direction of the column that is `across` of the way over a panorama.
void sphere_map_bearing(float xz[2], double across);

// Fills a black map with the averages of a finer map.
void sphere_map_shrink(sphere_map map, sphere_map finer);

// The first node of the cell that a direction falls in, and the place within the cell, from 0 to 1.
typedef struct sphere_spot {
    rgb *node;
    float across, down;
} sphere_spot;

// The direction may be of any length but 0.
static inline sphere_spot sphere_map_locate(sphere_map map, float x, float y, float z)
{
    const float per_length = 1 / (fabsf(x) + fabsf(y) + fabsf(z));
    const float fold = z < 0 ? -z : 0, half = NEARLY_HALF * (float)map.size;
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
