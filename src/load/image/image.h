// Pixels, decoded from an image file.
#pragma once

#include "model/halve.h"

#include <tumble/common.h>

typedef struct image {
    uint32_t *pixels; // 0xAARRGGBB, the top row first.
    uint32_t width, height;
    bool has_alpha;
} image;

// Allocates uninitialised pixels, if the size is within the limit.
bool image_allocate(image *image, uint32_t width, uint32_t height, tumble_error *error);

// Leaves the image empty.
void image_free(image *image);

static inline pixel_rows image_rows(const image *image)
{
    return (pixel_rows){image->pixels, image->width, image->height, image->width};
}

bool image_is_opaque(const image *image);

// The default material's colour, which stands in for a colour map that is not decoded.
#define IMAGE_PLACEHOLDER_GREY 0xffccccccu

// The pixel of a normal map that leaves the surface's normal as it is.
#define IMAGE_FLAT_NORMAL 0xff8080ffu

// Whether it holds tangent-space normals, rather than heights or colours.
bool image_is_normal_map(const image *image);
