#pragma once

#include <stdint.h>

// Lays `color`'s red, green and blue over a pixel, with an opacity from 0 to 255. Nothing is
// premultiplied, so over a translucent pixel the colours are weighed by what each contributes.
static inline void blend_pixel(uint32_t *pixel, uint32_t color, uint32_t opacity)
{
    if (opacity == 0)
        return;
    const uint32_t under = *pixel;
    uint32_t alpha = 255, weight = opacity + (opacity >> 7);
    if (under >> 24 != 255) {
        alpha = opacity + (under >> 24) * (255 - opacity) / 255;
        weight = opacity * 256 / alpha;
    }
    const uint32_t red_blue = (color & 0xff00ff) * weight + (under & 0xff00ff) * (256 - weight);
    const uint32_t green = (color & 0xff00) * weight + (under & 0xff00) * (256 - weight);
    *pixel = alpha << 24 | (red_blue >> 8 & 0xff00ff) | (green >> 8 & 0xff00);
}
