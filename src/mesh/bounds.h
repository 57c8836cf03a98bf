#pragma once

#include <math.h>
#include <tumble/model.h>

static inline tumble_bounds bounds_empty(void)
{
    return (tumble_bounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
}

static inline void bounds_add_box(tumble_bounds *bounds, const double min[3], const double max[3])
{
    for (int axis = 0; axis < 3; axis++) {
        bounds->min[axis] = min[axis] < bounds->min[axis] ? min[axis] : bounds->min[axis];
        bounds->max[axis] = max[axis] > bounds->max[axis] ? max[axis] : bounds->max[axis];
    }
}

static inline void bounds_add_point(tumble_bounds *bounds, const double point[3])
{
    bounds_add_box(bounds, point, point);
}
