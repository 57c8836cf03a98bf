// The scene's materials and their images. Each is made when an element first needs it.
#pragma once

#include "load/3mf/document.h"
#include "load/3mf/layers.h"

// A stack of layers whose images are not read yet.
typedef struct recipe {
    layer_stack stack;
    const group *textures[MAX_LAYERS]; // NULL for a layer of plain colour.
} recipe;

// Zero it, and then set the document.
typedef struct palette {
    document *document;
    name_table keys;          // One for each of the scene's materials.
    array requests;           // Of texture_request.
    struct picture *pictures; // One for each of the package's entries, once any is needed.
    array blends;             // The pixels that were blended.
    uint64_t pixel_count;
    bool has_simplified_layers, has_bad_reference; // Each is warned of once.
} palette;

// Each gives the number of a material, or returns false with the reader's error.

// The one for what has no colour, or has vertex colours.
bool palette_default(palette *palette, uint32_t *material);

// One of plain colour, known by the address `identity`.
bool palette_color(palette *palette, const void *identity, const char *name, uint32_t color,
                   uint32_t *material);

// One with a texture.
bool palette_recipe(palette *palette, const recipe *recipe, uint32_t *material);

// Gives the materials their textures. It is called once, at the end.
bool palette_finish(palette *palette);

void palette_free(palette *palette);
