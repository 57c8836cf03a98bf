// Turns a picture of the surroundings into an environment, and aims an environment for a frame.
#include "render/lighting/environment.h"

#include "base/arena.h"
#include "base/error.h"
#include "camera/camera.h"
#include "math/affine.h"
#include "math/quaternion.h"
#include "os/thread.h"
#include "render/look.h"

#include <assert.h>

enum { PYRAMID_HEIGHT = 6, SKY_DETAIL = 2, PICTURE_DETAIL = 3 };

// The cosine of 30 degrees. Light from this near the brightest direction is part of the key light.
#define KEY_CONE 0.866

// A rougher surface blurs more, so its map needs fewer cells, and each needs more samples.
static const struct {
    int32_t size, sample_count;
} levels[ENVIRONMENT_LEVELS] = {{96, 0},  {64, 8},  {48, 16}, {32, 32}, {24, 48}, {16, 64},
                                {12, 96}, {12, 96}, {8, 128}, {8, 128}, {8, 128}};

// Light from every direction, on an octahedral map: the sphere is projected onto an octahedron,
// whose back half is folded out to fill a square's corners. See Engelhardt and Dachsbacher,
// "Octahedron Environment Maps" (2008).
//
// Values lie on *nodes*, the corners of the map's cells. Nodes on the map's edge then meet their
// mirror images exactly, and interpolation shows no seam.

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

static sphere_node sphere_map_node(sphere_map map, int32_t index)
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

// Returns a black map, whose nodes the arena owns.
static sphere_map sphere_map_create(arena *memory, int32_t size)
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

// Joins each node on the map's edge with its mirror image, and divides out the weights.
static void finish_spreading(sphere_map map)
{
    const ptrdiff_t size = map.size, stride = size + 1;
    for (ptrdiff_t i = 0; 2 * i < size; i++) {
        join(&map.nodes[i], &map.nodes[size - i]);
        join(&map.nodes[size * stride + i], &map.nodes[size * stride + size - i]);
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

// Fills a black map. Returns false when out of memory.
static bool sphere_map_from_panorama(sphere_map map, const image *panorama)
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

// Fills a black map with the averages of a finer map.
static void sphere_map_shrink(sphere_map map, sphere_map finer)
{
    for (int32_t i = 0; i < sphere_map_node_count(finer); i++) {
        const sphere_node node = sphere_map_node(finer, i);
        spread(map, (float)node.direction.x, (float)node.direction.y, (float)node.direction.z,
               finer.nodes[i], node.solid_angle);
    }
    finish_spreading(map);
}

// Blurring for rough surfaces

enum { PREFILTER_MAX_SAMPLES = 512 };

// A direction to sample, with the normal along z, and the map whose nodes are as far apart as the
// samples are around that direction.
typedef struct tap {
    float x, y, z;
    sphere_map map;
} tap;

// Filtered importance sampling, from Křivánek and Colbert, "Real-time Shading with Filtered
// Importance Sampling" (2008). Returns the number of taps that are above the surface.
static uint32_t place_taps(tap *taps, uint32_t count, double alpha, const sphere_map *pyramid)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        const vector normal = microfacets_normal(i, count, alpha),
                     light = vector_subtract(vector_scale(normal, 2 * normal.z), (vector){.z = 1});
        const double root = alpha / (normal.z * normal.z * (alpha * alpha - 1) + 1);
        const double solid_angle = 4 * M_PI / (root * root * count);
        int32_t level = 0;
        while (level + 1 < PYRAMID_HEIGHT &&
               4 * M_PI / sphere_map_node_count(pyramid[level]) < solid_angle / 2)
            level++;
        if (light.z > 0)
            taps[kept++] = (tap){(float)light.x, (float)light.y, (float)light.z, pyramid[level]};
    }
    return kept;
}

static rgb to_rgb(vector v)
{
    return (rgb){(float)v.x, (float)v.y, (float)v.z};
}

// Fills `blurred` with what a surface of this roughness reflects toward its own normal. The pyramid
// holds the environment at ever coarser sizes.
static void prefilter(sphere_map blurred, const sphere_map *pyramid, double roughness,
                      uint32_t sample_count)
{
    assert(sample_count > 0 && sample_count <= PREFILTER_MAX_SAMPLES);
    tap taps[PREFILTER_MAX_SAMPLES];
    const uint32_t count = place_taps(taps, sample_count, roughness * roughness, pyramid);
    for (int32_t i = 0; i < sphere_map_node_count(blurred); i++) {
        const vector normal = sphere_map_node(blurred, i).direction,
                     side = vector_perpendicular(normal);
        const rgb x = to_rgb(side), y = to_rgb(vector_cross(normal, side)), z = to_rgb(normal);
        rgb sum = {0};
        float weight = 0;
        for (const tap *tap = taps; tap < taps + count; tap++) {
            const rgb light = x * tap->x + y * tap->y + z * tap->z;
            sum += sphere_map_sample(tap->map, light[0], light[1], light[2]) * tap->z;
            weight += tap->z;
        }
        blurred.nodes[i] = sum / weight;
    }
}

