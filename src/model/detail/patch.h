// One part of a geometry, at one level of detail.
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
