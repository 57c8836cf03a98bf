// Turns Collada's materials, with their effects and images, into the scene's materials.
#pragma once

#include "load/collada/document.h"
#include "load/image/textures.h"

typedef struct dae_material {
    uint32_t number; // In the scene.
    // What the effect calls the mesh's first and second set of texture coordinates, or NULL.
    const char *texcoord_names[2];
} dae_material;

// Set the document, and zero the rest.
typedef struct dae_effects {
    dae_document *document;
    // In pairs: as the file has the material, and with its backs hidden. A <material>'s memo is one
    // more than the place of its pair.
    ARENA_LIST(dae_material) materials;
    uint32_t default_memo; // The same for the material of what has none.
    ARENA_LIST(texture_request) requests;
} dae_effects;

// Converts a <material> on its first use. NULL gives the default material. `hides_backs` asks
// for a copy that is single-sided.
bool dae_effects_convert(dae_effects *effects, dae_element *element, bool hides_backs,
                         dae_material *converted);
