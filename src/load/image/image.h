// Pixels, decoded from an image file.
#pragma once

#include "model/material.h"

#include <tumble/common.h>

typedef struct image {
    uint32_t *pixels; // 0xAARRGGBB, the top row first. free() releases them.
    uint32_t width, height;
    bool has_alpha;
} image;

// Goes by the content, and may run on any thread. An error's message reads on from a file's name:
// "is not an image".
bool image_decode(image *image, const void *bytes, size_t size, tumble_error *error);

// Uninitialised pixels, if the size is within the limit.
bool image_allocate(image *image, uint32_t width, uint32_t height, tumble_error *error);

// An image laid over another: the placement takes the other's coordinates to this one's.
typedef struct image_layer {
    const image *image;
    texture_map placement;
} image_layer;

// `color` with its alpha from `mask`: the mask's own if it has any, else its grey. The result has
// the finer detail of the two. False is out of memory.
bool image_mask(image *masked, const image_layer *color, const image_layer *mask);

// Whether it holds tangent-space normals, rather than heights or colours.
bool image_is_normal_map(const image *image);