// The environment

// Makes `size` by `size` cells from the values at their corners, which are `size` + 1 to a row.
static void table_fill(table_cell *cells, const rgb *corners, int32_t size)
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

// Each band of Legendre polynomials, weighted by the clamped cosine's own: 1, 2/3 and 1/4. The
// square of z is written as 1 - xx - yy.
static void find_harmonics(tumble_environment *environment, sphere_map map)
{
    double sums[HARMONIC_COUNT][3] = {0}, total = 0;
    for (int32_t i = 0; i < sphere_map_node_count(map); i++) {
        const sphere_node node = sphere_map_node(map, i);
        const double x = node.direction.x, y = node.direction.y, z = node.direction.z,
                     second = 15.0 / 8;
        const double terms[HARMONIC_COUNT] = {
            3.0 / 8 + second * z * z,
            2 * x,
            2 * y,
            2 * z,
            2 * second * x * y,
            2 * second * y * z,
            2 * second * z * x,
            second * (x * x - z * z),
            second * (y * y - z * z),
        };
        for (int term = 0; term < HARMONIC_COUNT; term++)
            for (int channel = 0; channel < 3; channel++)
                sums[term][channel] += terms[term] * node.solid_angle * map.nodes[i][channel];
        total += node.solid_angle;
    }
    for (int term = 0; term < HARMONIC_COUNT; term++)
        for (int channel = 0; channel < 3; channel++)
            environment->harmonics[term][channel] = (float)(sums[term][channel] / total);
}

static float brightness(rgb radiance)
{
    return radiance[0] + radiance[1] + radiance[2];
}

static vector brightest_direction(sphere_map map)
{
    int32_t best = 0;
    for (int32_t i = 1; i < sphere_map_node_count(map); i++)
        best = brightness(map.nodes[i]) > brightness(map.nodes[best]) ? i : best;
    return sphere_map_node(map, best).direction;
}

// The mean of directions is shorter the wider they spread: (1 + cos r) / 2 for a disc of radius r.
static key_light gather_key_light(sphere_map map, vector toward)
{
    rgb color = {0};
    vector sum = {0};
    for (int32_t i = 0; i < sphere_map_node_count(map); i++) {
        const sphere_node node = sphere_map_node(map, i);
        if (vector_dot(node.direction, toward) < KEY_CONE)
            continue;
        const rgb share = map.nodes[i] * (node.solid_angle / (float)M_PI);
        color += share;
        sum = vector_add(sum, vector_scale(node.direction, brightness(share)));
    }
    if (!(vector_length(sum) > 0))
        return (key_light){.direction = toward};
    const double cosine = fmin(2 * vector_length(sum) / brightness(color) - 1, 1);
    return (key_light){
        vector_normalize(sum), {color[0], color[1], color[2]}, (float)tan(acos(cosine))};
}

// `blurred` is a map to work in, as large as the second level.
static void fill(tumble_environment *environment, const sphere_map pyramid[PYRAMID_HEIGHT],
                 sphere_map blurred, int32_t detail)
{
    int32_t start = 0;
    for (int32_t level = 0; level < ENVIRONMENT_LEVELS; level++) {
        blurred.size = detail * levels[level].size;
        environment_level *own = &environment->levels[level], *before = level ? own - 1 : own;
        own->size = own->next_size = before->next_size = (float)blurred.size;
        own->start = own->next_start = before->next_start = (float)start;
        if (level > 0)
            prefilter(blurred, pyramid, level / (ENVIRONMENT_LEVELS - 1.0),
                      (uint32_t)(detail * levels[level].sample_count));
        table_fill(environment->cells + start, level ? blurred.nodes : pyramid[0].nodes,
                   blurred.size);
        start += blurred.size * blurred.size;
    }
    find_harmonics(environment, pyramid[1]);
    // A blurred map peaks toward the source that gives most light, and not toward a small bright
    // source.
    blurred.size = levels[5].size;
    prefilter(blurred, pyramid, 0.5, (uint32_t)levels[5].sample_count);
    environment->key = gather_key_light(pyramid[1], brightest_direction(blurred));
    environment->key = gather_key_light(pyramid[1], environment->key.direction);
    microfacets_fit_albedo(environment->albedo);
}

