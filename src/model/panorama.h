// A panorama is an equirectangular `image` of the light from all around. Its top is +y, its middle
// is +x, and three quarters across is +z.
//
// Its pixels are 0xEERRGGBB, as in Ward's "Real Pixels" (1991): each channel's light is its byte
// times 2 to the power of the shared exponent less RGBE_BIAS.
#pragma once

#include "model/image.h"

#include <tumble/render.h>

// The greatest exponent gives about 1e9, which is far brighter than the sun is in any photograph,
// and small enough to add up safely. The least gives no light that could be seen.
enum { RGBE_BIAS = 136, RGBE_LEAST_EXPONENT = 36, RGBE_GREATEST_EXPONENT = RGBE_BIAS + 22 };

// The bits of the float that a pixel's channels are multiplied by, for an exponent within those
// limits. This is a macro so as to serve integers and vectors alike.
#define RGBE_SCALE_BITS(exponent) (((exponent) - (RGBE_BIAS - 127)) << 23)

// Packs colours of three floats, which start `stride` floats apart. A float that is negative or not
// a number counts as 0.
void panorama_pack(uint32_t *pixels, const float *colors, size_t stride, size_t count);

// Takes over the panorama, also when it fails. The renderer defines this function, as it does
// tumble_environment_create().
tumble_environment *environment_from_panorama(image panorama, tumble_error *error);
