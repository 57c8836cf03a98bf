// What moves in a glTF: nodes, skins and morph weights, and the clips that drive them.
#pragma once

#include "load/gltf/materials.h"

// Some of the scene's values or joints. The span is empty until it is first needed.
typedef struct gltf_span {
    uint32_t first, count;
} gltf_span;

typedef struct gltf_rigged_node {
    uint32_t scene_node; // The scene's first node for this node of the file, or 0 until it has one.
    gltf_span trs, weights;
    bool has_animated_weights;
} gltf_rigged_node;

typedef struct gltf_rig {
    const gltf_document *document;
    gltf_rigged_node *nodes; // For each of the file's nodes.
    gltf_span *skins;        // The joints of each of the file's skins.
} gltf_rig;

// The caller sets every `scene_node` before going on.
bool gltf_rig_open(gltf_rig *rig, const gltf_document *document);

// Returns a node's transform at rest.
affine gltf_node_transform(gltf_value node);

// Gives the joints of one of the file's skins.
bool gltf_rig_skin(gltf_rig *rig, gltf_value skin, gltf_span *joints);

// Gives the weights with which `owner`, a node or the mesh itself, morphs the mesh. The span is
// empty if the weights are always 0. Fixed weights that equal `earlier` share that span.
bool gltf_rig_weights(gltf_rig *rig, gltf_value owner, gltf_value mesh, gltf_span *earlier,
                      gltf_span *weights);

// Adds each animation as a clip, once the meshes are placed. A channel that is damaged is only a
// warning.
bool gltf_clips_read(gltf_rig *rig, const gltf_materials *materials);
