#include "render/oracle_light.h"

enum { SAMPLES = 233, SKY_WIDTH = 128, SKY_HEIGHT = 64 };

// Each channel is brightest along an axis of its own, so that a wrong turn shows. The sky is linear
// in the direction, and so any mean of it is its value at the mean direction.
static double sky(vector direction, int channel)
{
    return 0.7 + 0.5 * (double[]){direction.x, direction.y, direction.z}[channel];
}

tumble_environment *oracle_sky(void)
{
    static float pixels[SKY_HEIGHT * SKY_WIDTH][3];
    for (int i = 0; i < SKY_HEIGHT * SKY_WIDTH; i++) {
        const int row = i / SKY_WIDTH;
        const double east = 2 * M_PI * ((i % SKY_WIDTH + 0.5) / SKY_WIDTH - 0.5),
                     north = M_PI * (0.5 - (row + 0.5) / SKY_HEIGHT);
        const vector direction = {cos(north) * cos(east), sin(north), cos(north) * sin(east)};
        for (int channel = 0; channel < 3; channel++)
            pixels[i][channel] = (float)sky(direction, channel);
    }
    return tumble_environment_create((const float *)pixels, SKY_WIDTH, SKY_HEIGHT, NULL);
}

double oracle_to_linear(double stored)
{
    return stored <= 0.04045 ? stored / 12.92 : pow((stored + 0.055) / 1.055, 2.4);
}

double oracle_to_stored(double linear)
{
    return linear <= 0.0031308 ? linear * 12.92 : 1.055 * pow(linear, 1 / 2.4) - 0.055;
}

// The two halves of the split sum: the albedo is F0 x scale + bias, and the light is the sky's at
// `direction`.
typedef struct lobe {
    double scale, bias;
    vector direction;
} lobe;

static double smith_lambda(double cosine, double alpha)
{
    return (sqrt(1 + alpha * alpha * (1 / (cosine * cosine) - 1)) - 1) / 2;
}

static lobe integrate(double roughness, vector normal, vector to_eye)
{
    const double alpha = roughness * roughness, view = fabs(vector_dot(normal, to_eye));
    double scale = 0, bias = 0, weight = 0, cosine = 0;
    for (int i = 0; i < SAMPLES; i++) {
        const double fraction = (i + 0.5) / SAMPLES,
                     z = sqrt((1 - fraction) / (1 + (alpha * alpha - 1) * fraction));
        const double head_on = fmax(2 * z * z - 1, 0);
        weight += head_on;
        cosine += head_on * head_on;
        const double facing = sqrt((1 - view * view) * (1 - z * z)) * cos(i * 2.399963) + view * z,
                     light = 2 * facing * z - view;
        if (light <= 0)
            continue;
        const double share = facing / (z * view) /
                             (1 + smith_lambda(view, alpha) + smith_lambda(light, alpha)) / SAMPLES;
        const double fresnel = pow(1 - facing, 5);
        scale += share * (1 - fresnel);
        bias += share * fresnel;
    }
    const vector mirrored =
        vector_subtract(vector_scale(normal, 2 * vector_dot(normal, to_eye)), to_eye);
    const vector peak =
        vector_add(vector_scale(mirrored, 1 - alpha * alpha), vector_scale(normal, alpha * alpha));
    return (lobe){scale, bias, vector_scale(vector_normalize(peak), cosine / weight)};
}

// With the light that bounces more than once.
static double albedo(const lobe *lobe, double f0)
{
    const double mean_fresnel = f0 + (1 - f0) / 21;
    double sum = 0, bounce = f0 * lobe->scale + lobe->bias;
    for (int i = 0; i < 40; i++) {
        sum += bounce;
        bounce *= mean_fresnel * (1 - lobe->scale - lobe->bias);
    }
    return sum;
}

// As the specification of Khronos PBR Neutral gives it.
void oracle_tone_map(double color[3])
{
    const double least = fmin(color[0], fmin(color[1], color[2]));
    const double offset = least < 0.08 ? least - least * least / 0.16 : 0.04;
    const double peak = fmax(color[0], fmax(color[1], color[2])) - offset;
    const double new_peak = peak < 0.76 ? peak : 1 - 0.24 * 0.24 / (peak + 1 - 2 * 0.76);
    const double kept = 1 / (0.15 * (peak - new_peak) + 1);
    for (int i = 0; i < 3; i++)
        color[i] = (color[i] - offset) * new_peak / peak * kept + new_peak * (1 - kept);
}

static double mix(double from, double to, double share)
{
    return from + (to - from) * share;
}

static double schlick(double f0, double cosine)
{
    return mix(f0, 1, pow(1 - cosine, 5));
}

static double f0_between(double index, double other)
{
    return pow((index - other) / (index + other), 2);
}

