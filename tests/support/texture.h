#pragma once

#include "model/texture.h"

#include <stdlib.h>

// A colour texture with all its levels, made as a load makes a small one.
static inline texture *texture_of(image pixels)
{
    texture_source *source = pixel_source_create(pixels);
    texture *texture = source ? texture_create_lazy(source, true, UINT32_MAX) : NULL;
    texture_source_release(source);
    if (!texture || !texture_preload(texture, SIZE_MAX, 1, NULL))
        abort();
    return texture;
}
