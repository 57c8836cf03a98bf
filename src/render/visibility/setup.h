// Triangle setup, one triangle a lane: Pineda's edge functions ("A Parallel Algorithm for Polygon
// Rasterization", 1988) and a plane of depth.
#pragma once

#include "render/passes/stages.h"

#define set_up_triangles KERNEL(set_up_triangles)

// A pixel i columns and j rows from the corner of the box is inside the edge when
// at_corner + i x step_x + j x step_y is not negative. That is exact.
typedef struct edges {
    ints at_corner, step_x, step_y;
} edges;

typedef struct setups {
    // The triangle as it was fetched, in subpixels.
    ints ab_x, ab_y, ac_x, ac_y;
    ints x, y; // From the first corner to the corner of the box.
    floats depths[3];
    floats area; // Twice the area: negative when the corners run anticlockwise in the picture.

    ints left, top, width, height; // The box of pixel centres, within the tile.
    edges edges[3];
    floats depth_at_corner, depth_step_x, depth_step_y;
    floats nearest;
    floats tolerance; // Another depth that is this close is a tie.
    ints numbers;
    mask is_drawn;
} setups;

// Fills one `setups` for each vector of the list, and gives the end of them.
setups *set_up_triangles(setups *first, const raster *raster, const triangle_list *list);

// A step past the last pixel may overflow, where it does no harm.
INLINE ints wrapping_sum(ints a, ints b)
{
    return (ints)((uints)a + (uints)b);
}

// Every path works depth out this way, so that it does not matter which one draws a pixel. A
// sliver's steep plane can overshoot; the limit keeps it within its cluster's footprint.
INLINE floats depth_at(floats at_corner, floats step_x, floats step_y, floats nearest, floats i,
                       floats j)
{
    return minimum(at_corner + step_y * j + step_x * i, nearest);
}
