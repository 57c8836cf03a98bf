// What one glTF material looks like, with its extensions.
#pragma once

#include "load/gltf/textures.h"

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

// Fills in `material` and all of `item` but its number, and queues its textures. An absent `place`
// is the format's default material.
bool gltf_appearance_read(material *material, gltf_material *item, gltf_textures *textures,
                          gltf_value place);
