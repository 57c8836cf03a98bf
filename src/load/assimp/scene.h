// Turns what Assimp has parsed into a scene.
#pragma once

#include "load/reader.h"

#include <assimp/scene.h>

// How one of Assimp's materials came out.
typedef struct assimp_material {
    uint32_t number;  // In the scene's metadata.
    uint32_t channel; // Which of a mesh's sets of texture coordinates it uses.
    bool is_used;
} assimp_material;

// Adds those that some mesh uses, with their textures, and fills in one of `materials` for each.
bool assimp_add_materials(reader *reader, const struct aiScene *imported,
                          assimp_material *materials);

// 0xffRRGGBB
uint32_t assimp_vertex_color(struct aiColor4D color);

// Adds each node, and instances of its meshes as one part; and then the clips.
bool assimp_add_geometry(reader *reader, const struct aiScene *imported,
                         const assimp_material *materials);
