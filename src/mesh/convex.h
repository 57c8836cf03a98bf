// Clips line segments and convex polygons to one side of a plane (Sutherland and Hodgman,
// "Reentrant Polygon Clipping", 1974).
#pragma once

#include "math/vector.h"

#include <stdint.h>

enum { CONVEX_MAX_CORNERS = 16 };

typedef struct convex {
    vector corners[CONVEX_MAX_CORNERS];
    uint32_t count;
} convex;

// The side of a plane that `normal` points to. A height within `rounding` of 0 is in the plane.
typedef struct half_space {
    vector normal, through;
    double rounding;
} half_space;

static inline double half_space_height(half_space side, vector point)
{
    const double height = vector_dot(vector_subtract(point, side.through), side.normal);
    return fabs(height) > side.rounding ? height : 0;
}

// Keeps what is above 0 of a segment whose ends have these heights. False when nothing is.
static inline bool segment_clip(vector ends[2], double first, double second)
{
    if (first <= 0 && second <= 0)
        return false;
    if (first < 0)
        ends[0] = vector_between(ends[0], ends[1], first / (first - second));
    else if (second < 0)
        ends[1] = vector_between(ends[0], ends[1], first / (first - second));
    return true;
}

// `part` gets at most one corner more than `whole` has.
static inline void convex_clip(convex *part, const convex *whole, half_space side)
{
    double heights[CONVEX_MAX_CORNERS];
    for (uint32_t i = 0; i < whole->count; i++)
        heights[i] = half_space_height(side, whole->corners[i]);
    uint32_t count = 0;
    for (uint32_t i = 0; i < whole->count && count + 2 <= CONVEX_MAX_CORNERS; i++) {
        const uint32_t next = i + 1 < whole->count ? i + 1 : 0;
        const double first = heights[i], second = heights[next];
        if (first >= 0)
            part->corners[count++] = whole->corners[i];
        if ((first < 0 && second > 0) || (first > 0 && second < 0))
            part->corners[count++] =
                vector_between(whole->corners[i], whole->corners[next], first / (first - second));
    }
    part->count = count;
}
