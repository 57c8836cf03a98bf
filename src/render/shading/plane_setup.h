// Sets up the planes of a cluster's triangles, one a lane.
#pragma once

#include "render/shading/planes.h"

#define set_up_planes KERNEL(set_up_planes)
#define set_up_uv_planes KERNEL(set_up_uv_planes)

// Appends the planes of `count` of a cluster's elements to the tile's. `numbers` are theirs within
// the cluster, and that array has room for a whole vector more.
void set_up_planes(const frame *frame, tile *tile, const draw *draw, int32_t *numbers,
                   uint32_t count);

// Writes the VARYING_UV planes of one vector of consecutive elements.
void set_up_uv_planes(const raster *raster, uint32_t first, planes *to);
