#include "model/geometry.h"

#include <stdlib.h>

void geometry_free(geometry *geometry)
{
    free(geometry->clusters);
    free(geometry->cluster_bounds);
    free(geometry->bvh);
    free(geometry->vertices);
    free(geometry->attributes);
    free(geometry->second_texcoords);
    free(geometry->elements);
    free(geometry->element_surfaces);
    free(geometry->surfaces);
    free(geometry->positions);
    free(geometry->vertex_sources);
    free(geometry->element_sources);
    free(geometry->triangle_numbers);
    *geometry = (struct geometry){0};
}
