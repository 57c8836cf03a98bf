// Makes an image's next mip level. Each new pixel is the mean of the area that it covers.
#pragma once

#include <stddef.h>
#include <stdint.h>

// 0xAARRGGBB, the top row first.
typedef struct pixel_rows {
    const uint32_t *pixels;
    uint32_t width, height;
    size_t stride;
} pixel_rows;

static inline uint32_t half_of(uint32_t size)
{
    return size > 1 ? size / 2 : 1;
}

// Averages the stored values. `to` takes the new rows with no gaps, and `scratch` has room for one
// of the old ones.
void halve_stored(uint32_t *restrict to, pixel_rows from, uint32_t *restrict scratch);

enum { LINEAR_STEPS = 1 << 14 };

// Between sRGB's bytes and linear light, in LINEAR_STEPS.
typedef struct srgb_tables {
    uint16_t to_linear[256];
    uint8_t to_stored[LINEAR_STEPS];
} srgb_tables;

void srgb_tables_fill(srgb_tables *tables);

// Averages the light that sRGB values stand for. Black and white then make 188, and not 128.
void halve_linear(uint32_t *restrict to, pixel_rows from, const srgb_tables *tables);
