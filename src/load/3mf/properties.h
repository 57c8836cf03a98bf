// Turns 3MF's properties and a slicer's filaments into materials, vertex colours and textures.
#pragma once

#include "load/3mf/painting.h"
#include "load/image/textures.h"

// The scene's materials and their images, each made when an element first needs it. Set the
// document, and zero the rest.
typedef struct palette {
    document *document;
    key_table materials; // The scene's.
    ARENA_LIST(texture_request) requests;
    struct picture *pictures; // One for each of the package's entries, once any is needed.
    uint64_t pixel_count;     // Decoded and blended for layers so far.
    bool has_simplified_layers, has_bad_reference; // Each is warned of once.
} palette;

// How one triangle or beam looks.
typedef struct resolved_property {
    uint32_t material;
    uint32_t colors[3]; // 0xAARRGGBB for each corner, or 0 for none.
    bool is_textured;
    float texcoords[3][2];
} resolved_property;

// Every function here that returns false has set the reader's error, or has found the arena failed.

// `filament` colours an element when neither it nor its object has a property. A reference to
// nothing is a warning.
bool property_resolve(resolved_property *resolved, palette *palette, const object *object,
                      property_reference reference, uint32_t filament);

// The filament itself, or 1 if the project gives it no colour, as a slicer would print it.
uint32_t filament_or_first(const document *document, uint32_t filament);

// Each gives the number of a material.
bool palette_filament(palette *palette, uint32_t filament, uint32_t *material);
bool palette_ghost(palette *palette, uint32_t *material);
// A new material for one mesh's split triangles, whose texture palette_set_atlas() gives later.
bool palette_add_painting(palette *palette, uint32_t *material);

// Takes over the atlas's pixels, also on failure.
bool palette_set_atlas(palette *palette, uint32_t material, image atlas);
