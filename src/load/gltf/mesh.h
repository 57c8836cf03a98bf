// Makes the scene's meshes from a glTF's primitives. Primitives with the same accessors are stored
// once, whatever their materials.
#pragma once

#include "base/name_table.h"
#include "load/gltf/materials.h"
#include "load/gltf/vertices.h"

// One of the scene's meshes. Its slots are the primitives that it was joined from, in order.
typedef struct gltf_stored_mesh {
    uint32_t number;
    bool is_empty; // No primitive can be drawn, so the scene has no such mesh.
    bool has_alphas;
    uint32_t deformer; // The latest that was made for the mesh, as an instance names it.
} gltf_stored_mesh;

// Some consecutive primitives of one of the file's meshes.
typedef struct gltf_submesh {
    uint32_t stored;   // An index into the stored meshes.
    uint32_t bindings; // As an instance names them.
} gltf_submesh;

typedef struct gltf_meshes {
    gltf_storage *storage;
    const gltf_materials *materials;
    uint8_t *accessor_uses; // The primitives that have each as positions or indices, up to 2.
    name_table keys;        // A key describes all that was read for the stored mesh of that index.
    LIST_OF(gltf_stored_mesh) stored;
    LIST_OF(gltf_submesh) submeshes;
    LIST_OF(char) key; // The key that is being written.
} gltf_meshes;

// Close them even after a failure.
bool gltf_meshes_open(gltf_meshes *meshes, gltf_storage *storage, const gltf_materials *materials);
void gltf_meshes_close(gltf_meshes *meshes);

// Appends the submeshes that show one of the file's meshes. Most meshes have exactly one.
bool gltf_meshes_add(gltf_meshes *meshes, gltf_value mesh, gltf_bending bending);