// How much two rays whose paths differ by `path` metres, and by `shift` radians more, add to one
// channel. The eye's sensitivities are Gaussians over the wavenumber, as Belcour and Barla fit
// them.
static double fringe(double path, double shift, int channel)
{
    static const struct {
        int axis;
        double height, middle, variance;
    } peaks[] = {{0, 5.4856e-13, 1.6810e6, 4.3278e9},
                 {0, 9.7470e-14, 2.2399e6, 4.5282e9},
                 {1, 4.4201e-13, 1.7953e6, 9.3046e9},
                 {2, 5.2481e-13, 2.2084e6, 6.6121e9}};
    static const double from_xyz[3][3] = {
        {3.24045, -1.53714, -0.49853}, {-0.96927, 1.87601, 0.04156}, {0.05564, -0.20403, 1.05723}};
    const double phase = 2 * M_PI * path;
    double sum = 0;
    for (int i = 0; i < 4; i++)
        sum += from_xyz[channel][peaks[i].axis] * peaks[i].height *
               sqrt(2 * M_PI * peaks[i].variance) * cos(peaks[i].middle * phase + shift) *
               exp(-phase * phase * peaks[i].variance);
    return sum / 1.0685e-7;
}

// Airy's sum, to the two orders of interference that KHR_materials_iridescence keeps.
static double film_reflectance(const pbr *pbr, double f0, double cosine, int channel)
{
    const double index = pbr->film_ior, root = sqrt(fmin(f0, 0.9999)),
                 base = (1 + root) / (1 - root);
    const double inside = cos(asin(sqrt(1 - cosine * cosine) / index));
    const double outer = schlick(f0_between(index, 1), cosine),
                 inner = schlick(f0_between(base, index), inside);
    const double bounced = pow(1 - outer, 2) * inner / (1 - outer * inner);
    const double path = 2e-9 * index * pbr->film_thickness[0] * inside;
    double sum = outer + bounced;
    for (int order = 1; order <= 2; order++)
        sum += 2 * (bounced - (1 - outer)) * pow(outer * inner, order / 2.0) *
               fringe(order * path, base < index ? 0 : order * M_PI, channel);
    return fmin(fmax(sum, 0), 1);
}

// What the sky and the lamps both need to know of a point's material.
typedef struct finish {
    double f0[3], film[3], most_film;
    double anisotropy;
    vector grain, groove;
} finish;

static vector without(vector v, vector unit)
{
    return vector_subtract(v, vector_scale(unit, vector_dot(v, unit)));
}

static finish finish_at(const surface_point *point)
{
    const pbr *pbr = point->pbr;
    finish finish = {0};
    const double cosine = fabs(vector_dot(point->normal, point->to_eye));
    for (int i = 0; i < 3; i++) {
        finish.f0[i] = mix(0.04, point->color[i], pbr->metallic);
        if (pbr->iridescence > 0)
            finish.film[i] = film_reflectance(pbr, finish.f0[i], cosine, i);
        finish.most_film = fmax(finish.most_film, finish.film[i]);
    }
    const bool has_grain = vector_length(point->along_u) > 0;
    const vector tangent =
        vector_normalize(without(has_grain ? point->along_u : (vector){1, 0, 0}, point->normal));
    const vector left = vector_cross(point->normal, tangent);
    const double turn =
        vector_dot(vector_cross(point->along_u, point->along_v), point->normal) < 0 ? -1 : 1;
    finish.anisotropy = has_grain ? pbr->anisotropy : 0;
    finish.grain = vector_add(vector_scale(tangent, cosf(pbr->anisotropy_angle)),
                              vector_scale(left, turn * sinf(pbr->anisotropy_angle)));
    finish.groove = vector_cross(point->normal, finish.grain);
    return finish;
}

// The normal about which KHR_materials_anisotropy reflects an environment.
static vector bent_normal(const surface_point *point, const finish *finish)
{
    const double straight = pow(1 - finish->anisotropy * (1 - point->pbr->roughness), 4);
    return vector_normalize(vector_add(
        vector_scale(vector_normalize(without(point->to_eye, finish->groove)), 1 - straight),
        vector_scale(point->normal, straight)));
}

// GGX with Smith's height-correlated masking, times the lamp's cosine.
static double glint(const surface_point *point, const finish *finish, vector to_lamp,
                    double roughness, double anisotropy)
{
    const double narrow = roughness * roughness, wide = mix(narrow, 1, anisotropy * anisotropy);
    const vector half = vector_normalize(vector_add(to_lamp, point->to_eye));
    const double spread = pow(vector_dot(half, finish->grain) / wide, 2) +
                          pow(vector_dot(half, finish->groove) / narrow, 2) +
                          pow(vector_dot(half, point->normal), 2);
    double masking = 1;
    for (int i = 0; i < 2; i++) {
        const vector way = i ? to_lamp : point->to_eye;
        const double x = vector_dot(way, finish->grain), y = vector_dot(way, finish->groove);
        masking +=
            smith_lambda(vector_dot(way, point->normal), hypot(x * wide, y * narrow) / hypot(x, y));
    }
    return vector_dot(to_lamp, point->normal) <= 0
               ? 0
               : 1 / (M_PI * wide * narrow * spread * spread * masking * 4 *
                      fabs(vector_dot(point->to_eye, point->normal)));
}

