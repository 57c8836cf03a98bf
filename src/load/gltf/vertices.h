// A primitive's vertices, as its morph targets and its skin leave them in one pose.
#pragma once

#include "load/gltf/hierarchy.h"
#include "load/gltf/primitive.h"

// For each joint, the map from the mesh's space to the scene's.
typedef struct gltf_skin {
    affine *joints; // free() releases them.
    uint32_t joint_count;
} gltf_skin;

// What deforms a mesh.
typedef struct gltf_pose {
    gltf_value weights;    // One for each morph target; or absent.
    const gltf_skin *skin; // Or NULL.
} gltf_pose;

// Where a primitive's selected vertices go. Normals and tangents may be NULL, and are left alone if
// the primitive has none.
typedef struct gltf_vertices {
    double (*positions)[3];
    float (*normals)[3], (*tangents)[4];
    bool is_mirrored; // Set when the skin turns the triangles inside out.
} gltf_vertices;

bool gltf_skin_read(gltf_skin *skin, gltf_storage *storage, const gltf_hierarchy *hierarchy,
                    gltf_value place);

bool gltf_vertices_read(gltf_vertices *vertices, const gltf_primitive *primitive, gltf_pose pose);
