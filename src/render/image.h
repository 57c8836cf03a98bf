#pragma once

#include <tumble/render.h>

static inline size_t image_stride(const tumble_image *image)
{
    return image->stride ? image->stride : image->width;
}

static inline const uint32_t *image_row(const tumble_image *image, size_t y)
{
    return image->pixels + y * image_stride(image);
}
