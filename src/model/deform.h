// A geometry as morph targets and linear blend skinning leave it.
#pragma once

#include "math/float4.h"
#include "model/geometry.h"
#include "model/rig.h"

// The three rows of a joint's map, from the mesh as it is stored to the mesh as it is bent.
typedef struct joint_matrix {
    float4 rows[3];
} joint_matrix;

typedef struct deformed_mesh {
    // It has vertices, cluster bounds and a BVH of its own, and shares the rest with `source`.
    geometry geometry;
    const geometry *source;
    const deformer *deformer;
    affine frame; // With a skin, the map from its vertices to the scene's coordinates.

    const double *weights;
    joint_matrix *matrices;
    tumble_bounds *boxes; // For each cluster, without the rounding of its bounds.
} deformed_mesh;

// False is out of memory; free it either way.
bool deform_create(deformed_mesh *mesh, const deformer *deformer, const geometry *source);
void deform_free(deformed_mesh *mesh);

// Bending takes these three steps. `nodes` are in the scene's coordinates, and `values` must last
// until the end. Threads may share out the clusters.
void deform_begin(deformed_mesh *mesh, const rig *rig, const affine *nodes, const double *values);
void deform_cluster(const deformed_mesh *mesh, uint32_t number);
void deform_end(deformed_mesh *mesh);
