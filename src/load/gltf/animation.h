#pragma once

#include "load/gltf/buffers.h"

// Some of the scene's values or joints. There are none until they are first needed.
typedef struct gltf_span {
    uint32_t first, count;
} gltf_span;

typedef struct gltf_rigged_node {
    gltf_span trs, weights;
    bool has_animated_weights;
} gltf_rigged_node;

typedef struct gltf_rig {
    gltf_storage *storage;
    const gltf_hierarchy *hierarchy;
    gltf_rigged_node *nodes; // For each of the file's nodes,
    gltf_span *skins;        // and each of its skins.
} gltf_rig;

// The scene's first node is a root of our own, and then there is one for each placement.
enum { GLTF_ROOT_NODE = 0 };

static inline uint32_t gltf_scene_node(uint32_t placement)
{
    return placement == GLTF_NO_PLACEMENT ? GLTF_ROOT_NODE : placement + 1;
}

// Adds those nodes to the scene. Close it even after a failure.
bool gltf_rig_open(gltf_rig *rig, gltf_storage *storage, const gltf_hierarchy *hierarchy);
void gltf_rig_close(gltf_rig *rig);

// Gives the joints of one of the file's skins.
bool gltf_rig_skin(gltf_rig *rig, gltf_value skin, gltf_span *joints);

// Gives the weights with which `owner`, a node or the mesh itself, morphs the mesh. There are none
// if they are always 0. The `earlier` ones are shared if they are always the same.
bool gltf_rig_weights(gltf_rig *rig, gltf_value owner, gltf_value mesh, gltf_span *earlier,
                      gltf_span *weights);

// Adds each as a clip, once the meshes are placed. A channel that is damaged is only a warning.
bool gltf_clips_read(gltf_rig *rig);
