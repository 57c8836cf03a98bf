#pragma once

#include "model/texture.h"

// What a texture coordinate outside 0 to 1 means.
typedef enum texture_wrap { WRAP_REPEAT, WRAP_CLAMP, WRAP_MIRROR } texture_wrap;

// A texture as one material uses it. With v upward, it is sampled at
// (u x scale[0] + v x shear[0] + offset[0], v x scale[1] + u x shear[1] + offset[1]).
typedef struct texture_map {
    const texture *texture; // NULL is none.
    float scale[2], shear[2], offset[2];
    texture_wrap wrap[2];  // Along u and v.
    bool is_nearest;       // Magnified texels are squares, not blended.
    bool is_on_second_set; // Of a mesh's texture coordinates. A colour map never is.
} texture_map;

// A material's maps. Only the studio reads those from FIRST_PBR_MAP on. Each of those multiplies
// the property of the same name, by the channels that glTF gives it, so a grey image serves for
// any.
typedef enum map_kind {
    MAP_BASE_COLOR,  // Replaces `base_color` and vertex colours, unless the material `is_tinted`.
    MAP_NORMAL,      // In tangent space, with green toward increasing v.
    MAP_OCCLUSION,   // Red.
    MAP_ROUGHNESS,   // Green.
    MAP_METALLIC,    // Blue.
    MAP_EMISSION,    // In sRGB.
    MAP_SPECULAR,    // Alpha.
    MAP_REFLECTANCE, // In sRGB.
    MAP_GLOSSINESS,  // Alpha. It multiplies 1 - roughness.
    MAP_CLEARCOAT,   // Red.
    MAP_CLEARCOAT_ROUGHNESS,        // Green.
    MAP_CLEARCOAT_NORMAL,           // As the material's own normal map.
    MAP_SHEEN,                      // In sRGB.
    MAP_SHEEN_ROUGHNESS,            // Alpha.
    MAP_TRANSMISSION,               // Red.
    MAP_THICKNESS,                  // Green. It multiplies the absorption too.
    MAP_IRIDESCENCE,                // Red.
    MAP_FILM_THICKNESS,             // Green. It goes from the thinnest film to the thickest.
    MAP_ANISOTROPY,                 // Blue. Red and green are a direction, as a normal map's are.
    MAP_DIFFUSE_TRANSMISSION,       // Alpha.
    MAP_DIFFUSE_TRANSMISSION_COLOR, // In sRGB.
    MAP_COUNT,
    FIRST_PBR_MAP = MAP_OCCLUSION,
} map_kind;

// How a surface answers light, besides its base colour: glTF's metallic-roughness model with its
// extensions. Colours are linear.
typedef struct pbr {
    float metallic, roughness; // From 0 to 1, as is each share of light here.
    float reflectance[3];      // F0: the share of light that a non-metal reflects head on.
    float specular;            // Scales a non-metal's reflection, at every angle.
    float emission[3];
    float occlusion_strength;
    float clearcoat, clearcoat_roughness, clearcoat_normal_strength;
    float sheen[3], sheen_roughness;
    float transmission;
    float absorption[3]; // The optical depth through the mesh, before its instance scales it.
    float thickness;     // Of the mesh, in its own unit. Glass of no thickness bends nothing.
    float ior;           // The index of refraction, from 1.
    float dispersion;    // 20 over the Abbe number.
    float iridescence, film_ior;
    float film_thickness[2]; // The thinnest and the thickest, in nanometres.
    float anisotropy;        // How much rougher the surface is along its tangent.
    float anisotropy_angle;  // Turns that tangent toward the bitangent, in radians.
    float diffuse_transmission, diffuse_transmission_color[3];
    bool is_emission_mapped; // Nothing glows where the emission map cannot be read.
    bool is_unlit;
} pbr;

