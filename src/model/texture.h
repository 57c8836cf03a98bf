// An image that materials use.
#pragma once

#include "model/mipmap.h"

enum { TEXTURE_MAX_SIZE = MIPMAP_MAX_SIZE };

typedef struct texture {
    uint32_t width, height;
    uint8_t least_alpha;
    mipmap *mipmap;
} texture;

// From 0xAARRGGBB pixels, the top row first and `stride` pixels a row. NULL is out of memory.
texture *texture_create(const uint32_t *pixels, uint32_t width, uint32_t height, size_t stride);

// NULL is allowed.
void texture_destroy(texture *texture);

static inline const mipmap *texture_mipmap(const texture *texture)
{
    return texture->mipmap;
}
