// A primitive's positions and normals, and the morph targets and joints that move them.
#pragma once

#include "load/gltf/primitive.h"
#include "load/rigging.h"

// What a node bends its mesh with. Zero leaves it rigid.
typedef struct gltf_bending {
    uint32_t joint_count;
    bool is_morphed;
} gltf_bending;

// Writes the selected vertices after the last position of the reader's mesh, which has room for
// them. Its normals are left alone if the primitive has none.
bool gltf_vertices_read(const gltf_primitive *primitive, gltf_bending bending, rigging *rigging);
