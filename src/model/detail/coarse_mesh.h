// Turns what is left of a soup into a mesh, with the mean of all that each vertex stands for.
#pragma once

#include "model/detail/soup.h"

// Sites that become one.
typedef struct group {
    vector sum;    // Of their positions.
    vector facing; // The sum of their normals.
    uint32_t count;
    int32_t cell[3];
    float normal[3]; // Of the first.
} group;

// A lone site keeps its position exactly.
static inline vector group_position(const group *group)
{
    return vector_scale(group->sum, 1.0 / group->count);
}

// Each wedge's parent is a root. The mesh gets the kinds of attribute that `whole` has. `variance`
// is as in a patch. False is out of memory; free the mesh either way.
bool coarse_mesh_fill(mesh *mesh, soup *soup, const group *groups, const geometry *whole,
                      double *variance);
