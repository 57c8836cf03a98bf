// An image that materials use. A lazy texture keeps its source, and is decoded only when a frame
// needs it and only from the mip level that is needed. Any number of threads may use a texture.
#pragma once

#include "model/mipmap.h"
#include "os/thread.h"

#include <stdatomic.h>

enum {
    TEXTURE_NOT_DECODED = MIPMAP_MAX_LEVELS, // Stands in for a level, and is coarser than any.
    TEXTURE_MIN_TOP_TEXELS = 256 * 256, // Decoding a smaller level alone saves next to nothing.
};

// Where a texture's pixels come from. An implementation has this as its first member.
typedef struct texture_source {
    uint32_t width, height; // Of level 0.
    bool may_have_alpha;
    // A bit for each mip level that decode() gives, level 0 among them. Every other level is halved
    // from the native level before it, so no texel depends on which levels were asked for.
    uint32_t native_levels;

    // Gives a native level, on any thread. `is_color` asks for sRGB from a file of linear light.
    // Failing with the status TUMBLE_OK means that the image is of no use, and is not at fault.
    // `pool` may be NULL.
    bool (*decode)(const struct texture_source *source, uint32_t level, bool is_color, image *image,
                   pool *pool, tumble_error *error);

    // What the source owns: the sources that it is made of, any of which may be NULL, and a file.
    struct texture_source *const *inputs;
    size_t input_count;
    void *bytes;
    _Atomic uint32_t reference_count;
} texture_source;

// Copies an implementation of `size` bytes to the heap. Retains the inputs, and takes over the
// bytes even when it fails. Returns NULL when out of memory.
texture_source *texture_source_create(const texture_source *fields, size_t size);

// The same for pixels in memory, which the source borrows.
texture_source *pixel_source_create(image pixels);

// Both allow NULL. The last release destroys the source.
texture_source *texture_source_retain(texture_source *source);
void texture_source_release(texture_source *source);

// The coarsest native level that is no coarser than `level`.
static inline uint32_t texture_source_native_level(const texture_source *source, uint32_t level)
{
    return 31 - (uint32_t)__builtin_clz(source->native_levels & ((2u << level) - 1));
}

typedef struct texture {
    // These never change once the texture is in a model.
    char *name;             // On the heap, or NULL.
    uint32_t width, height; // Of the full-size image.
    bool is_color;          // It holds sRGB, and so has a second chain of levels for the studio.
    uint8_t least_alpha;    // Exact if a material uses the alpha, and otherwise it may be 255.
    uint32_t loaded_level;  // What texture_level() gave when loading ended.

    // The rest belongs to texture.c.
    _Atomic uint32_t finest_level, reference_count;
    _Atomic bool is_unusable;
    _Atomic(char *) problem;
    mutex decoding;         // Held to change what follows.
    texture_source *source; // NULL once there is nothing more to decode.
    image full_size;        // Level 0 as loading decoded it, kept to save decoding again; or empty.
    // Indexed by their top level. Coarser mipmaps stay, since a frame may still be sampling them.
    mipmap *mipmaps[TEXTURE_NOT_DECODED + 1];
} texture;

// A texture that is the colour `placeholder` until it is decoded. It retains `source`. Returns NULL
// when out of memory.
texture *texture_create_lazy(texture_source *source, bool is_color, uint32_t placeholder);

// Decodes a lazy texture that is not yet shared, to learn its `least_alpha`. Of the pixels it keeps
// no more than `texel_budget`; with SIZE_MAX it makes every level at once. Up to `threads`
// threads, the caller's among them, make a large image's levels.
bool texture_preload(texture *texture, size_t texel_budget, uint32_t threads, tumble_error *error);

// Drops the source of a lazy texture that will never be decoded, which makes it unusable.
void texture_abandon(texture *texture);

// Afterwards the texture has `level` and every coarser level, or is unusable. If another thread is
// decoding the texture, this waits. `threads` is as for texture_preload(). Returns false when out
// of memory.
bool texture_decode(texture *texture, uint32_t level, uint32_t threads);

// Keeps the texture alive until one more call of texture_destroy(), and returns it.
texture *texture_retain(const texture *texture);

// NULL is allowed.
void texture_destroy(texture *texture);

// The coarsest level that texture_decode() stops at.
uint32_t texture_coarsest_top(const texture *texture);

// The finest mip level of the full-size image that is decoded so far, or TEXTURE_NOT_DECODED.
static inline uint32_t texture_level(const texture *texture)
{
    return texture->finest_level;
}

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

// Whether the texture has nothing to show and never will. A map with it is as good as none.
static inline bool texture_is_unusable(const texture *texture)
{
    return texture->is_unusable;
}

// Why decoding failed, to follow the texture's name: "is a damaged PNG". NULL if it has not.
static inline const char *texture_problem(const texture *texture)
{
    return texture->problem;
}
