// The textures that glTF materials name: their images, samplers and transforms.
#pragma once

#include "base/array.h"
#include "load/gltf/storage.h"
#include "load/image/textures.h"

// Zero-initialise it, then set the storage.
typedef struct gltf_textures {
    gltf_storage *storage;
    array requests; // Of texture_request.
    string_list names;
} gltf_textures;

// Which of a primitive's sets of texture coordinates a textureInfo object asks for.
uint32_t gltf_uv_set(gltf_value info);

// Sets up `map` as a textureInfo object says, and queues its image, for which `request` gives the
// material and the role. An image that cannot be had is a warning.
bool gltf_textures_request(gltf_textures *textures, gltf_value info, texture_map *map,
                           texture_request request);

// Gives the scene's materials all that was queued.
bool gltf_textures_load(const gltf_textures *textures);

void gltf_textures_free(gltf_textures *textures);
