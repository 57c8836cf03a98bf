// A texture source that keeps an image file's bytes, and decodes them when it is asked to.
#pragma once

#include "load/image/header.h"
#include "model/texture.h"

// Takes over `bytes`, which are on the heap, even when it returns NULL for want of memory. With
// `must_be_normal_map`, an image that turns out to hold anything else is left unused.
texture_source *encoded_source_create(const image_header *header, uint8_t *bytes, size_t size,
                                      bool must_be_normal_map);

// The coarsest level that a lazy texture keeps, if `wanted` is the one that it needs.
uint32_t encoded_level_for(const image_header *header, uint32_t wanted);
