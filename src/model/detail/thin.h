// Makes a coarser cloud, with one point for each cell of a grid.
#pragma once

#include "base/list.h"
#include "model/detail/cells.h"
#include "model/detail/patch.h"

// The points of one surface in one cell. The first gives what has no mean.
typedef struct bunch {
    int32_t cell[3];
    uint32_t material, part;
    uint32_t count, colored_count;
    float first[3], offsets[3]; // The second is the sum of the others' offsets from it.
    float normal[3], color[4], texcoord[2];
    bool has_texcoords;
} bunch;

// One thread's memory, which it uses for patch after patch. Zero is ready.
typedef struct thinner {
    LIST_OF(bunch) bunches;
    slots slots;
} thinner;

// As simplify(), for a patch of points.
bool thin(thinner *thinner, patch *made, const patch *children, mesh *mesh);

void thinner_free(thinner *thinner);
