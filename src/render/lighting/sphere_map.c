#include "render/lighting/sphere_map.h"

#include "os/memory.h"

#include <assert.h>

// Far brighter than the sun is in any photograph, and small enough to add up safely.
#define MAX_RADIANCE 1e9f

sphere_node sphere_map_node(sphere_map map, int32_t index)
{
    assert(index >= 0 && index < sphere_map_node_count(map));
    const int32_t column = index % (map.size + 1), row = index / (map.size + 1);
    const double step = 2.0 / map.size, u = column * step - 1, v = row * step - 1;
    const double z = 1 - fabs(u) - fabs(v), fold = z < 0 ? -z : 0;
    const vector point = {u - copysign(fold, u), v - copysign(fold, v), z};
    const double per_length = 1 / vector_length(point);
    // A node on the edge shares its place with its mirror image.
    const double share =
        (column == 0 || column == map.size ? 0.5 : 1) * (row == 0 || row == map.size ? 0.5 : 1);
    return (sphere_node){vector_scale(point, per_length),
                         (float)(share * step * step * per_length * per_length * per_length)};
}

sphere_map sphere_map_create(int32_t size)
{
    sphere_map map = {.size = size};
    map.nodes = memory_zeroed((size_t)sphere_map_node_count(map), sizeof *map.nodes);
    return map;
}

// Every pixel is shared out among the nodes around it, so that a small sun cannot fall between
// them.
static inline void spread(sphere_map map, float x, float y, float z, rgb radiance, float weight)
{
    const sphere_spot spot = sphere_map_locate(map, x, y, z);
    rgb *upper = spot.node, *lower = upper + map.size + 1;
    radiance[3] = 1;
    const rgb below = radiance * (weight * spot.down), above = radiance * weight - below;
    upper[0] += above * (1 - spot.across);
    upper[1] += above * spot.across;
    lower[0] += below * (1 - spot.across);
    lower[1] += below * spot.across;
}

static void join(rgb *a, rgb *b)
{
    *a = *b = *a + *b;
}

static void finish_spreading(sphere_map map)
{
    const ptrdiff_t size = map.size, stride = size + 1;
    for (ptrdiff_t i = 0; 2 * i < size; i++) {
        join(&map.nodes[i], &map.nodes[size - i]);
        join(&map.nodes[size * stride + i], &map.nodes[size * stride + size - i]);
    }
    for (ptrdiff_t i = 0; 2 * i < size; i++) {
        join(&map.nodes[i * stride], &map.nodes[(size - i) * stride]);
        join(&map.nodes[i * stride + size], &map.nodes[(size - i) * stride + size]);
    }
    for (int32_t i = 0; i < sphere_map_node_count(map); i++)
        if (map.nodes[i][3] > 0)
            map.nodes[i] /= map.nodes[i][3];
}

static float usable(float radiance)
{
    return radiance > 0 ? (radiance < MAX_RADIANCE ? radiance : MAX_RADIANCE) : 0;
}

void sphere_map_bearing(float xz[2], double across)
{
    xz[0] = (float)-cos(2 * M_PI * across);
    xz[1] = (float)-sin(2 * M_PI * across);
}

bool sphere_map_from_picture(sphere_map map, const float *pixels, uint32_t width, uint32_t height)
{
    // A small picture's pixels are cut up, so that some piece reaches every node.
    const uint32_t least_height = 5 * (uint32_t)map.size / 3;
    const uint32_t cuts_across = (2 * least_height + width - 1) / width,
                   cuts_down = (least_height + height - 1) / height;
    const uint32_t columns = width * cuts_across, rows = height * cuts_down;
    float(*bearings)[2] = memory_allocate(columns, sizeof *bearings);
    if (!bearings)
        return false;
    for (uint32_t column = 0; column < columns; column++)
        sphere_map_bearing(bearings[column], (column + 0.5) / columns);
    for (uint32_t row = 0; row < rows; row++) {
        const double from_top = M_PI * (row + 0.5) / rows;
        const float y = (float)cos(from_top), radius = (float)sin(from_top);
        const float *pixel = pixels + (size_t)(row / cuts_down) * width * 3;
        for (uint32_t column = 0; column < columns; pixel += 3) {
            const rgb radiance = {usable(pixel[0]), usable(pixel[1]), usable(pixel[2])};
            for (const uint32_t end = column + cuts_across; column < end; column++)
                spread(map, radius * bearings[column][0], y, radius * bearings[column][1], radiance,
                       radius);
        }
    }
    free(bearings);
    finish_spreading(map);
    return true;
}

void sphere_map_shrink(sphere_map map, sphere_map finer)
{
    for (int32_t i = 0; i < sphere_map_node_count(finer); i++) {
        const sphere_node node = sphere_map_node(finer, i);
        spread(map, (float)node.direction.x, (float)node.direction.y, (float)node.direction.z,
               finer.nodes[i], node.solid_angle);
    }
    finish_spreading(map);
}
