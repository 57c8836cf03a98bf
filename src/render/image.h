#pragma once

#include "os/pool.h"

#include <tumble/render.h>

static inline size_t image_stride(const tumble_image *image)
{
    return image->stride ? image->stride : image->width;
}

static inline const uint32_t *image_row(const tumble_image *image, size_t y)
{
    return image->pixels + y * image_stride(image);
}

bool image_check(const tumble_image *image, tumble_error *error);

// Where a pass is to write the parts. An image's objects are made from those.
static inline int32_t *image_parts(const tumble_image *image)
{
    return image->parts ? image->parts : image->objects;
}

// Takes the drawn pixels to the image's format and puts them over its background. If the parts were
// drawn too, this fills in the objects.
void image_finish(const tumble_image *image, const tumble_model *model, bool has_new_maps,
                  pool *pool);
