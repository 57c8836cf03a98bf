// Puts triangles that are larger than a block into the visibility buffer, one triangle at a time.
#pragma once

#include "render/visibility/setup.h"

#define walk_opaque KERNEL(walk_opaque)
#define walk_with_tests KERNEL(walk_with_tests)

// Both draw the triangles in `lanes`. The second also looks at textures' holes and, while peeling,
// at the last layer.
void walk_opaque(const raster *raster, const setups *setups, uint32_t lanes);
void walk_with_tests(const raster *raster, const setups *setups, uint32_t lanes);
