// Sets up the planes of a cluster's triangles, one a lane.
#pragma once

#include "render/shading/planes.h"

#define set_up_planes KERNEL(set_up_planes)
#define set_up_cutout_planes KERNEL(set_up_cutout_planes)

// Appends the planes of `count` of a cluster's elements to the tile's. `numbers` are theirs within
// the cluster, and that array has room for a whole vector more.
void set_up_planes(const frame *frame, tile *tile, const draw *draw, int32_t *numbers,
                   uint32_t count);

// Writes the tile's `cutout_planes` for one vector of consecutive elements, and their
// `cutout_alphas` if the geometry has alphas.
void set_up_cutout_planes(const raster *raster, uint32_t first);
