#include "render/lighting/microfacets.h"

#include <assert.h>

enum { ALBEDO_SAMPLES = 96 };

// Sample `index` of a spiral that is even in both its height and its bearing.
static vector on_spiral(uint32_t index, double cosine)
{
    const double bearing = index * GOLDEN_ANGLE, sine = sqrt(1 - cosine * cosine);
    return (vector){sine * cos(bearing), sine * sin(bearing), cosine};
}

// A microfacet's normal, with the density D(h) h.z.
static vector ggx_normal(uint32_t index, uint32_t count, double alpha)
{
    const double fraction = (index + 0.5) / count;
    return on_spiral(index, sqrt((1 - fraction) / (1 + (alpha * alpha - 1) * fraction)));
}

// A fibre's normal for sheen, from Estevez and Kulla, "Production Friendly Microfacet Sheen BRDF"
// (2017).
static vector charlie_normal(uint32_t index, uint32_t count, double alpha)
{
    const double sine = pow((index + 0.5) / count, alpha / (2 * alpha + 1));
    return on_spiral(index, sqrt(1 - sine * sine));
}

// Smith's term for one direction, without the factors that cancel.
static double slant(double cosine, double alpha)
{
    return sqrt(cosine * cosine * (1 - alpha * alpha) + alpha * alpha);
}

// Only microfacets that the eye can see are sampled, as in Dupuy and Benyoub, "Sampling Visible GGX
// Normals with Spherical Caps" (2023). No sample then weighs more than 1, and nor can the albedo.
static rgb ggx_albedo(vector eye, double alpha, const vector bearings[ALBEDO_SAMPLES])
{
    const vector stretched = vector_normalize((vector){alpha * eye.x, 0, eye.z});
    const double eye_slant = slant(eye.z, alpha);
    double scale = 0, bias = 0;
    for (uint32_t i = 0; i < ALBEDO_SAMPLES; i++) {
        const double rise = (i + 0.5) / ALBEDO_SAMPLES * (1 + stretched.z), z = rise - stretched.z;
        const double radius = sqrt(1 - z * z);
        const vector normal = vector_normalize((vector){
            alpha * (radius * bearings[i].x + stretched.x), alpha * radius * bearings[i].y, rise});
        const double facing = vector_dot(eye, normal), light = 2 * facing * normal.z - eye.z;
        if (light <= 0)
            continue;
        const double weight =
            light * (eye.z + eye_slant) / (light * eye_slant + eye.z * slant(light, alpha));
        const double away = 1 - facing, fresnel = away * away * away * away * away;
        scale += weight * (1 - fresnel);
        bias += weight * fresnel;
    }
    return (rgb){(float)scale, (float)bias} / ALBEDO_SAMPLES;
}

enum { SHADOWING_STEPS = 32 };

// The fibres of one roughness: some normals, and Smith's lambda at even steps of the cosine.
typedef struct fibres {
    vector normals[ALBEDO_SAMPLES];
    double lambdas[SHADOWING_STEPS + 1];
} fibres;

// The curve that Estevez and Kulla fitted to the logarithm of lambda, for cosines up to a half.
static double charlie_shadowing(double cosine, double alpha)
{
    static const double rough[5] = {21.5473, 3.82987, 0.19823, -1.97760, -4.32054},
                        smooth[5] = {25.3245, 3.32435, 0.16801, -1.27393, -4.85967};
    double k[5];
    for (int i = 0; i < 5; i++)
        k[i] = rough[i] + (smooth[i] - rough[i]) * (1 - alpha) * (1 - alpha);
    return k[0] / (1 + k[1] * pow(cosine, k[2])) + k[3] * cosine + k[4];
}

static void make_fibres(fibres *fibres, double alpha)
{
    for (uint32_t i = 0; i < ALBEDO_SAMPLES; i++)
        fibres->normals[i] = charlie_normal(i, ALBEDO_SAMPLES, alpha);
    for (int i = 0; i <= SHADOWING_STEPS; i++) {
        const double cosine = (double)i / SHADOWING_STEPS;
        fibres->lambdas[i] = exp(cosine < 0.5 ? charlie_shadowing(cosine, alpha)
                                              : 2 * charlie_shadowing(0.5, alpha) -
                                                    charlie_shadowing(1 - cosine, alpha));
    }
}

static float sheen_albedo(vector eye, const fibres *fibres)
{
    const double eye_lambda = fibres->lambdas[lround(eye.z * SHADOWING_STEPS)];
    double sum = 0;
    for (const vector *normal = fibres->normals; normal < fibres->normals + ALBEDO_SAMPLES;
         normal++) {
        const double facing = vector_dot(eye, *normal), light = 2 * facing * normal->z - eye.z;
        if (light > 0)
            sum += facing / (normal->z * eye.z) /
                   (1 + eye_lambda + fibres->lambdas[(int)(light * SHADOWING_STEPS + 0.5)]);
    }
    return (float)(sum / ALBEDO_SAMPLES);
}

