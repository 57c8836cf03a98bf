// Turns Collada's geometries, with their skins and morphs, into the scene's meshes.
#pragma once

#include "load/collada/effects.h"

// What an <instance_geometry> or an <instance_controller> shows.
typedef struct dae_shape {
    bool is_empty;           // Then the rest means nothing.
    uint32_t mesh, bindings; // As in an instance.
    // Either may be NULL. The mesh's joint 0 is the skin's bind shape, and its joint i + 1 is the
    // skin's joint i. The mesh's morph targets are the morph's, in order.
    const dae_element *skin, *morph;
    uint32_t joint_count, target_count;
} dae_shape;

// Set the document and the effects, and zero the rest.
typedef struct dae_meshes {
    dae_document *document;
    dae_effects *effects;
    ARENA_LIST(dae_shape) shapes; // An instance element's memo is one more than its place here.
    key_table keys;               // The place in `made` of each mesh that was made.
    ARENA_LIST(dae_shape) made;   // Without bindings.
} dae_meshes;

// Converts an instance element on its first use. A <geometry> stands for an instance of itself.
// Whatever is broken is left out, with a warning.
bool dae_meshes_convert(dae_meshes *meshes, dae_element *instance, dae_shape *shape);
