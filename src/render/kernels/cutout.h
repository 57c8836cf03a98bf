// A texture's holes must be known before depth is written, so they are tested while rasterising.
#pragma once

#include "render/kernels/weights.h"

#define are_solid KERNEL(are_solid)

// One triangle. It is fetched only when one of its pixels has passed the depth test.
typedef struct alpha_test {
    const texture_map *map; // NULL until then.
    triangles triangles;
    mapping mapping;
} alpha_test;

// For the stamp at (x, y) in the picture.
mask are_solid(alpha_test *test, const frame *frame, int32_t id, int32_t x, int32_t y);
