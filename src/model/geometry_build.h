// Sorts a mesh into clusters, and builds their BVH.
#pragma once

#include "model/geometry.h"
#include "model/scene.h"
#include "os/pool.h"

// What is known at loading of the materials in a mesh's slots. Slots may share a cluster only if
// their materials are fixed and have one alpha mode.
typedef struct slot_materials {
    const material *materials;
    const uint32_t *bindings; // The material for each slot, or NULL if that varies.
} slot_materials;

// `fixed_bindings` is the mesh's entry from scene_find_fixed_bindings().
static inline slot_materials slot_materials_of(const scene *scene, uint32_t fixed_bindings)
{
    return (slot_materials){scene->metadata.materials,
                            fixed_bindings ? scene->bindings.items + fixed_bindings - 1 : NULL};
}

// Uses up the mesh, also on failure. The mesh's indices are in range, the positions in use are
// within MESH_MAX_COORDINATE, and the texture coordinates in use are finite. A triangle's corner
// without a usable normal gets the face's. Returns false when out of memory; free the storage
// either way.
bool geometry_build(geometry_storage *storage, mesh *mesh, slot_materials slots, pool *pool);

// The same for a coarser part of `whole`, with positions from its origin. It is only to be drawn,
// and has no way back to the file.
bool geometry_build_patch(geometry_storage *patch, const geometry *whole, mesh *mesh,
                          slot_materials slots, pool *pool);
