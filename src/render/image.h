#pragma once

#include <tumble/render.h>

static inline size_t image_stride(const tumble_image *image)
{
    return image->stride ? image->stride : image->width;
}
