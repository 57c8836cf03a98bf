#include "render/lighting/sphere_map.h"

#include <assert.h>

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

sphere_map sphere_map_create(arena *memory, int32_t size)
{
    sphere_map map = {.size = size};
    map.nodes = arena_zeroed(memory, (size_t)sphere_map_node_count(map), sizeof *map.nodes);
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

void sphere_map_bearing(float xz[2], double across)
{
    xz[0] = (float)-cos(2 * M_PI * across);
    xz[1] = (float)-sin(2 * M_PI * across);
}

// At least `least` cells along a side of `pixel_count` pixels: whole cells to a pixel, or about
// whole pixels to a cell.
static uint32_t grid_size(uint32_t pixel_count, uint32_t least)
{
    return pixel_count < least ? (least + pixel_count - 1) / pixel_count * pixel_count
                               : pixel_count / (pixel_count / least);
}

typedef struct pixel_span {
    uint32_t begin, end;
} pixel_span;

static pixel_span pixels_under(uint32_t cell, uint32_t cell_count, uint32_t pixel_count)
{
    const uint32_t begin = cell * pixel_count / cell_count;
    return (pixel_span){begin, MAX((cell + 1) * pixel_count / cell_count, begin + 1)};
}

// Adds a row's light to three rows of sums, one for each channel. The compiler makes vector code.
static void add_row(float *restrict sums, const uint32_t *restrict pixels, size_t width)
{
    for (size_t x = 0; x < width; x++) {
        float scale;
        memcpy(&scale, &(uint32_t){RGBE_SCALE_BITS(pixels[x] >> 24)}, sizeof scale);
        sums[x] += (float)(int32_t)(pixels[x] >> 16 & 255) * scale;
        sums[width + x] += (float)(int32_t)(pixels[x] >> 8 & 255) * scale;
        sums[2 * width + x] += (float)(int32_t)(pixels[x] & 255) * scale;
    }
}

bool sphere_map_from_panorama(sphere_map map, const image *panorama)
{
    // The picture is resampled to a grid that suits the map. A small picture's pixels are cut up,
    // so that some piece reaches every node, and a large picture's are averaged in blocks.
    const uint32_t least_rows = 5 * (uint32_t)map.size / 3;
    const size_t width = panorama->width;
    const uint32_t columns = grid_size(panorama->width, 2 * least_rows),
                   rows = grid_size(panorama->height, least_rows);
    SCOPED_FREE float *sums = memory_allocate(3 * width + 2 * (size_t)columns, sizeof *sums);
    if (!sums)
        return false;
    float(*bearings)[2] = (float(*)[2])(sums + 3 * width);
    for (uint32_t column = 0; column < columns; column++)
        sphere_map_bearing(bearings[column], (column + 0.5) / columns);
    for (uint32_t row = 0; row < rows; row++) {
        const double from_top = M_PI * (row + 0.5) / rows;
        const float y = (float)cos(from_top), radius = (float)sin(from_top);
        const pixel_span down = pixels_under(row, rows, panorama->height);
        memset(sums, 0, 3 * width * sizeof *sums);
        for (size_t j = down.begin; j < down.end; j++)
            add_row(sums, panorama->pixels + j * width, width);
        for (uint32_t column = 0; column < columns; column++) {
            const pixel_span across = pixels_under(column, columns, panorama->width);
            rgb sum = {0};
            for (size_t i = across.begin; i < across.end; i++)
                sum += (rgb){sums[i], sums[width + i], sums[2 * width + i]};
            const float count = (float)((down.end - down.begin) * (across.end - across.begin));
            spread(map, radius * bearings[column][0], y, radius * bearings[column][1], sum / count,
                   radius * count);
        }
    }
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
