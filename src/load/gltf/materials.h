// Turns the glTF materials that primitives use into the scene's.
#pragma once

#include "load/gltf/appearance.h"

typedef struct gltf_materials {
    const gltf_document *document;
    gltf_textures textures;
    gltf_material *items; // One for each of the file's, and then the default.

} gltf_materials;

// Close them even after a failure.
bool gltf_materials_open(gltf_materials *materials, gltf_storage *storage);
void gltf_materials_close(gltf_materials *materials);

// Adds the primitive's materials, in every variant, to the scene. The default material waits.
bool gltf_materials_use(gltf_materials *materials, gltf_value primitive);

// Adds the default material, if some primitive used it.
bool gltf_materials_add_default(gltf_materials *materials);

// What the primitive's materials need of it, in all variants together.
gltf_needs gltf_materials_needs(const gltf_materials *materials, gltf_value primitive);

// Adds a table of bindings with a slot for each of `count` primitives, from `first` on, and what
// the variants put in those slots. `has_alphas` says that some vertex is not opaque.
bool gltf_materials_bind(const gltf_materials *materials, gltf_value first, uint32_t count,
                         bool has_alphas, uint32_t *bindings);
