// A geometry as morph targets and linear blend skinning leave it.
#pragma once

#include "base/arena.h"
#include "math/float4.h"
#include "model/geometry.h"
#include "model/rig.h"

// The three rows of a joint's map, from the mesh as it is stored to the mesh as it is bent.
typedef struct joint_matrix {
    float4 rows[3];
} joint_matrix;

// A run of joints at one moment, which all the meshes on those joints share.
typedef struct skin {
    const joint *joints;
    joint_matrix *matrices; // For each joint.
    uint32_t joint_count;
    tumble_bounds rest_bounds; // Around the skin's meshes, as they are stored.
    affine frame;              // From the bent vertices to the scene's coordinates.
} skin;

// Sets the matrices and the frame. `nodes` map to the scene's coordinates.
void skin_move(skin *skin, const affine *nodes);

typedef struct deformed_mesh {
    // Owns the bent vertices, their bounds and any bent tangents, and borrows the rest from
    // `source`.
    geometry_storage bent;
    const geometry_storage *source;
    const skin *skin;      // NULL if the mesh is only morphed.
    const double *weights; // For each morph target.
    tumble_bounds *boxes;  // For each cluster, without the rounding of its bounds.
} deformed_mesh;

// `weights` must outlive the mesh, whose arrays are in the arena. Returns false if the arena fails.
bool deform_create(deformed_mesh *mesh, arena *arena, const geometry_storage *source,
                   const double *weights);

// Bending takes these two steps, after the skin has moved. Threads may share out the clusters.
void deform_cluster(const deformed_mesh *mesh, uint32_t number);
void deform_end(deformed_mesh *mesh);
