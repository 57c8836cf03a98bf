// What readers share in filling in a material's finish.
#pragma once

#include "load/image/request.h"
#include "model/scene.h"

// The highlight of older formats. Colours are sRGB, from 0 to 1.
typedef struct phong {
    float specular[3];
    float shininess; // Blinn's exponent, as MTL's Ns.
} phong;

// Sets the roughness and the reflectance that come nearest to it.
void finish_from_phong(finish *finish, const phong *phong);

// A request for one of a material's maps that needs only the image's name to be complete.
texture_request finish_map_request(uint32_t material, finish_map map);
texture_request normal_map_request(uint32_t material);

// For the formats whose maps replace a material's numbers, where glTF's multiply them. Call it once
// the textures are loaded.
void finish_let_maps_replace(catalog *catalog);
