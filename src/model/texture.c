#include "model/texture.h"

#include "os/memory.h"

#include <assert.h>
#include <string.h>

// Takes over the mipmap, which is NULL if memory ran out.
static texture *create(mipmap *mipmap, uint32_t level, uint32_t width, uint32_t height)
{
    texture *texture = mipmap ? malloc(sizeof *texture) : NULL;
    if (!texture) {
        free(mipmap);
        return NULL;
    }
    *texture = (struct texture){
        .width = width,
        .height = height,
        .least_alpha = level == 0 ? mipmap->least_alpha : 255,
        .reference_count = 1,
        .decoding = MUTEX_INITIALIZER,
    };
    texture_adopt(texture, mipmap, level);
    return texture;
}

uint32_t texture_coarsest_top(const texture *texture)
{
    enum { MIN_TEXELS = 256 * 256 };
    uint32_t level = 0;
    while (level < texture->loaded_level &&
           (texture->width >> (level + 1)) * (texture->height >> (level + 1)) >= MIN_TEXELS)
        level++;
    return level;
}

texture *texture_create(const uint32_t *pixels, uint32_t width, uint32_t height, size_t stride,
                        bool is_color)
{
    return create(mipmap_create((pixel_rows){pixels, width, height, stride}, 0, is_color), 0, width,
                  height);
}

texture *texture_create_lazy(texture_source *source, uint32_t width, uint32_t height,
                             uint32_t placeholder)
{
    texture *texture = create(mipmap_create((pixel_rows){&placeholder, 1, 1, 1}, 0, false),
                              TEXTURE_NOT_DECODED, width, height);
    if (texture) {
        texture->source = source;
        texture->is_unusable = !source;
    } else if (source) {
        source->destroy(source);
    }
    return texture;
}

static void drop_source(texture *texture)
{
    if (texture->source)
        texture->source->destroy(texture->source);
    texture->source = NULL;
}

static void publish(texture *texture, mipmap *mipmap, uint32_t level)
{
    assert(!texture->mipmaps[level]);
    // In this order, so that whoever sees the level also sees its mipmap.
    texture->mipmaps[level] = mipmap;
    texture->finest_level = level;
    if (level == 0)
        drop_source(texture);
}

void texture_adopt(texture *texture, mipmap *mipmap, uint32_t level)
{
    texture->loaded_level = level;
    publish(texture, mipmap, level);
}

texture *texture_retain(const texture *texture)
{
    struct texture *retained = (struct texture *)texture;
    retained->reference_count++;
    return retained;
}

void texture_destroy(texture *texture)
{
    if (!texture || --texture->reference_count > 0)
        return;
    drop_source(texture);
    for (size_t i = 0; i < COUNT_OF(texture->mipmaps); i++)
        free(texture->mipmaps[i]);
    free(texture->name);
    free(texture->problem);
    free(texture);
}

static bool decode_locked(texture *texture, uint32_t level)
{
    if (!texture->source || texture->finest_level <= level)
        return true;
    tumble_error error = {0};
    const bool is_repeat = texture->finest_level != TEXTURE_NOT_DECODED;
    mipmap *mipmap = texture->source->decode(texture->source, &level, is_repeat, &error);
    if (mipmap) {
        publish(texture, mipmap, level);
        return true;
    }
    if (error.status == TUMBLE_ERROR_MEMORY)
        return false;
    if (error.status != TUMBLE_OK) {
        texture->problem = strdup(error.message);
        if (!texture->problem)
            return false;
    }
    texture->is_unusable = true;
    drop_source(texture);
    return true;
}

bool texture_decode(texture *texture, uint32_t level)
{
    assert(level < TEXTURE_NOT_DECODED);
    mutex_lock(&texture->decoding);
    const bool has_memory = decode_locked(texture, level);
    mutex_unlock(&texture->decoding);
    return has_memory;
}
