// Turns an element's reference to a property into what the scene can draw.
#pragma once

#include "load/3mf/palette.h"

// How one triangle or beam looks.
typedef struct coating {
    uint32_t material;
    uint32_t colors[3]; // 0 is none.
    bool is_textured;
    float texcoords[3][2];
} coating;

// `filament` is for an element with no property of its own or of its object's. A reference to
// nothing is a warning. Returns false with the reader's error.
bool coating_resolve(coating *coating, palette *palette, const object *object,
                     property_reference reference, uint32_t filament);
