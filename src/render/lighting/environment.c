// Turns a picture of the surroundings into an environment, and aims an environment for a frame.
#include "render/lighting/environment.h"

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
            microfacets_prefilter(blurred, pyramid, PYRAMID_HEIGHT,
                                  level / (ENVIRONMENT_LEVELS - 1.0),
                                  (uint32_t)(detail * levels[level].sample_count));
        table_fill(environment->cells + start, level ? blurred.nodes : pyramid[0].nodes,
                   blurred.size);
        start += blurred.size * blurred.size;
    }
    find_harmonics(environment, pyramid[1]);
    // A blurred map peaks toward the source that gives most light, and not toward a small bright
    // source.
    blurred.size = levels[5].size;
    microfacets_prefilter(blurred, pyramid, PYRAMID_HEIGHT, 0.5, (uint32_t)levels[5].sample_count);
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
