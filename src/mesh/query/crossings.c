#include "mesh/query/crossings.h"

#include "mesh/query/triangle.h"

#include <float.h>

typedef struct search {
    const mesh *mesh;
    ray_span ray;
    double origin[3], inverse[3];
    void (*found)(void *context, crossing crossing);
    void *context;
} search;

// The slab test, with room for its rounding.
static inline bool meets_box(void *context, const box_node *node)
{
    const search *search = context;
    double near = search->ray.near, far = search->ray.far;
    for (int axis = 0; axis < 3; axis++) {
        const double a = (node->box.min[axis] - search->origin[axis]) * search->inverse[axis];
        const double b = (node->box.max[axis] - search->origin[axis]) * search->inverse[axis];
        const double first = a < b ? a : b, last = a > b ? a : b;
        near = first > near ? first : near;
        far = last < far ? last : far;
    }
    return near <= far + fabs(far) * (8 * DBL_EPSILON);
}

// Möller and Trumbore, "Fast, Minimum Storage Ray/Triangle Intersection" (1997).
static inline void try_triangle(void *context, uint32_t triangle)
{
    const search *search = context;
    const triangle_frame frame = triangle_frame_of(search->mesh, triangle);
    const vector p = vector_cross(search->ray.direction, frame.sides[1]);
    const vector offset = vector_subtract(search->ray.origin, frame.corner);
    const vector q = vector_cross(offset, frame.sides[0]);
    const double determinant = vector_dot(frame.sides[0], p), sign = copysign(1, determinant);
    const double u = sign * vector_dot(offset, p), v = sign * vector_dot(search->ray.direction, q);
    if (!((u >= 0) & (v >= 0) & (u + v < fabs(determinant))))
        return;
    const double distance = vector_dot(frame.sides[1], q) / determinant;
    if (distance > search->ray.near && distance <= search->ray.far)
        search->found(search->context, (crossing){distance, triangle, determinant < 0});
}

void crossings_find(const box_tree *triangles, const ray_span *ray,
                    void (*found)(void *context, crossing crossing), void *context)
{
    search search = {triangles->mesh, *ray, .found = found, .context = context};
    vector_store(search.origin, ray->origin);
    vector_store(search.inverse, ray->direction);
    // An infinite inverse would give NaN for a box that starts where the ray does.
    for (int axis = 0; axis < 3; axis++)
        search.inverse[axis] =
            fabs(search.inverse[axis]) > 1e-100 ? 1 / search.inverse[axis] : 1e100;
    box_tree_visit(triangles, &search, meets_box, try_triangle);
}
