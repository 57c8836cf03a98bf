#include "render/oracle.h"

#include "render/oracle_light.h"

#include <string.h>

enum { MAX_HITS = 64 };

// In pixels: more than snapping moves a face, and than a back face is pushed away.
static const double snap = 0.03;

typedef struct ray {
    vector origin, direction; // One unit of `direction` is one along the view axis.
} ray;

typedef struct hit {
    const face *face;
    double distance, weights[3];
    bool is_front;
} hit;

static vector rotate(const double q[4], vector v)
{
    const vector axis = vector_from(q), twice = vector_scale(vector_cross(axis, v), 2);
    return vector_add(vector_add(v, vector_scale(twice, q[3])), vector_cross(axis, twice));
}

static ray ray_through(const oracle *oracle, double x, double y)
{
    const tumble_camera *camera = &oracle->camera;
    const double right = (x - oracle->width / 2.0) / oracle->height, up = 0.5 - y / oracle->height;
    const double side = camera->orthographic_height;
    const double spread = side > 0 ? 0 : 2 * tan(camera->field_of_view * M_PI / 360);
    const vector from =
        rotate(camera->orientation, (vector){right * side, up * side, camera->distance});
    return (ray){vector_add(vector_from(camera->target), from),
                 rotate(camera->orientation, (vector){right * spread, up * spread, -1})};
}

// With the face's whole plane.
static hit meet(ray ray, const face *face)
{
    const vector a = face->corners[0].position;
    const vector ab = vector_subtract(face->corners[1].position, a),
                 ac = vector_subtract(face->corners[2].position, a);
    const vector normal = vector_cross(ab, ac);
    const double distance =
        vector_dot(normal, vector_subtract(a, ray.origin)) / vector_dot(normal, ray.direction);
    const vector point =
        vector_subtract(vector_add(ray.origin, vector_scale(ray.direction, distance)), a);
    const double b = vector_dot(vector_cross(point, ac), normal) / vector_dot(normal, normal);
    const double c = vector_dot(vector_cross(ab, point), normal) / vector_dot(normal, normal);
    return (hit){face, distance, {1 - b - c, b, c}, vector_dot(normal, ray.direction) < 0};
}

static int compare_hits(const void *a, const void *b)
{
    return ((const hit *)a)->distance < ((const hit *)b)->distance ? -1 : 1;
}

static size_t trace(const oracle *oracle, double x, double y, hit hits[MAX_HITS])
{
    const ray ray = ray_through(oracle, x, y);
    const tumble_look *look = &oracle->look;
    size_t count = 0;
    for (size_t i = 0; i < oracle->world->count && count < MAX_HITS; i++) {
        const hit hit = meet(ray, &oracle->world->faces[i]);
        if (hit.weights[0] >= 0 && hit.weights[1] >= 0 && hit.weights[2] >= 0 && hit.distance > 0 &&
            (hit.is_front || look->cull != TUMBLE_CULL_BACK) &&
            !(look->hidden_parts && look->hidden_parts[hit.face->part]) &&
            vector_dot(vector_from(look->section),
                       vector_add(ray.origin, vector_scale(ray.direction, hit.distance))) <=
                look->section[3])
            hits[count++] = hit;
    }
    qsort(hits, count, sizeof *hits, compare_hits);
    return count;
}

// In texels of the finest level, from the top left.
static vector texel_at(const hit *hit, const texture_map *map)
{
    double u = 0, v = 0;
    for (int i = 0; i < 3; i++) {
        u += hit->weights[i] * hit->face->corners[i].u;
        v += hit->weights[i] * hit->face->corners[i].v;
    }
    return (vector){(u * map->scale[0] + map->offset[0]) * IMAGE_SIDE,
                    (1 - v * map->scale[1] - map->offset[1]) * IMAGE_SIDE, 0};
}

static double value_of(uint32_t color, int channel, bool is_linear)
{
    const double stored = channel_of(color, channel) / 255.0;
    return is_linear && channel < 3 ? oracle_to_linear(stored) : stored;
}

// A mip level's texel is the mean of a square of the image's.
static void add_texel(double sum[4], double weight, const uint32_t *image, int level, int x, int y,
                      bool is_clamped, bool is_linear)
{
    const int side = IMAGE_SIDE >> level, span = 1 << level;
    x = is_clamped ? (int)fmin(fmax(x, 0), side - 1) : x & (side - 1);
    y = is_clamped ? (int)fmin(fmax(y, 0), side - 1) : y & (side - 1);
    for (int i = 0; i < span * span; i++)
        for (int channel = 0; channel < 4; channel++)
            sum[channel] +=
                weight / (span * span) *
                value_of(image[(y * span + i / span) * IMAGE_SIDE + x * span + i % span], channel,
                         is_linear);
}

static void sample_texture(double sum[4], const oracle *oracle, const hit *center, double x,
                           double y)
{
    const texture_map *map = &oracle->world->materials[center->face->material].maps[MAP_BASE_COLOR];
    const double nudge = 1e-4;
    const hit right = meet(ray_through(oracle, x + nudge, y), center->face);
    const hit below = meet(ray_through(oracle, x, y + nudge), center->face);
    const vector at = texel_at(center, map);
    const double stride = fmax(vector_length(vector_subtract(texel_at(&right, map), at)),
                               vector_length(vector_subtract(texel_at(&below, map), at))) /
                          nudge;
    const double level = fmin(fmax(log2(stride), 0), log2(IMAGE_SIDE));
    for (int whole = (int)level; whole <= (int)ceil(level); whole++) {
        const double across = at.x / (1 << whole) - 0.5, down = at.y / (1 << whole) - 0.5;
        for (int i = 0; i < 4; i++) {
            const int column = (int)floor(across) + i % 2, row = (int)floor(down) + i / 2;
            const double weight =
                (1 - fabs(level - whole)) * (1 - fabs(across - column)) * (1 - fabs(down - row));
            add_texel(sum, weight, oracle->world->color_images[center->face->material], whole,
                      column, row, map->wrap[0] == WRAP_CLAMP,
                      oracle->look.shading == TUMBLE_STUDIO);
        }
    }
}

