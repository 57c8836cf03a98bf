// Gives a colour image the alpha of a separate mask, as MTL's `map_d` asks.
#pragma once

#include "load/image/image.h"
#include "model/material.h"

// An image laid over another: the placement takes the other's coordinates to this one's.
typedef struct image_layer {
    const image *image;
    texture_map placement;
} image_layer;

// The makings of a colour texture whose alpha is not its own.
typedef struct masking {
    image_layer color; // With no image, it is `plain_color` all over.
    image_layer mask;
    uint32_t plain_color;
} masking;

// Plans one texture for the material, and changes its colour map's placement to suit that. `color`
// and `mask_placement` may be NULL. Returns false when `color` itself is already that texture.
bool masking_plan(masking *masking, material *material, const image *color, const image *mask,
                  const texture_map *mask_placement);

enum { MASKING_KEY_SIZE = 384 };

// Writes a string that only equal plans share.
void masking_key(const masking *masking, char key[MASKING_KEY_SIZE]);

// The alpha is the mask's own if it has any, else its grey, and the detail is the finer of the two
// images'. If one has no pixels, the texture has only its size. Returns NULL when out of memory.
texture *masking_create_texture(const masking *masking);