// The illuminance of a surface that faces the lamp, as KHR_lights_punctual gives it.
static double illuminance(const placed_lamp *placed, vector at, vector *to_lamp)
{
    const lamp *lamp = &placed->lamp;
    *to_lamp = placed->back;
    if (lamp->kind == LAMP_DIRECTIONAL)
        return lamp->intensity;
    const double distance = vector_length(vector_subtract(placed->position, at));
    *to_lamp = vector_normalize(vector_subtract(placed->position, at));
    const double window = lamp->range > 0 ? fmax(1 - pow(distance / lamp->range, 4), 0) : 1;
    const double cone = lamp->kind == LAMP_SPOT
                            ? (vector_dot(*to_lamp, placed->back) - cosf(lamp->outer_angle)) /
                                  (cosf(lamp->inner_angle) - cosf(lamp->outer_angle))
                            : 1;
    return lamp->intensity * window * pow(fmin(fmax(cone, 0), 1) / distance, 2);
}

static void add_lamp(double light[3], const placed_lamp *lamp, const surface_point *point,
                     const finish *finish)
{
    const pbr *pbr = point->pbr;
    vector to_lamp;
    const double strength = illuminance(lamp, point->position, &to_lamp);
    const double cosine = vector_dot(point->normal, to_lamp);
    // Light from the far side meets no microfacet of the near side.
    const double facet =
        cosine > 0 ? vector_dot(to_lamp, vector_normalize(vector_add(to_lamp, point->to_eye))) : 1;
    const double gloss = glint(point, finish, to_lamp, pbr->roughness, finish->anisotropy);
    const double coat =
        pbr->clearcoat > 0 ? glint(point, finish, to_lamp, pbr->clearcoat_roughness, 0) : 0;
    const double coated =
        pbr->clearcoat * schlick(0.04, fabs(vector_dot(point->normal, point->to_eye)));
    const double entering = (1 - pbr->metallic) * (1 - pbr->transmission) *
                            (1 - mix(schlick(0.04, facet), finish->most_film, pbr->iridescence));
    for (int i = 0; i < 3; i++) {
        const double matte =
            mix(point->color[i] * fmax(cosine, 0),
                pbr->diffuse_transmission_color[i] * fmax(-cosine, 0), pbr->diffuse_transmission);
        const double fresnel =
            mix(schlick(finish->f0[i], facet), finish->film[i], pbr->iridescence);
        light[i] += strength * lamp->lamp.color[i] *
                    mix(entering * matte / M_PI + fresnel * gloss, coat, coated);
    }
}

response oracle_light(const world *world, const surface_point *point)
{
    const pbr *pbr = point->pbr;
    const vector normal = point->normal, to_eye = point->to_eye;
    const finish finish = finish_at(point);
    lobe base = integrate(pbr->roughness, normal, to_eye);
    if (finish.anisotropy > 0)
        base.direction = integrate(pbr->roughness, bent_normal(point, &finish), to_eye).direction;
    const lobe coat =
        pbr->clearcoat > 0 ? integrate(pbr->clearcoat_roughness, normal, to_eye) : base;
    const double coated = pbr->clearcoat * (0.04 * coat.scale + coat.bias);
    const double entering =
        (1 - pbr->metallic) * (1 - mix(albedo(&base, 0.04), finish.most_film, pbr->iridescence));
    response response;
    for (int i = 0; i < 3; i++) {
        const double near = point->color[i] * sky(vector_scale(normal, 2.0 / 3), i);
        const double far =
            pbr->diffuse_transmission_color[i] * sky(vector_scale(normal, -2.0 / 3), i);
        const double matte =
            entering * (1 - pbr->transmission) * mix(near, far, pbr->diffuse_transmission);
        const double gloss = mix(albedo(&base, finish.f0[i]), finish.film[i], pbr->iridescence) *
                             sky(base.direction, i);
        response.light[i] = mix(matte + gloss + pbr->emission[i], sky(coat.direction, i), coated);
        response.passing[i] = entering * pbr->transmission * point->color[i] *
                              expf(-pbr->absorption[i]) * (1 - coated);
    }
    for (uint32_t i = 0; i < world->lamp_count; i++)
        add_lamp(response.light, &world->lamps[i], point, &finish);
    return response;
}