typedef struct material {
    float base_color[3];   // In sRGB from 0 to 1.
    float opacity;         // From 0, invisible, to 1.
    float normal_strength; // Scales the normal map's x and y; 1 leaves the map as it is.
    uint8_t alpha_cutoff;  // There is a hole where the colour map's alpha is less.
    bool has_vertex_holes; // The vertices' alpha multiplies the colour map's before that test.
    bool is_single_sided;  // The file asks for its back faces to be culled.
    bool is_tinted;        // The base colour, vertex colours and colour map multiply each other.
    bool whitens_vertices; // The vertex colours give only their alpha.
    bool alpha_blend;      // The colour map's alpha multiplies the opacity.
    bool is_colorless;     // The file gave no colour, so the load options may.
    // Opacity fades reflections too, as in glTF. Otherwise the surface keeps them, as glass does.
    bool is_opacity_coverage;
    pbr pbr;
    texture_map maps[MAP_COUNT];
} material;

static inline material material_default(void)
{
    material plain = {
        .base_color = {0.8f, 0.8f, 0.8f},
        .opacity = 1,
        .normal_strength = 1,
        .alpha_cutoff = 128,
        .pbr = {.roughness = 0.6f,
                .reflectance = {0.04f, 0.04f, 0.04f},
                .specular = 1,
                .ior = 1.5f,
                .occlusion_strength = 1},
    };
    for (map_kind map = 0; map < MAP_COUNT; map++)
        plain.maps[map] = (texture_map){.scale = {1, 1}};
    return plain;
}

// For what a file gives no material.
static inline material material_colorless(void)
{
    material plain = material_default();
    plain.is_colorless = true;
    return plain;
}

static inline bool map_is_color(map_kind map)
{
    return map == MAP_BASE_COLOR || map == MAP_EMISSION || map == MAP_REFLECTANCE ||
           map == MAP_SHEEN || map == MAP_DIFFUSE_TRANSMISSION_COLOR;
}

static inline bool pbr_has_sheen(const pbr *pbr)
{
    return pbr->sheen[0] + pbr->sheen[1] + pbr->sheen[2] > 0;
}

static inline bool pbr_has_volume(const pbr *pbr)
{
    return pbr->transmission + pbr->diffuse_transmission > 0 &&
           pbr->thickness + pbr->absorption[0] + pbr->absorption[1] + pbr->absorption[2] > 0;
}

// Whether what is seen through the surface is shifted or blurred.
static inline bool pbr_refracts(const pbr *pbr)
{
    return pbr->transmission > 0 && pbr->ior > 1 && pbr->thickness + pbr->roughness > 0;
}

// The share of its roughness by which glass blurs. Glass with the index of air blurs nothing.
static inline float pbr_frost_scale(const pbr *pbr)
{
    return pbr->ior < 1.5f ? 2 * (pbr->ior - 1) : 1;
}

static inline bool material_has_holes(const material *material)
{
    const texture *texture = material->maps[MAP_BASE_COLOR].texture;
    return material->has_vertex_holes || (texture && texture->least_alpha < material->alpha_cutoff);
}

// Says which pass draws a triangle.
typedef enum alpha_mode {
    ALPHA_OPAQUE,
    ALPHA_CUTOUT,
    ALPHA_TRANSLUCENT,
    ALPHA_INVISIBLE, // The opacity is 0, so only its wires and corners are ever drawn.
} alpha_mode;

static inline alpha_mode material_alpha_mode(const material *material, bool has_vertex_alphas)
{
    if (material->opacity <= 0)
        return ALPHA_INVISIBLE;
    const texture *texture = material->maps[MAP_BASE_COLOR].texture;
    if (material->opacity < 1 || material->pbr.transmission > 0 ||
        (material->alpha_blend && (has_vertex_alphas || (texture && texture->least_alpha < 255))))
        return ALPHA_TRANSLUCENT;
    return material_has_holes(material) ? ALPHA_CUTOUT : ALPHA_OPAQUE;
}
