#include "render/channels.h"

#include "camera/camera.h"
#include "model/attribute.h"
#include "os/memory.h"

#include <tumble/inspect.h>

static uint32_t blend(uint32_t from, uint32_t to, double share)
{
    uint32_t color = 0;
    for (int shift = 0; shift < 24; shift += 8)
        color |= (uint32_t)lround((from >> shift & 255) * (1 - share) + (to >> shift & 255) * share)
                 << shift;
    return color;
}

// The ramp's brightness rises all the way, so that heights can be read from a grey print too.
static uint32_t height_color(double fraction)
{
    static const uint32_t stops[] = {0x3a2a7a, 0x2f6fb8, 0x1fb0a4, 0x8fd650, 0xfff07a};
    const size_t last = COUNT_OF(stops) - 1;
    const double place = fraction * (double)last;
    const size_t stop = (size_t)fmin(place, (double)last - 1);
    return blend(stops[stop], stops[stop + 1], place - (double)stop);
}

// Hues a golden section apart, so that near numbers are never alike.
static uint32_t distinct_color(uint32_t number)
{
    const double hue = 0.58 + number * 0.381966, middle = 165 + 20 * (number % 3);
    uint32_t color = 0;
    for (int i = 0; i < 3; i++)
        color =
            color << 8 | (uint32_t)fmin(255, middle + 75 * cos(2 * M_PI * (hue - (double)i / 3)));
    return color;
}

// The classes of the ASPRS's LAS format, in the colours that survey software usually gives them.
static uint32_t class_color(uint32_t number)
{
    static const uint32_t colors[] = {0xa8a8a8, 0xc8c8c8, 0xa9793f, 0xa5dc73, 0x5cb84a, 0x2a8540,
                                      0xe8603c, 0xff4fd8, 0xffe45c, 0x3f8fe8, 0x8d5ac8, 0xe6dcc3};
    return number < COUNT_OF(colors) ? colors[number] : distinct_color(number);
}

uint32_t tumble_channel_color(tumble_channel channel, double value)
{
    const uint32_t number = value > 0 ? (uint32_t)fmod(fmin(value, UINT32_MAX), CHANNEL_SHADES) : 0;
    const double fraction = value > 0 ? fmin(value, 1) : 0;
    switch (channel) {
    case TUMBLE_CHANNEL_FACING:
        return number ? 0xf0524a : 0x4f8cf5;
    case TUMBLE_CHANNEL_PARTS:
        return distinct_color(number);
    case TUMBLE_CHANNEL_CLASS:
        return class_color(number);
    case TUMBLE_CHANNEL_HEIGHT:
        return height_color(fraction);
    case TUMBLE_CHANNEL_DEFECTS:
        return (const uint32_t[FACE_DEFECT_COUNT]){
            0xcccccc, TUMBLE_COLOR_INVERTED, TUMBLE_COLOR_OVERHANG, TUMBLE_COLOR_THIN,
            TUMBLE_COLOR_INTERSECTING}[number % FACE_DEFECT_COUNT];
    case TUMBLE_CHANNEL_DEVIATION:
        return blend(0xe4e4e4, value < 0 ? 0x2050e0 : 0xe02820, sqrt(fmin(fabs(value), 1)));
    default:
        return blend(0, 0xffffff, fraction);
    }
}

void channel_scale_create(channel_scale *scale, const pose *pose, const tumble_camera *camera,
                          const tumble_look *look)
{
    const bool is_fraction =
        look->channel == TUMBLE_CHANNEL_HEIGHT || look->channel == TUMBLE_CHANNEL_INTENSITY;
    for (int i = 0; i < CHANNEL_SHADES; i++) {
        const double root = (double)i / MIDDLE_SHADE - 1;
        const double value = look->channel == TUMBLE_CHANNEL_DEVIATION ? root * fabs(root)
                             : is_fraction                             ? i / (CHANNEL_SHADES - 1.0)
                                                                       : i;
        scale->shades[i] = 0xff000000 | tumble_channel_color(look->channel, value);
    }
    const vector up = camera_up(camera);
    double low = look->height_range[0], span = look->height_range[1] - low;
    if (span == 0) {
        span = 2 * bounds_reach(pose->bounds, up);
        low = vector_dot(up, bounds_center(pose->bounds)) - span / 2;
    }
    scale->up = vector_scale(up, span != 0 ? 1 / span : 0);
    scale->offset = span != 0 ? -low / span : 0.5;
}
