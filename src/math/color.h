// Colours packed as 0xAARRGGBB, with red, green and blue in sRGB. Unpacked, a channel is a float
// from 0 to 1.
#pragma once

#include "math/srgb.h"

#include <stddef.h>
#include <stdint.h>

#define COLOR_OPAQUE 0xff000000u

// The nearest of a channel's 256 levels. Values out of range are clamped, and NaN gives 0.
static inline uint32_t color_level(float channel)
{
    return (uint32_t)(saturate(channel) * 255 + 0.5f);
}

// An opaque colour from three levels, each from 0 to 255.
static inline uint32_t color_from_levels(uint32_t red, uint32_t green, uint32_t blue)
{
    return COLOR_OPAQUE | red << 16 | green << 8 | blue;
}

// An opaque colour from sRGB channels that run from 0 to `full_scale`.
static inline uint32_t color_pack_scaled(const float rgb[3], float full_scale)
{
    const float scale = 1 / full_scale;
    return color_from_levels(color_level(rgb[0] * scale), color_level(rgb[1] * scale),
                             color_level(rgb[2] * scale));
}

static inline uint32_t color_pack(const float rgb[3])
{
    return color_pack_scaled(rgb, 1);
}

// An opaque colour from channels in linear light.
static inline uint32_t color_pack_linear(const float rgb[3])
{
    return color_pack(
        (float[]){srgb_from_linear(rgb[0]), srgb_from_linear(rgb[1]), srgb_from_linear(rgb[2])});
}

static inline uint32_t color_with_alpha(uint32_t color, float alpha)
{
    return color_level(alpha) << 24 | (color & 0xffffff);
}

static inline void color_unpack(float rgb[3], uint32_t color)
{
    for (int i = 0; i < 3; i++)
        rgb[i] = (float)(color >> (16 - 8 * i) & 255) / 255;
}

static inline float color_alpha(uint32_t color)
{
    return (float)(color >> 24) / 255;
}

// Few formats say whether white is 1, 255 or 65,535, so the file's highest channel decides. Writers
// overshoot a little, and so each scale holds up to twice its white.
static inline float color_guess_full_scale(float highest)
{
    return highest <= 2 ? 1.0f : highest <= 2 * 255 ? 255.0f : 65535.0f;
}

// The highest of `count` channels, passing over NaN. It is never below 0.
static inline float color_highest(const float *channels, size_t count)
{
    float highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = channels[i] > highest ? channels[i] : highest;
    return highest;
}
