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
    texture_map color_map;  // Replaces `diffuse` and vertex colours, unless it `is_tinted`.
    texture_map normal_map; // In tangent space, with green toward increasing v.
    float normal_strength;
    uint8_t solid_alpha; // Where the colour map has less, there is a hole.
    bool is_tinted;      // The colour map multiplies the colour beneath it.
    bool is_faded;       // The colour map's alpha multiplies the opacity.
} material;

static inline material material_default(void)
{
    return (material){
        .diffuse = {0.8f, 0.8f, 0.8f},
        .opacity = 1,
        .color_map.scale = {1, 1},
        .normal_map.scale = {1, 1},
        .normal_strength = 1,
        .solid_alpha = 128,
    };
}

static inline bool material_has_holes(const material *material)
{
    const texture *texture = material->color_map.texture;
    return texture && texture->least_alpha < material->solid_alpha;
}

static inline bool material_is_translucent(const material *material)
{
    const texture *texture = material->color_map.texture;
    return material->opacity < 1 || (material->is_faded && texture && texture->least_alpha < 255);
}
