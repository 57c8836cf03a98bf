// Joins a glTF mesh's primitives into one of the scene's meshes.
#pragma once

#include "load/gltf/materials.h"
#include "load/gltf/vertices.h"

// Fills the reader's mesh, which stays empty if no primitive can be drawn.
bool gltf_mesh_read(gltf_storage *storage, const gltf_materials *materials, gltf_value place,
                    gltf_bending bending);
