// A texture source that keeps an image file's bytes, and decodes them when it is asked to.
#pragma once

#include "load/image/header.h"
#include "model/texture.h"

typedef enum image_content {
    CONTENT_COLOR,
    CONTENT_NUMBERS,       // Such as normals or roughness.
    CONTENT_MAYBE_NORMALS, // If it turns out to hold anything else, it is left unused.
} image_content;

// Takes over `bytes`, which are on the heap, even when it returns NULL for want of memory.
texture_source *encoded_source_create(const image_header *header, uint8_t *bytes, size_t size,
                                      image_content content);

// The coarsest level that a lazy texture keeps, if `wanted` is the one that it needs.
uint32_t encoded_level_for(const image_header *header, uint32_t wanted);
