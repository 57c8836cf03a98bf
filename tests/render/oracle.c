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

static vector normal_at(const hit *hit)
{
    vector normal = {0};
    for (int i = 0; i < 3; i++)
        normal = vector_add(normal, vector_scale(hit->face->corners[i].normal, hit->weights[i]));
    return vector_normalize(normal);
}

static surface_point point_at(const oracle *oracle, const hit *hit, double x, double y)
{
    const ray ray = ray_through(oracle, x, y);
    surface_point point = {&oracle->world->materials[hit->face->material].pbr,
                           .position =
                               vector_add(ray.origin, vector_scale(ray.direction, hit->distance)),
                           .normal = vector_scale(normal_at(hit), hit->is_front ? 1 : -1),
                           .to_eye = vector_scale(vector_normalize(ray.direction), -1)};
    const corner *a = hit->face->corners, *b = a + 1, *c = a + 2;
    const vector ab = vector_subtract(b->position, a->position),
                 ac = vector_subtract(c->position, a->position);
    const double area = (b->u - a->u) * (c->v - a->v) - (c->u - a->u) * (b->v - a->v);
    if (hit->face->is_textured) {
        point.along_u = vector_subtract(vector_scale(ab, (c->v - a->v) / area),
                                        vector_scale(ac, (b->v - a->v) / area));
        point.along_v = vector_subtract(vector_scale(ac, (b->u - a->u) / area),
                                        vector_scale(ab, (c->u - a->u) / area));
    }
    return point;
}

static void light_in_studio(double color[3], double passing[3], const oracle *oracle,
                            surface_point point)
{
    for (int i = 0; i < 3; i++)
        point.color[i] = color[2 - i];
    const response response = oracle_light(oracle->world, &point);
    for (int i = 0; i < 3; i++) {
        color[2 - i] = exp2f(oracle->look.exposure) * response.light[i];
        passing[2 - i] = response.passing[i];
    }
}

