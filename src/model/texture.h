// An image that materials use. It may keep its file's bytes, and be decoded only when a frame needs
// it and only down from the mip level that is needed. Any number of threads may use it at once.
#pragma once

#include "model/mipmap.h"
#include "os/thread.h"

#include <stdatomic.h>
#include <tumble/common.h>

enum {
    TEXTURE_MAX_SIZE = MIPMAP_MAX_SIZE,
    TEXTURE_NOT_DECODED = MIPMAP_MAX_LEVELS, // In place of a level; it is coarser than any.
};

// Where a texture's pixels come from. An implementation has this as its first member.
typedef struct texture_source {
    // Returns the mipmap whose top is level `*level` of the image, or a finer level that it then
    // stores there. `is_repeat` says that an earlier, coarser one turned out not to be enough.
    // NULL with the status TUMBLE_OK means that the image is of no use, and is not at fault.
    mipmap *(*decode)(const struct texture_source *source, uint32_t *level, bool is_repeat,
                      tumble_error *error);
    void (*destroy)(struct texture_source *source);
} texture_source;

typedef struct texture {
    // These never change once the texture is in a model.
    char *name;             // On the heap, or NULL.
    uint32_t width, height; // Of the full-size image.
    // A texture whose alpha some material uses is decoded while loading, unless its format has no
    // alpha. So this is exact where it matters, and 255 elsewhere.
    uint8_t least_alpha;
    uint32_t loaded_level; // What texture_level() gave when loading ended.

    // The rest belongs to texture.c.
    _Atomic uint32_t finest_level, reference_count;
    _Atomic bool is_unusable;
    _Atomic(char *) problem;
    mutex decoding;         // Held to change what follows.
    texture_source *source; // NULL once there is nothing more to decode.
    // Indexed by their top level. Coarser ones stay, since a frame may still be sampling them.
    mipmap *mipmaps[TEXTURE_NOT_DECODED + 1];
} texture;

// From 0xAARRGGBB pixels, the top row first and `stride` pixels a row. `is_color` is as for
// mipmap_create(). Returns NULL when out of memory.
texture *texture_create(const uint32_t *pixels, uint32_t width, uint32_t height, size_t stride,
                        bool is_color);

// A texture that is the colour `placeholder` until it is decoded. With no `source` it is unusable.
// It takes over `source`, even when it returns NULL for want of memory.
texture *texture_create_lazy(texture_source *source, uint32_t width, uint32_t height,
                             uint32_t placeholder);

// Hands a lazy texture that is not yet shared a mipmap whose top is `level` of the image.
void texture_adopt(texture *texture, mipmap *mipmap, uint32_t level);

// Keeps the texture alive until one more call of texture_destroy(), and returns it.
texture *texture_retain(const texture *texture);

// NULL is allowed.
void texture_destroy(texture *texture);

// The finest mip level of the full-size image that is decoded so far, or TEXTURE_NOT_DECODED.
static inline uint32_t texture_level(const texture *texture)
{
    return texture->finest_level;
}

// The coarsest level that is worth decoding alone. Keeping fewer texels would save next to nothing.
uint32_t texture_coarsest_top(const texture *texture);

// The mipmap whose top is `level`, which texture_level() gave. It lasts as long as the texture.
static inline const mipmap *texture_mipmap_at(const texture *texture, uint32_t level)
{
    return texture->mipmaps[level];
}

// The finest mipmap so far. It is never NULL.
static inline const mipmap *texture_mipmap(const texture *texture)
{
    return texture_mipmap_at(texture, texture_level(texture));
}

// Whether it has nothing to show and never will, so that a map with it is as good as none.
static inline bool texture_is_unusable(const texture *texture)
{
    return texture->is_unusable;
}

// Why decoding failed, to follow the texture's name: "is a damaged PNG". NULL if it has not.
static inline const char *texture_problem(const texture *texture)
{
    return texture->problem;
}

// Afterwards it has `level` and all that are coarser, or is unusable. If another thread is decoding
// it, this waits. Returns false when out of memory.
bool texture_decode(texture *texture, uint32_t level);
