// An image's pixels in memory, and the halving that makes its mip levels.
#pragma once

#include "os/pool.h"

#include <tumble/common.h>

enum { IMAGE_MAX_SIZE = 16384 }; // Pixels along a side.

typedef struct image {
    uint32_t *pixels; // 0xAARRGGBB, the top row first, with no gaps between rows.
    uint32_t width, height;
} image;

// The width or height of mip level `level`.
static inline uint32_t level_size(uint32_t full_size, uint32_t level)
{
    return full_size >> level ? full_size >> level : 1;
}

static inline size_t image_pixel_count(const image *image)
{
    return (size_t)image->width * image->height;
}

// Allocates uninitialised pixels. `error` may be NULL.
bool image_allocate(image *image, uint32_t width, uint32_t height, tumble_error *error);

// Leaves the image empty.
void image_free(image *image);

uint8_t image_least_alpha(const image *image);

enum { LINEAR_STEPS = 1 << 14 };

// Converts between sRGB bytes and linear light from 0 to LINEAR_STEPS - 1.
typedef struct srgb_tables {
    uint16_t to_linear[256];
    uint8_t to_stored[LINEAR_STEPS];
} srgb_tables;

void srgb_tables_fill(srgb_tables *tables);

// Allocates `reduced`, and fills it with the image halved `times` times. Each new pixel is the mean
// of the area that it covers. Without `tables` that is the mean of the stored values, and with them
// of the light, so that black and white make 188 and not 128. `pool` may be NULL. Returns false
// when out of memory.
bool image_reduce(image *reduced, const image *image, uint32_t times, const srgb_tables *tables,
                  pool *pool);
