// Makes a coarser mesh by merging the vertices in each cell of a grid, after Rossignac and Borrel,
// "Multi-resolution 3D Approximations for Rendering Complex Scenes" (1993). It takes linear time.
#pragma once

#include "model/detail/coarse_mesh.h"

// One thread's memory, which it uses for patch after patch. Zero is ready.
typedef struct simplifier {
    soup soup;
    LIST_OF(group) groups;
} simplifier;

// Fills the empty `mesh` from the patch's children, and adds what that loses to what they
// had lost. A `cell` of 0 is chosen here. Positions are from the geometry's origin.
// False is out of memory.
bool simplify(simplifier *simplifier, patch *made, const patch *children, mesh *mesh);

void simplifier_free(simplifier *simplifier);
