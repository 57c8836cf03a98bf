// The model's materials as one frame's kernels use them.
#pragma once

#include "model/pose.h"

#include <tumble/render.h>

// How many of one sampler's pixels wanted each mip level of a lazy texture. Levels are numbered
// from the full-size image. The kernels count, and residency.c sets the rest and reads the counts.
typedef struct texture_demand {
    const texture *texture;
    struct sampler *sampler;
    int32_t coarsest_level; // Pixels that want a coarser level are counted as wanting this level.
    // Once a level has more than `enough_pixels`, only the finer levels go on being counted.
    uint32_t enough_pixels;
    _Atomic int32_t counted_levels;
    _Atomic uint32_t pixels[MIPMAP_MAX_LEVELS];
} texture_demand;

// A texture map, with the mip levels that it has for this frame.
typedef struct sampler {
    const mipmap *mipmap;    // NULL when there is no texture, or the look does not show it.
    const mip_level *levels; // In one of the mipmap's chains, from the finest level in use.
    int32_t level_count;
    const texture_map *map;
    bool is_linear; // The texels are colours, which the studio filters as linear light.
    bool is_simple; // The map repeats both ways, is filtered, and has no transform.

    int32_t missing_levels;      // The image's levels that are finer than `levels[0]`.
    float lod_width, lod_height; // The full size, halved for each missing level.
    texture_demand *demand;      // NULL for a texture that was decoded whole while loading.
} sampler;

// Uses no level finer than `level`, which must be decoded, or else be TEXTURE_NOT_DECODED.
void sampler_start_at(sampler *sampler, uint32_t level);

typedef struct draw_material {
    uint32_t base_color; // 0xffRRGGBB.
    // 0xffRRGGBB, which multiplies the vertex colours; or 0x00RRGGBB, which replaces them.
    uint32_t vertex_tint;
    bool has_holes;
    bool is_tinted; // The colour map must be multiplied by the colour beneath it.
    bool culls_back_faces;
    uint8_t alpha_modes[2]; // The alpha_mode on a mesh without vertex alphas, and with them.
    const material *source;
    sampler color_map, normal_map;

    // The rest is for the studio.
    float linear_color[3];
    bool is_dielectric; // Not a metal, and reflects a little of every colour alike.
    bool is_clear;      // Glass that scatters no light.
    bool has_extras;    // Has sheen, a clear coat, emission or an occlusion map.
    // These take a normal map's x and y to amounts of the tangent and the bitangent.
    float normal_transform[2][2], clearcoat_transform[2][2];
    float refraction_ratios[3]; // 1 over the index, for green, red and blue light.
    float anisotropy_axis[2];   // The cosine and the sine of the anisotropy's angle.
    // `pbr_maps` has a bit for each map_kind in use, and `pbr_slots` says which of the samplers
    // reads that map. Maps that are channels of one image share a sampler.
    uint32_t pbr_maps, pbr_sampler_count;
    uint8_t pbr_slots[MAP_COUNT];
    sampler pbr_samplers[MAP_COUNT];
} draw_material;

// A zeroed table is empty.
typedef struct material_table {
    draw_material *items; // One for each of the pose's materials.
    size_t count, capacity;
    texture_demand *demands; // One for each sampler of a lazy texture.
    size_t demand_count, demand_capacity;
    bool has_color_maps, has_normal_maps, has_pbr_maps, has_second_uvs, has_volumes, has_holes;
    bool has_refraction, has_dispersion;
    bool uses_alpha; // Some material is not ALPHA_OPAQUE, at least on a mesh with vertex alphas.
    // The range of roughness of all glass that refracts, each times its pbr_frost_scale().
    float least_frost, most_frost;
    bool has_mixed_culling; // Some materials cull their back faces, and others do not.
    material plain;         // Stands in for every material under a measured attribute.
} material_table;

// Whether most of the light passes through the material.
static inline bool material_is_glass(const material *material)
{
    const pbr *pbr = &material->pbr;
    const float *color = material->base_color;
    const float brightness = (color[0] + color[1] + color[2]) / 3;
    const float metallic = material->maps[MAP_METALLIC].texture ? 0 : pbr->metallic;
    return material->opacity * (1 - pbr->transmission * (1 - metallic) * brightness) <= 0.5f;
}

// Replaces what the table held, reusing its memory. Returns false when out of memory.
bool material_table_fill(material_table *table, arena *memory, const pose *pose,
                         const tumble_look *look, bool has_vertex_colors);
