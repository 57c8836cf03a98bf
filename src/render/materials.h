// The model's materials as one frame's kernels use them.
#pragma once

#include "model/scene.h"

#include <tumble/render.h>

// A texture map, with the mip levels that it has for this frame.
typedef struct sampler {
    const mipmap *mipmap; // NULL when there is no texture, or the look does not show it.
    const texture_map *map;
    bool is_plain; // It repeats both ways, is filtered, and has no transform.

    // When the mipmap is of a reduced image, this many finer levels are missing. The frame then
    // counts, for each level of the whole image, the pixels that wanted it and did not have it.
    int32_t missing_levels;
    _Atomic uint32_t *demand;
} sampler;

typedef struct draw_material {
    uint32_t base_color; // 0xffRRGGBB.
    bool has_holes;
    bool is_tinted; // The colour map must be multiplied by the colour beneath it.
    bool culls_back_faces;
    const material *source;
    sampler color_map, normal_map;
} draw_material;

// Zero is the empty table.
typedef struct material_table {
    draw_material *items; // One for each of the catalog's materials.
    size_t count, capacity;
    // MIPMAP_MAX_LEVELS counts for each sampler that has a mipmap.
    _Atomic uint32_t *demands;
    size_t demand_count, demand_capacity;
    bool has_color_maps, has_normal_maps, has_holes;
    bool has_mixed_culling; // Some materials cull their back faces, and others do not.
} material_table;

// Replaces what the table held, reusing its memory. False is out of memory.
bool material_table_fill(material_table *table, const catalog *catalog, const tumble_look *look,
                         bool has_vertex_colors);

void material_table_free(material_table *table);
