#pragma once

#include "math/blend.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Each copy doubles what is filled, at memcpy()'s speed.
static inline void fill_pixels(uint32_t *pixels, size_t count, uint32_t color)
{
    if (count > 0)
        pixels[0] = color;
    for (size_t done = 1; done < count; done *= 2)
        memcpy(pixels + done, pixels, (done < count - done ? done : count - done) * sizeof *pixels);
}
