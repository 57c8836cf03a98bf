// Adds a glTF's nodes to the scene, with an instance wherever one shows a mesh.
#pragma once

#include "load/gltf/hierarchy.h"
#include "load/gltf/materials.h"

// Adds the materials that those meshes use, too.
bool gltf_scene_read(gltf_storage *storage, const gltf_hierarchy *hierarchy,
                     gltf_materials *materials);