// Blue, green, red, and the texture's alpha. The studio's colours are linear. Only glass
// changes `passing`.
static void shade(double color[4], double passing[3], const oracle *oracle, const hit *hit,
                  double x, double y)
{
    const face *face = hit->face;
    const bool has_texture = face->is_textured && oracle->world->color_images[face->material][0];
    const float *diffuse = oracle->world->materials[face->material].base_color;
    memcpy(color, (double[]){0, 0, 0, !has_texture}, sizeof(double[4]));
    if (has_texture)
        sample_texture(color, oracle, hit, x, y);
    for (int i = 0; i < 3; i++) {
        const corner *corner = &face->corners[i];
        for (int channel = 0; channel < 3 && !has_texture; channel++) {
            const double stored =
                corner->color ? value_of(corner->color, channel, false) : diffuse[2 - channel];
            color[channel] +=
                hit->weights[i] *
                (oracle->look.shading == TUMBLE_STUDIO ? oracle_to_linear(stored) : stored);
        }
    }
    const vector normal = normal_at(hit);
    const surface_point point = point_at(oracle, hit, x, y);
    if (oracle->look.shading == TUMBLE_STUDIO && !point.pbr->is_unlit)
        light_in_studio(color, passing, oracle, point);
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

// Where a point of the scene is in the picture, in pixels.
static vector project(const oracle *oracle, vector point)
{
    const ray middle = ray_through(oracle, oracle->width / 2.0, oracle->height / 2.0);
    const double distance = vector_dot(vector_subtract(point, middle.origin), middle.direction);
    double place[2];
    for (int i = 0; i < 2; i++) {
        const ray next = ray_through(oracle, oracle->width / 2.0 + 1 - i, oracle->height / 2.0 + i);
        const vector step =
            vector_add(vector_subtract(next.origin, middle.origin),
                       vector_scale(vector_subtract(next.direction, middle.direction), distance));
        place[i] = vector_dot(vector_subtract(point, middle.origin), step) / vector_dot(step, step);
    }
    return (vector){oracle->width / 2.0 + place[0], oracle->height / 2.0 + place[1], 0};
}

// Where glass makes each channel look for the opaque surfaces, in pixels, and how frosted it is.
typedef struct sight {
    vector places[3];
    double frost;
    bool is_bent;
} sight;

// Snell's law turns the ray, which then goes as far as the glass is thick. The glass shows what the
// eye would see in line with that end.
static void refract(sight *sight, const oracle *oracle, const surface_point *point)
{
    const pbr *pbr = point->pbr;
    const double cosine = vector_dot(point->normal, point->to_eye);
    const vector aside =
        vector_normalize(vector_subtract(vector_scale(point->normal, cosine), point->to_eye));
    for (int channel = 0; channel < 3; channel++) {
        const double index = pbr->ior + (1.0 - channel) * (pbr->ior - 1) * pbr->dispersion / 20 / 2;
        const double angle = asin(sin(acos(cosine)) / index);
        const vector way = vector_subtract(vector_scale(aside, sin(angle)),
                                           vector_scale(point->normal, cos(angle)));
        const vector end = vector_add(point->position, vector_scale(way, pbr->thickness));
        sight->places[channel] =
            vector_add(sight->places[channel],
                       vector_subtract(project(oracle, end), project(oracle, point->position)));
    }
    sight->frost = fmax(sight->frost, pbr->roughness * fmin(2 * (pbr->ior - 1), 1));
    sight->is_bent = true;
}

// One channel of the opaque surfaces, which must be unlit and fill the picture, under a Gaussian
// blur. The blur doubles ten times from clear to frosted, where it is as wide as the picture is
// high. Returns a NaN if that blur reaches past the picture.
static double look_through(const oracle *oracle, const sight *sight, int channel)
{
    const double width = 1 + (exp2(10 * sight->frost) - 1) * oracle->height / 1024;
    const double deviation = sqrt(width * width * 5 / 12 - 0.25);
    double sum = 0, total = 0;
    for (int i = 0; i < 25; i++) {
        const int across = i % 5 - 2, down = i / 5 - 2;
        const double x = sight->places[channel].x + 1.1 * deviation * across,
                     y = sight->places[channel].y + 1.1 * deviation * down;
        if (fmin(x, y) < width || fmin(oracle->width - x, oracle->height - y) < width)
            return NAN;
        hit hits[MAX_HITS];
        const size_t count = trace(oracle, x, y, hits);
        double color[4], passing[3];
        shade(color, passing, oracle, &hits[count - 1], x, y);
        const double weight = exp(-1.1 * 1.1 * (across * across + down * down) / 2);
        sum += weight * color[channel];
        total += weight;
    }
    return sum / total;
}

// Only lit surfaces take the tone curve, so a pixel takes the share of the curve that they cover.
static uint32_t develop(const double light[3], double toned_share, bool is_studio)
{
    double toned[3] = {light[0], light[1], light[2]};
    oracle_tone_map(toned);
    uint32_t color = 0xff000000;
    for (int channel = 0; channel < 3; channel++) {
        const double shown =
            fmin(light[channel] + toned_share * (toned[channel] - light[channel]), 1);
        color |= (uint32_t)lround(255 * (is_studio ? oracle_to_stored(shown) : light[channel]))
                 << 8 * channel;
    }
    return color;
}

static double greatest(const double color[3])
{
    return fmax(color[0], fmax(color[1], color[2]));
}

// The background must be opaque.
verdict oracle_judge(const oracle *oracle, uint32_t column, uint32_t row)
{
    const double x = column + 0.5, y = row + 0.5;
    hit hits[MAX_HITS];
    const size_t count = trace(oracle, x, y, hits);
    verdict verdict = {.is_certain = is_steady(oracle, x, y, hits, count)};
    sight sight = {.places = {{x, y, 0}, {x, y, 0}, {x, y, 0}}};
    double sum[3] = {0}, through[3] = {1, 1, 1}, toned_share = 0;
    for (size_t i = 0; i < count && greatest(through) > 0; i++) {
        const material *material = &oracle->world->materials[hits[i].face->material];
        if (sight.is_bent && material->opacity == 1 && material->pbr.transmission == 0)
            break;
        double color[4], passing[3] = {0};
        shade(color, passing, oracle, &hits[i], x, y);
        verdict.is_certain &= fabs(color[3] - 0.5) > 0.03;
        if (color[3] < 0.5)
            continue;
        if (verdict.distance == 0) {
            verdict.distance = hits[i].distance;
            verdict.slack = distance_slack(oracle, &hits[i], x, y);
        }
        if (!material->pbr.is_unlit)
            toned_share += greatest(through) * material->opacity * (1 - greatest(passing));
        for (int channel = 0; channel < 3; channel++) {
            sum[channel] += through[channel] * material->opacity * color[channel];
            through[channel] *= 1 - material->opacity * (1 - passing[channel]);
        }
        const surface_point point = point_at(oracle, &hits[i], x, y);
        if (material->pbr.transmission > 0 && material->pbr.thickness + material->pbr.roughness > 0)
            refract(&sight, oracle, &point);
    }
    const bool is_studio = oracle->look.shading == TUMBLE_STUDIO;
    for (int channel = 0; channel < 3; channel++)
        sum[channel] += through[channel] *
                        (sight.is_bent ? look_through(oracle, &sight, channel)
                                       : value_of(oracle->look.background, channel, is_studio));
    verdict.is_certain &= !isnan(sum[0] + sum[1] + sum[2]);
    verdict.color = verdict.is_certain ? develop(sum, toned_share, is_studio) : 0;
    return verdict;
}
