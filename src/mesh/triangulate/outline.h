// A flat polygon that is being cut into triangles.
#pragma once

#include "mesh/triangulate/point.h"

#include <stdint.h>

typedef struct outline {
    const point *points; // Anticlockwise.
    uint32_t count;      // At least three.
} outline;

// Three places in the outline, anticlockwise. An outline is cut into `count` - 2 of these.
typedef struct outline_triangle {
    uint32_t corners[3];
} outline_triangle;

typedef enum cut_result { CUT_DONE, CUT_GAVE_UP, CUT_OUT_OF_MEMORY } cut_result;
