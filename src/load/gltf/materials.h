// Turns the glTF materials that primitives use into the scene's, with their textures and variants.
#pragma once

#include "load/gltf/buffers.h"
#include "load/image/textures.h"

// The vertex attributes that a material has a use for.
typedef struct gltf_needs {
    uint32_t uv_sets[2], uv_set_count; // The n of each TEXCOORD_n that the material's maps are on.
    bool tangents, alpha;
} gltf_needs;

typedef struct gltf_material {
    bool is_added;
    uint32_t number; // In the scene's metadata.
    gltf_needs needs;
} gltf_material;

typedef struct gltf_materials {
    const gltf_document *document;
    gltf_storage *storage;
    gltf_material *items; // One for each of the file's materials, and then the default.
    LIST_OF(texture_request) requests; // For textures_load(), once every mesh is read.
    string_list image_names;           // The requests point to these.
    bool may_be_driven;                // The file uses KHR_animation_pointer.
} gltf_materials;

// The caller closes the result even after a failure.
bool gltf_materials_open(gltf_materials *materials, gltf_storage *storage);
void gltf_materials_close(gltf_materials *materials);

// Adds to the scene those of the primitive's materials, in every variant, that are not there yet.
bool gltf_materials_use(gltf_materials *materials, gltf_value primitive);

// Returns what the materials of a used primitive need of its vertices, in all variants together.
gltf_needs gltf_materials_needs(const gltf_materials *materials, gltf_value primitive);

// Adds a table of bindings with a slot for each of `count` primitives, from `first` on, and what
// the variants put in those slots. `has_alphas` says that some vertex is not opaque.
bool gltf_materials_bind(const gltf_materials *materials, gltf_value first, uint32_t count,
                         bool has_alphas, uint32_t *bindings);
