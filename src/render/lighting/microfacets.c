#include "render/lighting/microfacets.h"

#include "math/float4.h"

enum { ALBEDO_SAMPLES = 96 };

// Sample `index` of a spiral that is even in both its height and its bearing.
static vector on_spiral(uint32_t index, double cosine)
{
    const double bearing = index * GOLDEN_ANGLE, sine = sqrt(1 - cosine * cosine);
    return (vector){sine * cos(bearing), sine * sin(bearing), cosine};
}

vector microfacets_normal(uint32_t index, uint32_t count, double alpha)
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
static float4 ggx_albedo(vector eye, double alpha, const vector bearings[ALBEDO_SAMPLES])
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
    return (float4){(float)scale, (float)bias} / ALBEDO_SAMPLES;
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
        const float4 ggx = ggx_albedo(eye, alpha, bearings);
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
