// The transforms of Collada's nodes, and the animations that change transforms and morph weights.
#pragma once

#include "load/collada/document.h"

// The product of a <node>'s transform elements, at rest.
affine dae_node_transform(dae_document *document, const dae_element *node);

// Something in the scene that a channel may drive.
typedef struct dae_target {
    // A <node>, or the <source> of a morph's weights. An element that is placed several times is
    // several targets.
    const dae_element *element;
    uint32_t node; // The scene's, or NO_NODE for weights.
    // Among the rig's values. A node has none until a channel drives it, and the count is then 0.
    uint32_t first_value, value_count;
} dae_target;

// Adds the file's clips to the scene. This reorders the targets.
bool dae_add_clips(dae_document *document, dae_target *targets, size_t target_count);
