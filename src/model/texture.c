#include "model/texture.h"

#include <stdlib.h>

texture *texture_create(const uint32_t *pixels, uint32_t width, uint32_t height, size_t stride)
{
    texture *texture = malloc(sizeof *texture);
    mipmap *mipmap = texture ? mipmap_create(pixels, width, height, stride) : NULL;
    if (!mipmap) {
        free(texture);
        return NULL;
    }
    *texture = (struct texture){width, height, mipmap->least_alpha, mipmap};
    return texture;
}

void texture_destroy(texture *texture)
{
    if (texture)
        free(texture->mipmap);
    free(texture);
}
