// A glTF's nodes in the order of a walk down its trees, each with its transform at rest.
#pragma once

#include "load/gltf/document.h"
#include "math/trs.h"

#define GLTF_NO_PLACEMENT UINT32_MAX

// A node where the walk met it. The format allows a node only one parent, but some files give it
// several, and then it has a placement under each.
typedef struct gltf_placement {
    uint32_t node;
    uint32_t parent; // An earlier placement, or GLTF_NO_PLACEMENT.
    bool is_shown;   // It is in the default scene, and visible.
    affine local;
} gltf_placement;

typedef struct gltf_hierarchy {
    gltf_placement *placements;
    size_t count, capacity;
    uint32_t *first_placements; // For each node. Those outside the scene may still be joints.
} gltf_hierarchy;

// Fails on a cycle. Free it even after a failure.
bool gltf_hierarchy_read(gltf_hierarchy *hierarchy, const gltf_document *document);
void gltf_hierarchy_free(gltf_hierarchy *hierarchy);

// Gives a node's transform at rest, also if the file has it as a matrix.
void gltf_read_trs(gltf_value node, double trs[TRS_SIZE]);
