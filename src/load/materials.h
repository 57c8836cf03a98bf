// What readers share in filling in a material.
#pragma once

#include "load/image/textures.h"

// The highlight of older formats. Colours are sRGB, from 0 to 1.
typedef struct phong {
    float specular[3];
    float shininess; // Blinn's exponent, as MTL's Ns.
} phong;

// Sets the roughness and the reflectance that come nearest to the highlight.
void pbr_from_phong(pbr *pbr, const phong *phong);

// Returns a request for one of a material's maps, which lacks only the image's name.
texture_request plain_map_request(uint32_t material, map_kind map);

// As textures_load(), for the formats whose maps replace a material's numbers, where glTF's
// multiply them.
bool textures_load_replacing(reader *reader, const texture_request *requests, size_t count);
