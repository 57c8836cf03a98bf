// The sRGB transfer function of IEC 61966-2-1, for values from 0 to 1.
#pragma once

#include <math.h>

// NaN becomes 0.
static inline float saturate(float value)
{
    return value > 0 ? (value < 1 ? value : 1) : 0;
}

static inline float srgb_to_linear(float stored)
{
    stored = saturate(stored);
    return stored <= 0.04045f ? stored / 12.92f : powf((stored + 0.055f) / 1.055f, 2.4f);
}

static inline float srgb_from_linear(float linear)
{
    linear = saturate(linear);
    return linear <= 0.0031308f ? 12.92f * linear : 1.055f * powf(linear, 1 / 2.4f) - 0.055f;
}
