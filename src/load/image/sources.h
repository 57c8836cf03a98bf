// The places that a texture's pixels can come from: an image file, or other sources put together.
// Each function retains the sources that it is given, and returns NULL when out of memory.
#pragma once

#include "load/image/decode.h"
#include "load/image/swizzle.h"
#include "model/material.h"

// The default material's colour, which stands in for a colour map that is not decoded.
#define PLACEHOLDER_GREY 0xffccccccu

// The pixel of a normal map that leaves the surface's normal as it is.
#define FLAT_NORMAL 0xff8080ffu

// Takes over `bytes`, the file's content on the heap, even when it fails. With NULL for `bytes` the
// source must never be decoded. `image_count` is how many images the scene has.
texture_source *file_source_create(const image_file *file, uint8_t *bytes, size_t image_count);

// Is `candidate` if that holds tangent-space normals, and of no use if it holds heights or colours.
texture_source *normal_source_create(texture_source *candidate);

// The result is opaque.
texture_source *swizzled_source_create(texture_source *whole, swizzle swizzle);

// UDIM gives each unit square of texture coordinates its own image, numbered 1001 + u + 10 v.
enum { UDIM_FIRST = 1001, UDIM_COLUMNS = 10, UDIM_TILE_COUNT = 100 };

// Lays the tiles side by side in one image, of `grid[0]` columns and `grid[1]` rows, which it sets.
// A tile that is NULL is the colour `filler`. At least one is not NULL.
texture_source *atlas_source_create(texture_source *const tiles[UDIM_TILE_COUNT], uint32_t filler,
                                    uint32_t grid[2]);

// An image laid over another. The placement takes the other's coordinates to this image's.
typedef struct image_layer {
    texture_source *source;
    texture_map placement;
} image_layer;

// A colour image with the alpha of a separate mask, as MTL's `map_d` asks: the mask's own alpha if
// that hides anything, and else its grey. A colour layer with no source is `plain_color` all over.
texture_source *masked_source_create(image_layer color, image_layer mask, uint32_t plain_color);
