#pragma once

#include "math/vector.h"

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

static inline bool bounds_is_empty(tumble_bounds bounds)
{
    return !(bounds.min[0] <= bounds.max[0]);
}

static inline vector bounds_center(tumble_bounds bounds)
{
    return vector_scale(vector_add(vector_from(bounds.min), vector_from(bounds.max)), 0.5);
}

static inline vector bounds_size(tumble_bounds bounds)
{
    return vector_subtract(vector_from(bounds.max), vector_from(bounds.min));
}

static inline tumble_bounds bounds_around(vector center, vector half_size)
{
    tumble_bounds bounds;
    vector_store(bounds.min, vector_subtract(center, half_size));
    vector_store(bounds.max, vector_add(center, half_size));
    return bounds;
}

static inline void bounds_add_vector(tumble_bounds *bounds, vector point)
{
    bounds_add_point(bounds, (const double[]){point.x, point.y, point.z});
}

static inline bool bounds_contain(tumble_bounds outer, tumble_bounds inner)
{
    for (int axis = 0; axis < 3; axis++)
        if (inner.min[axis] < outer.min[axis] || inner.max[axis] > outer.max[axis])
            return false;
    return true;
}

// Whether the boxes are at most `gap` apart along each axis.
static inline bool bounds_meet(const tumble_bounds *a, const tumble_bounds *b, double gap)
{
    bool meet = true;
    for (int axis = 0; axis < 3; axis++)
        meet &= (a->min[axis] <= b->max[axis] + gap) & (b->min[axis] <= a->max[axis] + gap);
    return meet;
}

// The point of the box that is nearest to `point`.
static inline vector bounds_clamp(tumble_bounds bounds, vector point)
{
    return vector_minimum(vector_maximum(point, vector_from(bounds.min)), vector_from(bounds.max));
}

// Half of the box's thickness along a unit direction.
static inline double bounds_reach(tumble_bounds bounds, vector direction)
{
    return vector_box_reach(direction, bounds_size(bounds)) / 2;
}