// Takes over the panorama. The maps are `detail` times the sizes above, and a `detail` of 1 is
// enough for soft lights. Returns NULL when out of memory.
static tumble_environment *environment_create(image panorama, int32_t detail, tumble_error *error)
{
    assert(detail > 0 &&
           detail * levels[ENVIRONMENT_LEVELS - 1].sample_count <= PREFILTER_MAX_SAMPLES);
    size_t cell_count = 0;
    for (int32_t level = 0; level < ENVIRONMENT_LEVELS; level++)
        cell_count += (size_t)(detail * detail * levels[level].size * levels[level].size);
    tumble_environment *environment =
        memory_zeroed(1, sizeof *environment + cell_count * sizeof(table_cell));
    SCOPED(arena_free) arena scratch = {0};
    sphere_map pyramid[PYRAMID_HEIGHT];
    for (int32_t i = 0; i < PYRAMID_HEIGHT; i++)
        pyramid[i] = sphere_map_create(&scratch, detail * levels[0].size >> i);
    const sphere_map blurred = sphere_map_create(&scratch, detail * levels[1].size);
    if (!environment || scratch.has_failed || !sphere_map_from_panorama(pyramid[0], &panorama)) {
        image_free(&panorama);
        free(environment);
        error_out_of_memory(error);
        return NULL;
    }
    for (int32_t i = 1; i < PYRAMID_HEIGHT; i++)
        sphere_map_shrink(pyramid[i], pyramid[i - 1]);
    fill(environment, pyramid, blurred, detail);
    environment->panorama = panorama;
    return environment;
}

tumble_environment *environment_from_panorama(image panorama, tumble_error *error)
{
    return environment_create(panorama, PICTURE_DETAIL, error);
}

tumble_environment *tumble_environment_create(const float *pixels, uint32_t width, uint32_t height,
                                              tumble_error *error)
{
    if (!pixels || width == 0 || height == 0 || width > TUMBLE_MAX_IMAGE_SIZE ||
        height > TUMBLE_MAX_IMAGE_SIZE) {
        error_set(error, TUMBLE_ERROR_ARGUMENT, "an environment needs from 1 to %d pixels a side",
                  TUMBLE_MAX_IMAGE_SIZE);
        return NULL;
    }
    image panorama;
    if (!image_allocate(&panorama, width, height, error))
        return NULL;
    panorama_pack(panorama.pixels, pixels, 3, image_pixel_count(&panorama));
    return environment_from_panorama(panorama, error);
}

void tumble_environment_destroy(tumble_environment *environment)
{
    if (environment)
        image_free(&environment->panorama);
    free(environment);
}

// A preset is made on first use, and then shared by all renderers. Returns NULL when out of memory.
static const tumble_environment *environment_of_preset(tumble_preset preset)
{
    static mutex making = MUTEX_INITIALIZER;
    static const tumble_environment *presets[TUMBLE_PRESET_OVERCAST + 1];
    mutex_lock(&making);
    image panorama;
    if (!presets[preset] && preset_paint(&panorama, preset))
        presets[preset] =
            environment_create(panorama, preset == TUMBLE_PRESET_STUDIO ? 1 : SKY_DETAIL, NULL);
    const tumble_environment *made = presets[preset];
    mutex_unlock(&making);
    return made;
}

bool lighting_create(lighting *lighting, const tumble_look *look, const tumble_camera *camera)
{
    assert(fabs(vector_length(vector_from(camera->up)) - 1) < 1e-6);
    *lighting = (struct lighting){
        .environment = look->environment ? look->environment : environment_of_preset(look->preset),
        .is_rotated = look_has_fixed_light(look) || look->light_angle != 0,
        .gain = exp2f(look->exposure),
    };
    if (!lighting->environment)
        return false;
    // The camera's axes and the environment's, both in the scene.
    affine eye = {0};
    camera_axes(camera, &eye.x, &eye.y, &eye.z);
    affine own = eye;
    if (look_has_fixed_light(look)) {
        own.y = vector_from(camera->up);
        camera_ground_axes(camera, &own.x, &own.z);
    }
    const quaternion turn = quaternion_about(vector_from(camera->up), look->light_angle);
    vector *axes[3] = {&own.x, &own.y, &own.z};
    for (int i = 0; i < 3; i++) {
        *axes[i] = quaternion_rotate(turn, *axes[i]);
        vector_store_floats(lighting->rows[i], affine_transposed(&eye, *axes[i]));
    }
    lighting->to_key_in_scene = affine_direction(&own, lighting->environment->key.direction);
    vector_store_floats(lighting->to_key, affine_transposed(&eye, lighting->to_key_in_scene));
    return true;
}
