// Makes the scene's materials from an FBX's, as the meshes first ask for them.
#pragma once

#include "load/fbx/document.h"
#include "load/image/textures.h"

// Before version 7, polygons may name these textures apart from their material.
enum { POLYGON_COLOR, POLYGON_OPACITY, POLYGON_BUMP, POLYGON_EMISSION, POLYGON_MAP_COUNT };

// What a mesh must know of one of the scene's materials.
typedef struct fbx_surface {
    uint32_t material; // In the scene.
    bool has_color_map;
    // The names of the mesh's sets of texture coordinates that its maps are on.
    fbx_string uv_sets[2];
    uint32_t uv_set_count;
} fbx_surface;

typedef struct fbx_materials {
    const fbx_document *document;
    struct fbx_texture *textures; // For each texture object, by its number.
    struct fbx_video *videos;     // For each video object, by its number.
    key_table videos_by_name, surfaces_by_objects;
    ARENA_LIST(fbx_surface) surfaces;
    ARENA_LIST(texture_request) requests;
} fbx_materials;

bool fbx_materials_open(fbx_materials *materials, const fbx_document *document);

// Any of the objects may be NULL. `textures` fill in for maps that the material lacks, and the
// first use of a material with a colour texture decides the other three.
bool fbx_materials_use(fbx_materials *materials, const fbx_object *material,
                       const fbx_object *const textures[POLYGON_MAP_COUNT], fbx_surface *surface);