static void light_in_studio(double color[3], const oracle *oracle, const hit *hit, vector normal,
                            vector direction)
{
    double rgb[3];
    for (int i = 0; i < 3; i++)
        rgb[i] = color[2 - i];
    oracle_light(rgb, &oracle->world->materials[hit->face->material].pbr,
                 vector_scale(normal, hit->is_front ? 1 : -1),
                 vector_scale(vector_normalize(direction), -1), oracle->look.exposure);
    for (int i = 0; i < 3; i++)
        color[2 - i] = rgb[i];
}

// Blue, green, red, and the texture's alpha. The studio's colours are linear.
static void shade(double color[4], const oracle *oracle, const hit *hit, double x, double y)
{
    const face *face = hit->face;
    const bool has_texture = face->is_textured && oracle->world->color_images[face->material][0];
    const float *diffuse = oracle->world->materials[face->material].base_color;
    memcpy(color, (double[]){0, 0, 0, !has_texture}, sizeof(double[4]));
    if (has_texture)
        sample_texture(color, oracle, hit, x, y);
    vector normal = {0};
    for (int i = 0; i < 3; i++) {
        const corner *corner = &face->corners[i];
        normal = vector_add(normal, vector_scale(corner->normal, hit->weights[i]));
        for (int channel = 0; channel < 3 && !has_texture; channel++) {
            const double stored =
                corner->color ? value_of(corner->color, channel, false) : diffuse[2 - channel];
            color[channel] +=
                hit->weights[i] *
                (oracle->look.shading == TUMBLE_STUDIO ? oracle_to_linear(stored) : stored);
        }
    }
    normal = vector_normalize(normal);
    if (oracle->look.shading == TUMBLE_STUDIO)
        light_in_studio(color, oracle, hit, normal, ray_through(oracle, x, y).direction);
    const double facing =
        fabs(vector_dot(normal, rotate(oracle->camera.orientation, (vector){0, 0, 1})));
    for (int channel = 0; channel < 3; channel++) {
        if (oracle->look.shading == TUMBLE_HEADLIGHT)
            color[channel] *= 0.2 + 0.8 * facing;
        if (oracle->look.shading == TUMBLE_NORMALS)
            color[channel] = ((double[]){normal.z, normal.y, normal.x}[channel] + 1) / 2;
    }
}

static bool is_steady(const oracle *oracle, double x, double y, const hit *hits, size_t count)
{
    for (int i = 0; i < 4; i++) {
        hit others[MAX_HITS];
        if (trace(oracle, x + (i & 1 ? snap : -snap), y + (i & 2 ? snap : -snap), others) != count)
            return false;
        for (size_t k = 0; k < count; k++)
            if (others[k].face != hits[k].face)
                return false;
    }
    return true;
}

static double distance_slack(const oracle *oracle, const hit *hit, double x, double y)
{
    return fabs(meet(ray_through(oracle, x + snap, y), hit->face).distance - hit->distance) +
           fabs(meet(ray_through(oracle, x, y + snap), hit->face).distance - hit->distance) +
           1e-5 * fabs(hit->distance);
}

// The background must be opaque.
verdict oracle_judge(const oracle *oracle, uint32_t x, uint32_t y)
{
    hit hits[MAX_HITS];
    const size_t count = trace(oracle, x + 0.5, y + 0.5, hits);
    verdict verdict = {0xff000000, .is_certain = is_steady(oracle, x + 0.5, y + 0.5, hits, count)};
    double sum[3] = {0}, through = 1;
    for (size_t i = 0; i < count && through > 0; i++) {
        double color[4];
        shade(color, oracle, &hits[i], x + 0.5, y + 0.5);
        verdict.is_certain &= fabs(color[3] - 0.5) > 0.03;
        if (color[3] < 0.5)
            continue;
        if (through == 1) {
            verdict.distance = hits[i].distance;
            verdict.slack = distance_slack(oracle, &hits[i], x + 0.5, y + 0.5);
        }
        const double share = through * oracle->world->materials[hits[i].face->material].opacity;
        for (int channel = 0; channel < 3; channel++)
            sum[channel] += share * color[channel];
        through -= share;
    }
    const bool is_studio = oracle->look.shading == TUMBLE_STUDIO;
    double toned[3];
    for (int channel = 0; channel < 3; channel++) {
        const double behind = channel_of(oracle->look.background, channel) / 255.0;
        toned[channel] = sum[channel] += through * (is_studio ? oracle_to_linear(behind) : behind);
    }
    // The background takes no tone curve, so a pixel takes as much of it as surfaces cover.
    oracle_tone_map(toned);
    for (int channel = 0; channel < 3; channel++) {
        const double light = fmin(through * sum[channel] + (1 - through) * toned[channel], 1);
        verdict.color |=
            (uint32_t)lround(255 * (is_studio ? oracle_to_stored(light) : sum[channel]))
            << 8 * channel;
    }
    return verdict;
}
