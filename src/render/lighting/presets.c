// The built-in environments, which are painted when they are first wanted.
#include "render/lighting/environment.h"

#include "math/srgb.h"
#include "os/memory.h"

// The panoramas' widths in pixels. The studio has only soft shapes, and every run paints it.
enum { STUDIO_WIDTH = 320, SKY_WIDTH = 1024 };

// One row of a panorama. A pixel looks along (radius x its bearing's x, y, radius x its z).
typedef struct panorama_row {
    rgb *pixels;
    float (*bearings)[2];
    uint32_t width;
    float y, radius;
} panorama_row;

static vector ray_of(const panorama_row *row, uint32_t column)
{
    return (vector){row->radius * row->bearings[column][0], row->y,
                    row->radius * row->bearings[column][1]};
}

// Rises from 0 to 1 as `value` goes from -1 to 1, with no corner at either end.
static float smooth_step(float value)
{
    const float along = saturate(0.5f * value + 0.5f);
    return along * along * (3 - 2 * along);
}

static rgb blend(rgb from, rgb to, float share)
{
    return from + (to - from) * share;
}

// The studio is a grey room with softboxes. It is in the camera's axes, with x to the right, y up
// and z toward the viewer.

typedef struct softbox {
    vector direction;
    float half_width, half_height; // At a distance of 1.
    rgb radiance;
} softbox;

// A warm key from the upper left shows form, and a cool fill keeps the far side readable. The two
// rim lights behind the model set even a black model off from a dark background.
static const softbox softboxes[] = {
    {{-0.48, 0.60, 0.64}, 0.36f, 0.30f, {7.6f, 7.4f, 7.0f}},
    {{0.77, -0.05, 0.63}, 0.40f, 0.65f, {0.62f, 0.68f, 0.78f}},
    {{0.66, 0.42, -0.62}, 0.22f, 0.60f, {3.0f, 3.15f, 3.4f}},
    {{-0.72, 0.10, -0.69}, 0.16f, 0.60f, {1.7f, 1.75f, 1.85f}},
};

// The room's radiance at a height from -1 to 1. Polished metal looks like metal by the contrast
// that it mirrors, so the walls are brightest just above a sharp horizon, and the floor is darkest
// just below. A matte surface averages the two.
static float room_radiance(float height)
{
    const float above_horizon = height + 0.16f;
    const float floor = 0.045f + 0.14f * smooth_step(-3 * above_horizon - 1.2f);
    const float wall =
        0.13f + 0.5f * smooth_step(0.8f - 3.6f * above_horizon) + 0.1f * saturate(height);
    return floor + smooth_step(30 * above_horizon) * (wall - floor);
}

static void paint_softbox(const panorama_row *row, const softbox *box)
{
    const vector forward = vector_normalize(box->direction);
    const vector right = vector_normalize(vector_cross((vector){.y = 1}, forward)),
                 up = vector_cross(forward, right);
    for (uint32_t column = 0; column < row->width; column++) {
        const vector ray = ray_of(row, column);
        const float along = (float)vector_dot(ray, forward);
        if (along < 0.7f)
            continue;
        const float across = fabsf((float)vector_dot(ray, right)) / along,
                    down = fabsf((float)vector_dot(ray, up)) / along;
        row->pixels[column] += box->radiance * (smooth_step(16 * (box->half_width - across)) *
                                                smooth_step(16 * (box->half_height - down)));
    }
}

// The rim of a glass mirrors what is straight behind it. So a card hangs there, of a grey that
// shows on a white page and on a black one. Its edge is at this cosine from -z.
#define CARD_GREY 0.28f
#define CARD_COS 0.62f

static void paint_studio(const panorama_row *row)
{
    const float wall = room_radiance(row->y);
    for (uint32_t column = 0; column < row->width; column++) {
        const float cover = smooth_step(6 * ((float)-ray_of(row, column).z - CARD_COS));
        const float grey = wall + (CARD_GREY - wall) * cover;
        row->pixels[column] = (rgb){grey, grey, grey};
    }
    for (size_t i = 0; i < COUNT_OF(softboxes); i++)
        paint_softbox(row, &softboxes[i]);
}

// The other presets are skies over an empty plain, in the scene's axes with y up. The sun is to the
// left of the default camera. All their colours are radiances.
typedef struct sky {
    rgb zenith, horizon, ground;
    rgb sunlight; // What the sun adds to a white, matte surface that faces it.
    rgb glow;     // What the air adds right beside the sun.
    rgb cloud, cloud_shade;
    vector to_sun;
    float cloud_cover; // From 0 to 1.
} sky;

