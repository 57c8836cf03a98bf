#include "load/image/prepare.h"

#include "base/error.h"
#include "load/image/decode.h"
#include "load/image/encoded.h"
#include "load/source.h"
#include "os/memory.h"

#include <string.h>

enum {
    // An image this small is decoded sooner than a frame is drawn again.
    MAX_EAGER_TEXELS = 64 * 64,
    // A scene's images share this, if they are decoded only to learn that they are opaque.
    OPAQUE_TEXEL_BUDGET = 64 << 20,
};

// An image file in memory.
typedef struct image_file {
    image_header header;
    const uint8_t *bytes;
    size_t size;
    uint8_t *owned; // The same as `bytes` while they are this struct's to free or give away.
} image_file;

static uint8_t *copy_bytes(const image_file *file)
{
    uint8_t *copy = memory_allocate(file->size, 1);
    return copy ? memcpy(copy, file->bytes, file->size) : NULL;
}

// The texture gets the file's own bytes if this `is_last_use` of them, and else a copy.
static texture *create_lazy(image_file *file, image_content content, uint32_t placeholder,
                            bool is_last_use)
{
    uint8_t *bytes = is_last_use && file->owned ? file->owned : copy_bytes(file);
    if (bytes == file->owned)
        file->owned = NULL;
    texture_source *source =
        bytes ? encoded_source_create(&file->header, bytes, file->size, content) : NULL;
    return source
               ? texture_create_lazy(source, file->header.width, file->header.height, placeholder)
               : NULL;
}

// Makes textures that hold the file's bytes, or with `keeps_bytes` false only its size.
static bool defer(prepared_image *prepared, image_file *file, image_uses uses, bool keeps_bytes)
{
    const image_header *header = &file->header;
    prepared->image = (image){NULL, header->width, header->height, header->may_have_alpha};
    if (uses.if_normals && !header->is_grey) {
        prepared->normal_texture =
            keeps_bytes
                ? create_lazy(file, CONTENT_MAYBE_NORMALS, IMAGE_FLAT_NORMAL, !uses.as_is)
                : texture_create_lazy(NULL, header->width, header->height, IMAGE_FLAT_NORMAL);
        if (!prepared->normal_texture)
            return false;
    }
    if (uses.as_is)
        prepared->texture =
            keeps_bytes
                ? create_lazy(file, uses.as_color ? CONTENT_COLOR : CONTENT_NUMBERS,
                              uses.placeholder, true)
                : texture_create_lazy(NULL, header->width, header->height, uses.placeholder);
    return prepared->texture || !uses.as_is;
}

// Makes whole textures from the pixels.
static bool keep_whole(prepared_image *prepared, image_uses uses)
{
    const image *image = &prepared->image;
    const bool is_normal_map = uses.if_normals && image_is_normal_map(image);
    if (!uses.as_is && !is_normal_map)
        return true;
    texture *texture =
        texture_create(image->pixels, image->width, image->height, image->width, uses.as_color);
    if (!texture)
        return false;
    prepared->texture = uses.as_is ? texture_retain(texture) : NULL;
    prepared->normal_texture = is_normal_map ? texture_retain(texture) : NULL;
    texture_destroy(texture);
    return true;
}

// Keeps mip level `level` of the pixels, and the file's bytes in case a frame needs more.
static bool keep_reduced(prepared_image *prepared, image_file *file, image_uses uses,
                         uint32_t level)
{
    image decoded = prepared->image;
    mipmap *mipmap = mipmap_create(image_rows(&decoded), level, uses.as_color);
    image_free(&decoded);
    if (!defer(prepared, file, uses, true) || !mipmap) {
        free(mipmap);
        return false;
    }
    texture_adopt(prepared->texture, mipmap, level);
    return true;
}

// Exporters often write an alpha channel that hides nothing. Returns the level of such an image
// that fits its share of the budget, and 0 for any other.
static uint32_t affordable_level(const image *image, const image_header *header, size_t image_count)
{
    uint32_t level = 0;
    while ((size_t)image->width * image->height >> 2 * level > OPAQUE_TEXEL_BUDGET / image_count)
        level++;
    return level > 0 && image_is_opaque(image) ? encoded_level_for(header, level) : 0;
}

static bool prepare_file(prepared_image *prepared, image_file *file, image_uses uses,
                         size_t image_count, uint64_t flags, tumble_error *error)
{
    const image_header *header = &file->header;
    if (!image_read_header(&file->header, file->bytes, file->size, error))
        return false;
    const bool is_drawn = !(flags & TUMBLE_LOAD_SKIP_TEXTURES);
    const bool needs_whole = is_drawn && (uses.in_masking || flags & TUMBLE_LOAD_DECODE_TEXTURES);
    const bool needs_alpha = is_drawn && uses.for_alpha && header->may_have_alpha;
    if (!needs_whole && !needs_alpha && !header->is_doubtful &&
        header->width * header->height > MAX_EAGER_TEXELS)
        return defer(prepared, file, uses, is_drawn) || error_out_of_memory(error);

    if (!image_decode_level(&prepared->image, header, file->bytes, file->size, 0, error))
        return false;
    const uint32_t level =
        needs_whole || !uses.as_is ? 0 : affordable_level(&prepared->image, header, image_count);
    return (level ? keep_reduced(prepared, file, uses, level) : keep_whole(prepared, uses)) ||
           error_out_of_memory(error);
}

static bool prepare_pixels(prepared_image *prepared, const texture_request *request,
                           image_uses uses, tumble_error *error)
{
    if (!image_allocate(&prepared->image, request->width, request->height, error))
        return false;
    memcpy(prepared->image.pixels, request->bytes,
           (size_t)request->width * request->height * sizeof(uint32_t));
    prepared->image.has_alpha = true;
    return keep_whole(prepared, uses) || error_out_of_memory(error);
}

bool image_prepare(prepared_image *prepared, const texture_request *request, const char *path,
                   image_uses uses, size_t image_count, const tumble_load_options *options,
                   tumble_error *error)
{
    *prepared = (prepared_image){0};
    image_file file = {.bytes = request->bytes, .size = request->size};
    if (path) {
        file.bytes = file.owned =
            (uint8_t *)source_read_all(path, options, false, &file.size, error);
        if (!file.bytes)
            return false;
    }
    const bool is_prepared =
        !path && request->width
            ? prepare_pixels(prepared, request, uses, error)
            : prepare_file(prepared, &file, uses, image_count, options->flags, error);
    free(file.owned);
    if (!uses.in_masking) {
        free(prepared->image.pixels);
        prepared->image.pixels = NULL;
    }
    return is_prepared;
}

void prepared_image_free(prepared_image *prepared)
{
    image_free(&prepared->image);
    texture_destroy(prepared->texture);
    texture_destroy(prepared->normal_texture);
}
