#pragma once

#include "load/3mf/document.h"

// The scene's materials and their images. Each is made when an element first needs it.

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

// Gives the materials their textures. It is called once, at the end.
bool palette_finish(palette *palette);

void palette_free(palette *palette);

// Turns an element's reference to a property into what the scene can draw.

// How one triangle or beam looks.
typedef struct resolved_property {
    uint32_t material;
    uint32_t colors[3]; // 0 is none.
    bool is_textured;
    float texcoords[3][2];
} resolved_property;

// `filament` is for an element with no property of its own or of its object's. A reference to
// nothing is a warning. Returns false with the reader's error.
bool property_resolve(resolved_property *resolved, palette *palette, const object *object,
                      property_reference reference, uint32_t filament);
