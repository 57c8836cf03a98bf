#include "model/geometry.h"

#include <float.h>
#include <stdlib.h>

cluster_bounds cluster_bounds_around(tumble_bounds box)
{
    cluster_bounds bounds = {.cone_sine = 2};
    // Measured from the centre as it is rounded, so that the box still holds every vertex.
    const vector center = vector_round_to_floats(bounds_center(box));
    vector_store_floats(bounds.center, center);
    const vector half_size =
        vector_scale(vector_maximum(vector_subtract(center, vector_from(box.min)),
                                    vector_subtract(vector_from(box.max), center)),
                     1 + FLT_EPSILON);
    vector_store_floats(bounds.half_size, half_size);
    bounds.radius = (float)vector_length(half_size);
    return bounds;
}

// Children follow their parent, so going backward meets them first.
void geometry_fit_bvh(geometry *geometry)
{
    for (size_t i = 2 * (size_t)geometry->cluster_count - 1; i-- > 0;) {
        bvh_node *node = &geometry->bvh[i];
        const cluster_bounds *leaf = &geometry->cluster_bounds[node->first_cluster];
        for (int axis = 0; axis < 3; axis++) {
            if (node->cluster_count == 1) {
                node->min[axis] = nextafterf(leaf->center[axis] - leaf->half_size[axis], -INFINITY);
                node->max[axis] = nextafterf(leaf->center[axis] + leaf->half_size[axis], INFINITY);
            } else {
                node->min[axis] = fminf(bvh_left(node)->min[axis], bvh_right(node)->min[axis]);
                node->max[axis] = fmaxf(bvh_left(node)->max[axis], bvh_right(node)->max[axis]);
            }
        }
    }
}

void geometry_free(geometry *geometry)
{
    free(geometry->clusters);
    free(geometry->cluster_bounds);
    free(geometry->bvh);
    free(geometry->vertices);
    free(geometry->attributes);
    free(geometry->second_texcoords);
    free(geometry->elements);
    free(geometry->point_colors);
    free(geometry->point_scalars);
    free(geometry->element_surfaces);
    free(geometry->surfaces);
    free(geometry->positions);
    free(geometry->vertex_sources);
    free(geometry->element_sources);
    free(geometry->triangle_numbers);
    deformation_free(&geometry->deformation);
    *geometry = (struct geometry){0};
}
