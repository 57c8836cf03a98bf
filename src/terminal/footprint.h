// The pixels that one cell, or half of one, stands for.
#pragma once

#include "render/image.h"

#include <tumble/render.h>

// `right` and `bottom` are just outside it.
typedef struct footprint {
    uint32_t left, top, right, bottom;
} footprint;

// Gives one of `columns` by `rows` equal shares of the image, which has at least as many pixels.
footprint footprint_of_grid(const tumble_image *image, int column, int row, int columns, int rows);

// Gives as 0xAARRGGBB the share of the footprint that is covered, and the mean colour of that
// share.
uint32_t footprint_average(const tumble_image *image, footprint footprint);

static inline uint32_t footprint_pixel(const tumble_image *image, uint32_t x, uint32_t y)
{
    return image->pixels[y * image_stride(image) + x];
}
