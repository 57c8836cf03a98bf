#pragma once

#include "base/array.h"
#include "load/gltf/buffers.h"
#include "load/image/textures.h"

// Zero-initialise it, then set the storage.
typedef struct gltf_textures {
    gltf_storage *storage;
    array requests; // Of texture_request.
    string_list names;
} gltf_textures;

// Gives the scene's materials all that was queued.
bool gltf_textures_load(const gltf_textures *textures);

// The vertex attributes that a material has a use for.
typedef struct gltf_needs {
    uint32_t uv_sets[2], uv_set_count; // The TEXCOORD_n that its maps are on.
    bool tangents, alpha;
} gltf_needs;

typedef struct gltf_material {
    bool is_used;
    uint32_t number; // In the scene's metadata.
    gltf_needs needs;
} gltf_material;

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
