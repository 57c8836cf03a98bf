// What an image file says of itself, read without decoding it.
#pragma once

#include <tumble/common.h>

typedef enum image_format {
    IMAGE_PNG,
    IMAGE_JPEG,
    IMAGE_TGA,
    IMAGE_BMP,
    IMAGE_GIF,
    IMAGE_TIFF,
    IMAGE_WEBP,
    IMAGE_PNM,
    IMAGE_QOI,
    IMAGE_FORMAT_COUNT,
} image_format;

typedef struct image_header {
    image_format format;
    uint32_t width, height;
    bool may_have_alpha;
    bool is_grey;     // False when the header does not tell.
    bool is_doubtful; // It looks damaged, and only decoding will tell whether it can be used.
} image_header;

// Goes by the content. Refuses a size that is past the limit, or more than the file could hold, so
// that no decoder allocates it. An error's message reads on from a file's name: "is empty".
bool image_read_header(image_header *header, const uint8_t *bytes, size_t size,
                       tumble_error *error);
