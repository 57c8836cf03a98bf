// Makes a coarser mesh from the patches of a level of detail, in linear time.
#pragma once

#include "model/geometry.h"

// One region of a geometry, at one level of detail. Lengths are in the geometry's units.
typedef struct patch {
    // A leaf owns nothing, and is a view of the whole geometry's clusters. A coarser patch owns
    // its arrays, and is empty if all its triangles have collapsed.
    geometry_storage geometry;
    const geometry *whole;
    const bvh_node *region; // What the patch stands for, in the whole geometry's BVH.
    float voxel_size;       // Vertices were merged on a grid this wide. It is 0 in a leaf.
    float error;            // The most that merging has moved the surface along its normals.
    float variance;         // Of the unit normals and the colours, from 0 to 1, that were merged.
    float blur;             // The width of the detail that shading has lost; at most a voxel.
    uint32_t first_child, child_count;
} patch;

// One thread's memory, which it uses for patch after patch.
typedef struct simplify_scratch simplify_scratch;

// NULL is allowed.
void simplify_scratch_destroy(simplify_scratch *scratch);

// Fills the empty `mesh` from the patch's children, and adds its own loss to the patch's `error`
// and `variance`. A `voxel_size` of 0 is chosen here. Positions are from the geometry's origin.
// `*kept` is the thread's memory, or NULL at first. Returns false when out of memory.
bool simplify_patch(simplify_scratch **kept, patch *made, const patch *children, mesh *mesh);
