#include "load/image/encoded.h"

#include "base/error.h"
#include "load/image/decode.h"

#include <stdlib.h>

// Keeping fewer texels than this saves next to nothing, and risks decoding again.
enum { MIN_TEXELS = 256 * 256 };

typedef struct encoded_source {
    texture_source source;
    image_header header;
    uint8_t *bytes;
    size_t size;
    image_content content;
} encoded_source;

// Only while both sides are even is a level simply the one before it, halved.
uint32_t encoded_level_for(const image_header *header, uint32_t wanted)
{
    uint32_t level = 0, width = header->width, height = header->height;
    for (; level < wanted && (width | height) % 2 == 0 && width * height / 4 >= MIN_TEXELS;
         level++) {
        width /= 2;
        height /= 2;
    }
    return level;
}

static mipmap *decode(const texture_source *source, uint32_t *level, bool is_repeat,
                      tumble_error *error)
{
    const encoded_source *encoded = (const encoded_source *)source;
    const image_header *header = &encoded->header;
    // Someone is zooming in. If each level costs a whole decoding, the next had better be the last.
    *level = is_repeat && !image_decodes_reduced(header) ? 0 : encoded_level_for(header, *level);
    // The guess looks at the full size, so that it does not depend on the first view.
    const bool must_guess = encoded->content == CONTENT_MAYBE_NORMALS && !is_repeat;
    image image;
    if (!image_decode_level(&image, header, encoded->bytes, encoded->size, must_guess ? 0 : *level,
                            error))
        return NULL;
    mipmap *mipmap = NULL;
    if (!must_guess || image_is_normal_map(&image)) {
        uint32_t skipped = 0;
        while (image.width >> skipped > header->width >> *level)
            skipped++;
        mipmap = mipmap_create(image_rows(&image), skipped, encoded->content == CONTENT_COLOR);
        if (!mipmap)
            error_out_of_memory(error);
    }
    image_free(&image);
    return mipmap;
}

static void destroy(texture_source *source)
{
    free(((encoded_source *)source)->bytes);
    free(source);
}

texture_source *encoded_source_create(const image_header *header, uint8_t *bytes, size_t size,
                                      image_content content)
{
    encoded_source *encoded = malloc(sizeof *encoded);
    if (!encoded) {
        free(bytes);
        return NULL;
    }
    *encoded = (encoded_source){{decode, destroy}, *header, bytes, size, content};
    return &encoded->source;
}
