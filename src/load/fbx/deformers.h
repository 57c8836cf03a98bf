// What bends an FBX's meshes: skins and blend shapes, and the tracks that move the shapes.
#pragma once

#include "load/fbx/nodes.h"

// One shape of a slider, which is a morph target of the scene. As the slider goes from one stop to
// the next, one shape fades out and the next fades in. The mesh itself is the stop at 0.
typedef struct fbx_target {
    double stops[3];    // In percent: the stop below this shape's, its own, and the stop above.
    bool extends[2];    // The span below, or above, is the slider's last, and so goes on for ever.
    double rest;        // Where the slider rests, in percent.
    uint32_t value;     // The place of its weight among the rig's values.
    uint32_t remaining; // The number of the slider's targets from this one on.
} fbx_target;

// Set `nodes`, and zero the rest.
typedef struct fbx_deformers {
    const fbx_nodes *nodes;
    ARENA_LIST(fbx_target) targets;
    // From an object and its property to the first target that the property drives.
    key_table sliders;
} fbx_deformers;

// Gives the reader's mesh, which has its positions, the deformation of `geometry`. Fills in all of
// `*deformer` but the mesh. Vertices that a skin leaves out follow the scene's node `mesh_node`.
bool fbx_deformers_read(fbx_deformers *deformers, const fbx_object *model,
                        const fbx_object *geometry, uint32_t mesh_node, deformer *deformer);

// Adds the tracks that move shapes in this clip to the scene's latest clip.
bool fbx_deformers_bake(const fbx_deformers *deformers, const fbx_clip *clip, baker *baker);
