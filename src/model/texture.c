#include "model/texture.h"

#include "base/error.h"
#include "os/memory.h"

#include <assert.h>
#include <string.h>

texture_source *texture_source_create(const texture_source *fields, size_t size)
{
    texture_source *source = malloc(size + fields->input_count * sizeof(texture_source *));
    if (!source) {
        free(fields->bytes);
        return NULL;
    }
    texture_source **inputs = (void *)((char *)memcpy(source, fields, size) + size);
    for (size_t i = 0; i < fields->input_count; i++)
        inputs[i] = texture_source_retain(fields->inputs[i]);
    source->inputs = inputs;
    source->reference_count = 1;
    return source;
}

typedef struct pixel_source {
    texture_source source;
    const uint32_t *pixels;
} pixel_source;

static bool copy_pixels(const texture_source *source, uint32_t level, bool is_color, image *image,
                        pool *pool, tumble_error *error)
{
    (void)pool;
    (void)level, (void)is_color;
    return image_allocate(image, source->width, source->height, error) &&
           memcpy(image->pixels, ((const pixel_source *)source)->pixels,
                  image_pixel_count(image) * sizeof *image->pixels);
}

texture_source *pixel_source_create(image pixels)
{
    const pixel_source fields = {{pixels.width, pixels.height, true, 1, .decode = copy_pixels},
                                 pixels.pixels};
    return texture_source_create(&fields.source, sizeof fields);
}

texture_source *texture_source_retain(texture_source *source)
{
    if (source)
        source->reference_count++;
    return source;
}

void texture_source_release(texture_source *source)
{
    if (!source || --source->reference_count > 0)
        return;
    for (size_t i = 0; i < source->input_count; i++)
        texture_source_release(source->inputs[i]);
    free(source->bytes);
    free(source);
}