static const sky skies[] = {
    [TUMBLE_PRESET_DAYLIGHT] = {.zenith = {0.13f, 0.27f, 0.62f},
                                .horizon = {0.62f, 0.72f, 0.84f},
                                .ground = {0.23f, 0.22f, 0.20f},
                                .to_sun = {-0.10, 0.74, 0.66},
                                .sunlight = {0.80f, 0.72f, 0.58f},
                                .glow = {0.8f, 0.7f, 0.5f},
                                .cloud = {0.95f, 0.94f, 0.92f},
                                .cloud_shade = {0.62f, 0.65f, 0.72f},
                                .cloud_cover = 0.36f},
    [TUMBLE_PRESET_SUNSET] = {.zenith = {0.13f, 0.19f, 0.40f},
                              .horizon = {0.72f, 0.44f, 0.32f},
                              .ground = {0.135f, 0.11f, 0.105f},
                              .to_sun = {-0.30, 0.24, 0.92},
                              .sunlight = {0.90f, 0.52f, 0.22f},
                              .glow = {1.8f, 0.85f, 0.22f},
                              .cloud = {0.85f, 0.50f, 0.38f},
                              .cloud_shade = {0.30f, 0.24f, 0.32f},
                              .cloud_cover = 0.40f},
    [TUMBLE_PRESET_OVERCAST] = {.zenith = {1.0f, 1.02f, 1.06f},
                                .horizon = {0.66f, 0.68f, 0.71f},
                                .ground = {0.18f, 0.18f, 0.18f},
                                .to_sun = {-0.10, 0.74, 0.66},
                                .glow = {1.5f, 1.46f, 1.38f},
                                .cloud = {0.86f, 0.88f, 0.92f},
                                .cloud_shade = {0.56f, 0.58f, 0.63f},
                                .cloud_cover = 0.75f},
};

// In radians. This is far wider than the real sun, so that a polished surface shows a highlight.
#define SUN_RADIUS 0.045f

// A number from 0 to 1 that looks random.
static float lattice_value(int32_t x, int32_t y)
{
    uint32_t bits = (uint32_t)x * 0x9e3779b1u + (uint32_t)y * 0x85ebca77u;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
    return (float)((bits ^ bits >> 13) & UINT16_MAX) / UINT16_MAX;
}

// Value noise, from 0 to 1: the lattice's values, joined smoothly. Neither x nor y is negative.
static float noise(float x, float y)
{
    const int32_t column = (int32_t)x, row = (int32_t)y;
    const float across = smooth_step(2 * (x - (float)column) - 1),
                down = smooth_step(2 * (y - (float)row) - 1);
    float sides[2];
    for (int32_t i = 0; i < 2; i++)
        sides[i] = lattice_value(column, row + i) * (1 - across) +
                   lattice_value(column + 1, row + i) * across;
    return sides[0] + (sides[1] - sides[0]) * down;
}

// The clouds' thickness, from 0 to 1, where a rising ray meets their layer. Each octave of noise
// is twice as fine and half as strong as the one before.
static float cloud_thickness(vector ray)
{
    const float distance = 1.3f / ((float)ray.y + 0.12f);
    float x = (float)ray.x * distance + 20, y = (float)ray.z * distance + 20, sum = 0;
    for (int32_t strength = 16; strength > 0; strength /= 2, x *= 2.03f, y *= 2.03f)
        sum += noise(x, y) * (float)strength;
    return sum / 31;
}

// Falls from 1 at a `value` of 0 to a half at `width`, and on toward 0.
static float falloff(float value, float width)
{
    return width / (width + value);
}

static rgb sky_radiance(const sky *sky, vector to_sun, vector ray)
{
    const float height = (float)ray.y, from_sun = 1 - (float)vector_dot(ray, to_sun);
    const rgb glow = sky->glow * falloff(from_sun, 0.04f);
    if (height < 0)
        return blend(sky->ground, sky->horizon + glow, 0.6f * falloff(height * height, 0.0006f));
    rgb color = blend(sky->zenith, sky->horizon, falloff(height * height, 0.04f));
    const float excess = cloud_thickness(ray) + 0.6f * sky->cloud_cover - 0.8f;
    color = blend(color, blend(sky->cloud, sky->cloud_shade, smooth_step(7 * excess - 1)),
                  smooth_step(11 * excess) * smooth_step(12 * height - 1.2f));
    // A disc's solid angle is pi times the square of its radius, and 1 - cosine is half that
    // square.
    const float squared = SUN_RADIUS * SUN_RADIUS;
    return color + glow + sky->sunlight * (smooth_step(3 - 6 * from_sun / squared) / squared);
}

static void paint_sky(const panorama_row *row, const sky *sky)
{
    const vector to_sun = vector_normalize(sky->to_sun);
    for (uint32_t column = 0; column < row->width; column++)
        row->pixels[column] = sky_radiance(sky, to_sun, ray_of(row, column));
}

bool preset_paint(image *panorama, tumble_preset preset)
{
    const uint32_t width = preset == TUMBLE_PRESET_STUDIO ? STUDIO_WIDTH : SKY_WIDTH;
    if (!image_allocate(panorama, width, width / 2, NULL))
        return false;
    rgb pixels[SKY_WIDTH];
    float bearings[SKY_WIDTH][2];
    for (uint32_t column = 0; column < width; column++)
        sphere_map_bearing(bearings[column], (column + 0.5) / width);
    for (uint32_t y = 0; y < panorama->height; y++) {
        const double from_top = M_PI * (y + 0.5) / panorama->height;
        const panorama_row row = {pixels, bearings, width, (float)cos(from_top),
                                  (float)sin(from_top)};
        if (preset == TUMBLE_PRESET_STUDIO)
            paint_studio(&row);
        else
            paint_sky(&row, &skies[preset]);
        panorama_pack(panorama->pixels + (size_t)y * width, (const float *)pixels, 4, width);
    }
    return true;
}
