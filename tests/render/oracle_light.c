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

void oracle_light(double color[3], const pbr *pbr, vector normal, vector to_eye, double exposure)
{
    const lobe base = integrate(pbr->roughness, normal, to_eye);
    const lobe coat =
        pbr->clearcoat > 0 ? integrate(pbr->clearcoat_roughness, normal, to_eye) : base;
    const double coated = pbr->clearcoat * (0.04 * coat.scale + coat.bias), metal = pbr->metallic;
    for (int i = 0; i < 3; i++) {
        const double near = color[i] * sky(vector_scale(normal, 2.0 / 3), i);
        const double far =
            pbr->diffuse_transmission_color[i] * sky(vector_scale(normal, -2.0 / 3), i);
        const double matte = (1 - metal) * (1 - albedo(&base, 0.04)) *
                             (near + (far - near) * pbr->diffuse_transmission);
        const double gloss =
            albedo(&base, 0.04 + (color[i] - 0.04) * metal) * sky(base.direction, i);
        color[i] = exp2(exposure) * ((matte + gloss + pbr->emission[i]) * (1 - coated) +
                                     coated * sky(coat.direction, i));
    }
}