static void drop_source(texture *texture)
{
    texture_source_release(texture->source);
    texture->source = NULL;
    image_free(&texture->full_size);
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

texture *texture_create_lazy(texture_source *source, bool is_color, uint32_t placeholder)
{
    assert(source->native_levels & 1 && placeholder >> 24 == 255);
    mipmap *mipmap = mipmap_allocate(1, 1, UINT32_MAX);
    texture *texture = mipmap && mipmap_fill(mipmap, &(image){&placeholder, 1, 1}, 0, 1, NULL)
                           ? malloc(sizeof *texture)
                           : NULL;
    if (!texture) {
        free(mipmap);
        return NULL;
    }
    *texture = (struct texture){
        .width = source->width,
        .height = source->height,
        .is_color = is_color,
        .least_alpha = 255,
        .loaded_level = TEXTURE_NOT_DECODED,
        .reference_count = 1,
        .decoding = MUTEX_INITIALIZER,
        .source = texture_source_retain(source),
    };
    publish(texture, mipmap, TEXTURE_NOT_DECODED);
    return texture;
}

void texture_abandon(texture *texture)
{
    texture->is_unusable = true;
    drop_source(texture);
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

static size_t texels_at(const texture *texture, uint32_t level)
{
    return (size_t)(texture->width >> level) * (texture->height >> level);
}

uint32_t texture_coarsest_top(const texture *texture)
{
    uint32_t level = 0;
    while (level < texture->loaded_level && texels_at(texture, level + 1) >= TEXTURE_MIN_TOP_TEXELS)
        level++;
    return level;
}

// Gives NULL where more threads would not pay for being started.
static pool *pool_for_level(const texture *texture, uint32_t level, uint32_t threads)
{
    enum { TEXELS_PER_THREAD = 512 * 512 };
    const size_t useful = MIN(threads, texels_at(texture, level) / TEXELS_PER_THREAD);
    return useful > 1 ? pool_create((uint32_t)useful) : NULL;
}

typedef struct native_images {
    const texture *texture;
    uint32_t levels; // A bit for each that is to be decoded.
    image images[MIPMAP_MAX_LEVELS];
} native_images;

// After a failure the image is left empty, and build() tries it again to learn the cause.
static void decode_ahead(void *context, uint32_t level, uint32_t worker)
{
    (void)worker;
    native_images *all = context;
    const texture_source *source = all->texture->source;
    if (all->levels >> level & 1 && !source->decode(source, level, all->texture->is_color,
                                                    &all->images[level], NULL, &(tumble_error){0}))
        image_free(&all->images[level]);
}

// Makes the mipmap whose top is level `top`. Each native level supplies the levels up to the next.
// The threads decode a level each, or else share the only level.
static bool build(texture *texture, uint32_t top, uint32_t threads, tumble_error *error)
{
    const texture_source *source = texture->source;
    mipmap *mipmap = mipmap_allocate(texture->width >> top, texture->height >> top,
                                     texture->is_color ? source->native_levels >> top : UINT32_MAX);
    if (!mipmap)
        return error_out_of_memory(error);
    const uint32_t level_count = top + (uint32_t)mipmap->level_count;
    const uint32_t first = texture_source_native_level(source, top);
    pool *pool = pool_for_level(texture, first, threads);
    native_images all = {texture, .levels = source->native_levels >> first << first};
    all.levels &= texture->full_size.pixels ? ~1u : ~0u;
    if (pool && __builtin_popcount(all.levels) > 1)
        pool_run(pool, level_count, decode_ahead, &all);
    bool is_built = true;
    for (uint32_t level = first, next; level < level_count; level = next) {
        for (next = level + 1; next < level_count && !(source->native_levels >> next & 1);)
            next++;
        image *native = all.levels >> level & 1 ? &all.images[level] : &texture->full_size;
        is_built =
            is_built &&
            (native->pixels ||
             source->decode(source, level, texture->is_color, native, pool, error)) &&
            (mipmap_fill(mipmap, native, (int32_t)(level - top), (int32_t)(next - top), pool) ||
             error_out_of_memory(error));
        image_free(&all.images[level]);
    }
    pool_destroy(pool);
    if (is_built)
        publish(texture, mipmap, top);
    else
        free(mipmap);
    return is_built;
}

// A small image gets all its levels at once. A large image's pixels wait for a frame to say which
// levels it wants, unless they are past the budget: then one coarser mipmap is kept in their place.
bool texture_preload(texture *texture, size_t texel_budget, uint32_t threads, tumble_error *error)
{
    enum { SMALL_TEXELS = 1024 * 1024, MAX_REDUCED_TEXELS = 2048 * 2048 };
    const texture_source *source = texture->source;
    assert(source && texture->finest_level == TEXTURE_NOT_DECODED);
    pool *pool = pool_for_level(texture, 0, threads);
    const bool is_decoded =
        source->decode(source, 0, texture->is_color, &texture->full_size, pool, error);
    pool_destroy(pool);
    if (!is_decoded)
        return false;
    if (source->may_have_alpha)
        texture->least_alpha = image_least_alpha(&texture->full_size);
    const size_t texels = texels_at(texture, 0);
    if (texel_budget < SIZE_MAX && texels > SMALL_TEXELS && texels <= texel_budget)
        return true;
    uint32_t level = 0;
    while (texel_budget < SIZE_MAX && level < texture_coarsest_top(texture) &&
           texels_at(texture, level) > MIN(texel_budget, MAX_REDUCED_TEXELS))
        level++;
    texture->loaded_level = level;
    const bool is_built = build(texture, level, threads, error);
    image_free(&texture->full_size);
    return is_built;
}

static bool decode_locked(texture *texture, uint32_t level, uint32_t threads)
{
    if (!texture->source || texture->finest_level <= level)
        return true;
    level = MIN(level, texture_coarsest_top(texture));
    if (texture->finest_level <= level)
        return true;
    // Someone is zooming in. Where each step costs a whole decoding, take two steps at once.
    if (texture->finest_level != TEXTURE_NOT_DECODED && level > 0 &&
        texture_source_native_level(texture->source, level) == 0)
        level--;
    tumble_error error = {0};
    if (build(texture, level, threads, &error))
        return true;
    if (error.status == TUMBLE_ERROR_MEMORY)
        return false;
    if (error.status != TUMBLE_OK) {
        texture->problem = strdup(error.message);
        if (!texture->problem)
            return false;
    }
    texture_abandon(texture);
    return true;
}

bool texture_decode(texture *texture, uint32_t level, uint32_t threads)
{
    assert(level < TEXTURE_NOT_DECODED);
    mutex_lock(&texture->decoding);
    const bool has_memory = decode_locked(texture, level, threads);
    mutex_unlock(&texture->decoding);
    return has_memory;
}
