// Makes a coarser mesh from the patches of a level of detail, in linear time.
#pragma once

#include "model/geometry.h"

typedef struct patch {
    geometry geometry;      // A leaf's borrows the whole one's arrays. Another's may be empty.
    const bvh_node *region; // What it stands for, in the whole geometry's BVH.
    float cell;             // Vertices were merged on a grid this wide. It is 0 in a leaf.
    float error;            // How far that has moved the surface along its normals, at most.
    float variance;         // Of the unit normals and the colours, from 0 to 1, that were merged.
    float blur; // The width of what its shading has lost, which may be less than a cell.
    uint32_t first_child, child_count;
} patch;

// One thread's memory, which it uses for patch after patch.
typedef struct simplify_scratch simplify_scratch;

// Returns NULL when out of memory.
simplify_scratch *simplify_scratch_create(void);
// NULL is allowed.
void simplify_scratch_destroy(simplify_scratch *scratch);

// Fills the empty `mesh` from the patch's children, and adds what that loses to what they had lost.
// A `cell` of 0 is chosen here. Positions are from the geometry's origin. False is out of memory.
bool simplify_patch(simplify_scratch *scratch, patch *made, const patch *children, mesh *mesh);
