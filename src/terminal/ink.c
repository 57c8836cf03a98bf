#include "terminal/ink.h"

#include <SDL_stdinc.h>

// The 256 colours are 16 that follow the user's theme, a 6x6x6 cube, and 24 greys.
enum { BRIGHT = 8, FIRST_CUBE = 16, FIRST_GRAY = 232, GRAY_COUNT = 24 };

static int cube_step(int value)
{
    return value < 48 ? 0 : value < 115 ? 1 : (value - 35) / 40;
}

static int cube_value(int step)
{
    return step == 0 ? 0 : 55 + 40 * step;
}

static int nearest_of_256(const int channels[3])
{
    const int mean = (channels[0] + channels[1] + channels[2]) / 3;
    const int gray = SDL_clamp((mean - 3) / 10, 0, GRAY_COUNT - 1), gray_value = 8 + 10 * gray;
    int cube = 0, cube_error = 0, gray_error = 0;
    for (int i = 0; i < 3; i++) {
        const int step = cube_step(channels[i]), value = cube_value(step);
        cube = 6 * cube + step;
        cube_error += (channels[i] - value) * (channels[i] - value);
        gray_error += (channels[i] - gray_value) * (channels[i] - gray_value);
    }
    // The cube is so coarse that a faint tint would come out as blotches of pink and green.
    return 2 * cube_error <= gray_error ? FIRST_CUBE + cube : FIRST_GRAY + gray;
}

// Themes disagree on the values of these, so go by hue and brightness, not by distance.
static int nearest_of_16(const int channels[3])
{
    enum { BLACK = 0, WHITE = 7 };
    const int high = SDL_max(channels[0], SDL_max(channels[1], channels[2]));
    const int low = SDL_min(channels[0], SDL_min(channels[1], channels[2]));
    if (high < 64)
        return BLACK;
    if (high - low < high / 3)
        return high < 150 ? BRIGHT + BLACK : high < 215 ? WHITE : BRIGHT + WHITE;
    int hue = 0;
    for (int i = 0; i < 3; i++)
        hue |= (3 * channels[i] > high + 2 * low) << i;
    return high < 215 ? hue : BRIGHT + hue;
}

ink ink_nearest(uint32_t color, color_depth depth)
{
    const int channels[3] = {(uint8_t)(color >> 16), (uint8_t)(color >> 8), (uint8_t)color};
    switch (depth) {
    case COLORS_16:
        return INK_INDEXED | (ink)nearest_of_16(channels);
    case COLORS_256:
        return INK_INDEXED | (ink)nearest_of_256(channels);
    case COLORS_TRUE:
        return INK_DIRECT | (color & 0xffffff);
    default:
        return INK_DEFAULT;
    }
}

void ink_write(FILE *stream, ink ink, bool background)
{
    const unsigned base = background ? 40 : 30, low = ink & 0xff;
    if (ink == INK_DEFAULT)
        fprintf(stream, "%u", base + 9);
    else if (ink & INK_DIRECT)
        fprintf(stream, "%u;2;%u;%u;%u", base + 8, ink >> 16 & 0xff, ink >> 8 & 0xff, low);
    else if (low >= FIRST_CUBE)
        fprintf(stream, "%u;5;%u", base + 8, low);
    else
        fprintf(stream, "%u", low < BRIGHT ? base + low : base + 60 + low - BRIGHT);
}
