// Turns the glTF materials that primitives use into the scene's.
#pragma once

#include "load/gltf/appearance.h"

typedef struct gltf_materials {
    const gltf_document *document;
    gltf_textures textures;
    gltf_material *items; // One for each of the file's, and then the default.
    int64_t variant;      // The one that was asked for, or -1.
} gltf_materials;

// Close them even after a failure.
bool gltf_materials_open(gltf_materials *materials, gltf_storage *storage);
void gltf_materials_close(gltf_materials *materials);

// Adds the primitive's material to the scene, if it is new and not the default.
bool gltf_materials_use(gltf_materials *materials, gltf_value primitive);

// Adds the default material, if some primitive used it.
bool gltf_materials_add_default(gltf_materials *materials);

const gltf_material *gltf_material_of(const gltf_materials *materials, gltf_value primitive);
