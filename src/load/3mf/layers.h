// Blends the layers of a multiproperty, which are colours and textures, into one.
#pragma once

#include "load/image/image.h"
#include "model/material.h"
#include "os/pool.h"

enum { MAX_LAYERS = 8 };

typedef struct layer {
    uint32_t color;     // 0xAARRGGBB.
    const image *image; // In place of the colour, or NULL.
    bool is_decal[2];   // Beyond its edges along that axis, the image is not there.
    bool is_opaque, is_multiplied;
} layer;

// The first is the lowest.
typedef struct layer_stack {
    layer layers[MAX_LAYERS];
    uint32_t count;
} layer_stack;

// Of a stack with no images. The result is opaque.
uint32_t layers_blend_colors(const layer_stack *stack);

// The size of the image that the next function makes.
void layers_measure(const layer_stack *stack, uint32_t size[2]);

// Makes one opaque image with the finest detail of any layer. For a decal it has a border of what
// is beneath, and `map` is changed to allow for that. Returns false when out of memory.
bool layers_blend_images(image *blended, texture_map *map, const layer_stack *stack, pool *pool);
