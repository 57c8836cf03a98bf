// A texture's holes must be known before depth is written, so they are tested while rasterising.
#pragma once

#include "render/shading/barycentrics.h"

#define fetch_cutouts KERNEL(fetch_cutouts)
#define are_solid KERNEL(are_solid)

// A triangle in each lane.
typedef struct cutouts {
    identities identities;
    triangles triangles;
    mapping mapping;
} cutouts;

void fetch_cutouts(cutouts *cutouts, const frame *frame, ints ids);

// At the picture's pixels (x, y).
mask are_solid(const cutouts *cutouts, const frame *frame, ints x, ints y);
