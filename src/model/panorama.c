#include "model/panorama.h"

#include "os/memory.h"

#include <string.h>

static float usable(float light)
{
    const float brightest = 255.0f * (float)(1 << (RGBE_GREATEST_EXPONENT - RGBE_BIAS));
    return light > 0 ? MIN(light, brightest) : 0;
}

static uint32_t pack_rgbe(const float light[3])
{
    const float red = usable(light[0]), green = usable(light[1]), blue = usable(light[2]);
    // The factor makes room for a channel that rounds up to 256.
    const float greatest = MAX(red, MAX(green, blue)) * (256 / 255.25f);
    uint32_t bits;
    memcpy(&bits, &greatest, sizeof bits);
    const uint32_t exponent = MAX((bits >> 23) + 2, RGBE_LEAST_EXPONENT);
    float per_unit;
    memcpy(&per_unit, &(uint32_t){RGBE_SCALE_BITS(2 * RGBE_BIAS - exponent)}, sizeof per_unit);
    return exponent << 24 | (uint32_t)(int32_t)(red * per_unit + 0.5f) << 16 |
           (uint32_t)(int32_t)(green * per_unit + 0.5f) << 8 |
           (uint32_t)(int32_t)(blue * per_unit + 0.5f);
}

void panorama_pack(uint32_t *pixels, const float *colors, size_t stride, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pixels[i] = pack_rgbe(colors + stride * i);
}