// Solves four equations by Gauss-Jordan elimination, for each term's right-hand side. The equations
// of least squares need no pivoting.
static albedo_row solve(double equations[4][4 + ALBEDO_TERM_COUNT])
{
    for (int pivot = 0; pivot < 4; pivot++) {
        for (int row = 0; row < 4; row++) {
            const double factor = equations[row][pivot] / equations[pivot][pivot];
            for (int i = 0; row != pivot && i < 4 + ALBEDO_TERM_COUNT; i++)
                equations[row][i] -= factor * equations[pivot][i];
        }
    }
    albedo_row fit;
    for (int term = 0; term < ALBEDO_TERM_COUNT; term++)
        for (int i = 0; i < 4; i++)
            fit.terms[term][i] = (float)(equations[i][4 + term] / equations[i][i]);
    return fit;
}

// Fits the terms by least squares. An angle of view is weighted by how much of a sphere's picture
// is seen at that angle.
static albedo_row fit_albedo(double roughness, const vector bearings[ALBEDO_SAMPLES])
{
    enum { ANGLES = 16 };
    const double alpha = fmax(roughness * roughness, 1e-4);
    fibres fibres;
    make_fibres(&fibres, alpha);
    double equations[4][4 + ALBEDO_TERM_COUNT] = {0};
    for (int angle = 0; angle < ANGLES; angle++) {
        const double cosine = (angle + 0.5) / ANGLES, t = 1 - cosine;
        const vector eye = {sqrt(1 - cosine * cosine), 0, cosine};
        const rgb ggx = ggx_albedo(eye, alpha, bearings);
        const double values[4 + ALBEDO_TERM_COUNT] = {
            1, t * t, pow(t, 4), pow(t, 5), ggx[0], ggx[1], sheen_albedo(eye, &fibres)};
        for (int row = 0; row < 4; row++)
            for (int i = 0; i < 4 + ALBEDO_TERM_COUNT; i++)
                equations[row][i] += cosine * values[row] * values[i];
    }
    return solve(equations);
}

// A few roughnesses are fitted, and the rows between them are interpolated.
void microfacets_fit_albedo(albedo_row rows[ALBEDO_ROWS])
{
    enum { STEP = 15 };
    vector bearings[ALBEDO_SAMPLES];
    for (uint32_t i = 0; i < ALBEDO_SAMPLES; i++)
        bearings[i] = on_spiral(i, 0);
    for (int row = 0; row < ALBEDO_ROWS; row += STEP)
        rows[row] = fit_albedo(row / (ALBEDO_ROWS - 1.0), bearings);
    for (int row = 0; row < ALBEDO_ROWS - 1; row++) {
        const albedo_row before = rows[row - row % STEP], after = rows[row - row % STEP + STEP];
        const float share = (float)(row % STEP) / STEP;
        for (int term = 0; term < ALBEDO_TERM_COUNT; term++)
            for (int i = 0; i < 4; i++)
                rows[row].terms[term][i] =
                    (1 - share) * before.terms[term][i] + share * after.terms[term][i];
    }
}

// A direction to sample, with the normal along z, and the map whose nodes are as far apart as the
// samples are around that direction.
typedef struct tap {
    float x, y, z;
    sphere_map map;
} tap;

// Filtered importance sampling, from Křivánek and Colbert, "Real-time Shading with Filtered
// Importance Sampling" (2008). Returns the number of taps that are above the surface.
static uint32_t place_taps(tap *taps, uint32_t count, double alpha, const sphere_map *pyramid,
                           int32_t pyramid_height)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        const vector normal = ggx_normal(i, count, alpha),
                     light = vector_subtract(vector_scale(normal, 2 * normal.z), (vector){.z = 1});
        const double root = alpha / (normal.z * normal.z * (alpha * alpha - 1) + 1);
        const double solid_angle = 4 * M_PI / (root * root * count);
        int32_t level = 0;
        while (level + 1 < pyramid_height &&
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

void microfacets_prefilter(sphere_map blurred, const sphere_map *pyramid, int32_t pyramid_height,
                           double roughness, uint32_t sample_count)
{
    assert(sample_count > 0 && sample_count <= PREFILTER_MAX_SAMPLES && pyramid_height > 0);
    tap taps[PREFILTER_MAX_SAMPLES];
    const uint32_t count =
        place_taps(taps, sample_count, roughness * roughness, pyramid, pyramid_height);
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
