#pragma once

#include "model/texture.h"

// A texture as one material uses it: the lookup is uv x scale + offset.
typedef struct texture_map {
    const texture *texture; // NULL is none.
    float scale[2], offset[2];
    bool is_clamped;
} texture_map;

// Colours are sRGB, from 0 to 1.
typedef struct material {
    float diffuse[3], specular[3], emission[3];
    float shininess; // Blinn's exponent, as MTL's Ns.
    float opacity;
    texture_map color_map;  // Replaces `diffuse`. Its alpha cuts holes.
    texture_map normal_map; // In tangent space, with green toward increasing v.
    float normal_strength;
} material;

static inline material material_default(void)
{
    return (material){
        .diffuse = {0.8f, 0.8f, 0.8f},
        .opacity = 1,
        .color_map.scale = {1, 1},
        .normal_map.scale = {1, 1},
        .normal_strength = 1,
    };
}
