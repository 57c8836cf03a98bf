#pragma once

#include "model/texture.h"

// What a texture coordinate outside 0 to 1 means.
typedef enum texture_wrap { WRAP_REPEAT, WRAP_CLAMP, WRAP_MIRROR } texture_wrap;

// A texture as one material uses it. With v upward, it is sampled at
// (u x scale[0] + v x shear[0] + offset[0], v x scale[1] + u x shear[1] + offset[1]).
typedef struct texture_map {
    const texture *texture; // NULL is none.
    float scale[2], shear[2], offset[2];
    texture_wrap wrap[2]; // Along u and v.
    bool is_nearest;      // Magnified texels are squares, not blended.
} texture_map;

// Colours are sRGB, from 0 to 1.
typedef struct material {
    float diffuse[3], specular[3], emission[3];
    float shininess; // Blinn's exponent, as MTL's Ns.
    float opacity;
    texture_map color_map;  // Replaces `diffuse` and vertex colours, unless it `is_tinted`.
    texture_map normal_map; // In tangent space, with green toward increasing v.
    float normal_strength;
    uint8_t alpha_cutoff; // Where the colour map has less, there is a hole.
    bool is_single_sided; // The file asks for its back faces to be culled.
    bool is_tinted;       // The colour map multiplies the colour beneath it.
    bool alpha_blend;     // The colour map's alpha multiplies the opacity.
} material;

static inline material material_default(void)
{
    return (material){
        .diffuse = {0.8f, 0.8f, 0.8f},
        .opacity = 1,
        .color_map.scale = {1, 1},
        .normal_map.scale = {1, 1},
        .normal_strength = 1,
        .alpha_cutoff = 128,
    };
}

static inline bool material_has_holes(const material *material)
{
    const texture *texture = material->color_map.texture;
    return texture && texture->least_alpha < material->alpha_cutoff;
}

static inline bool material_is_translucent(const material *material)
{
    const texture *texture = material->color_map.texture;
    return material->opacity < 1 ||
           (material->alpha_blend && texture && texture->least_alpha < 255);
}
