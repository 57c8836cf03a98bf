// Makes the scene's meshes from a glTF's primitives. Primitives with the same accessors are stored
// once, whatever their materials.
#pragma once

#include "load/gltf/materials.h"

// What a node bends its mesh with. Zero leaves it rigid.
typedef struct gltf_bending {
    uint32_t joint_count;
    bool is_morphed;
} gltf_bending;

// Some consecutive primitives of one of the file's meshes.
typedef struct gltf_submesh {
    uint32_t stored; // An index into the stored meshes.
    gltf_value first;
    uint32_t count;
    uint32_t bindings; // Numbered as in an instance; 0 until the submesh is first shown.
} gltf_submesh;

// One of the scene's meshes. Its slots are the primitives that it was joined from, in order.
typedef struct gltf_stored_mesh {
    gltf_submesh source;
    gltf_bending bending;
    // The rest is set by gltf_meshes_read().
    uint32_t number;
    bool is_empty; // No primitive can be drawn, so the scene has no such mesh.
    bool has_alphas;
    uint32_t deformer; // The mesh's latest deformer, numbered as in an instance.
} gltf_stored_mesh;

typedef struct gltf_meshes {
    const gltf_document *document;
    gltf_materials *materials;
    bool has_polygons;      // The file is an importer's, and its fans of triangles are polygons.
    bool is_split_at_edges; // The file is an importer's, and this holds for each mesh.
    uint8_t *accessor_uses; // For each accessor, its uses as positions or indices, up to 2.
    key_table keys;         // From all that is read for a stored mesh to its index.
    ARENA_LIST(gltf_stored_mesh) stored;
    ARENA_LIST(gltf_submesh) submeshes;
    ARENA_LIST(char) key; // The key that is being written.
} gltf_meshes;

bool gltf_meshes_open(gltf_meshes *meshes, gltf_materials *materials);

// Appends the submeshes that show one of the file's meshes. Most meshes have exactly one.
bool gltf_meshes_add(gltf_meshes *meshes, gltf_value mesh, gltf_bending bending);

// Reads the stored meshes that those calls have listed, and adds them to the scene.
bool gltf_meshes_read(gltf_meshes *meshes);

// Primitives of Gaussian splats, in the extension KHR_gaussian_splatting. The second function reads
// such a primitive into the reader's mesh.
bool gltf_is_splats(gltf_value primitive);
bool gltf_read_splats(gltf_value primitive);
