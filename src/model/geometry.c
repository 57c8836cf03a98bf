#include "model/geometry.h"

#include "base/sort.h"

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
void geometry_fit_bvh(const geometry_storage *storage)
{
    for (size_t i = 2 * (size_t)storage->view.cluster_count - 1; i-- > 0;) {
        bvh_node *node = &storage->bvh[i];
        const cluster_bounds *leaf = &storage->cluster_bounds[node->first_cluster];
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

void geometry_update_view(geometry_storage *storage)
{
    geometry *view = &storage->view;
    view->original = storage;
    view->clusters = storage->clusters;
    view->cluster_bounds = storage->cluster_bounds;
    view->bvh = view->whole_bvh = storage->bvh;
    view->vertices = storage->vertices;
    view->elements = storage->elements;
    view->surfaces = storage->surfaces;
    view->element_surfaces = storage->element_surfaces;
    if (view->kind == GEOMETRY_CLOUD) {
        view->cloud.colors = storage->point_colors;
        view->splats = storage->splats;
    } else {
        view->mesh.attributes = storage->attributes;
        view->mesh.second_texcoords = (const float(*)[2])storage->second_texcoords;
    }
    for (attribute_name name = 0; name < MESH_ATTRIBUTE_COUNT; name++)
        view->named_attributes[name] = storage->named_attributes[name];
    view->file.positions = (const double(*)[3])storage->positions;
    view->file.vertex_sources = storage->vertex_sources;
    view->file.element_sources = storage->element_sources;
    view->file.triangle_numbers = storage->triangle_numbers;
}

void geometry_free(geometry_storage *storage)
{
    free(storage->edges);
    free(storage->clusters);
    free(storage->cluster_bounds);
    free(storage->bvh);
    free(storage->vertices);
    free(storage->elements);
    free(storage->element_surfaces);
    free(storage->surfaces);
    free(storage->attributes);
    free(storage->second_texcoords);
    free(storage->point_colors);
    free(storage->positions);
    free(storage->vertex_sources);
    free(storage->element_sources);
    free(storage->triangle_numbers);
    for (attribute_name name = 0; name < MESH_ATTRIBUTE_COUNT; name++)
        free(storage->named_attributes[name]);
    splats_free(&storage->splats);
    deformation_free(&storage->deformation);
    *storage = (geometry_storage){0};
}

enum { SAMPLES = 31, NEIGHBOURS = 6 };

// A disc out to the sixth neighbour holds about six points' shares of the surface. The point
// nearest to a cluster's middle has its neighbours in that cluster.
static double spacing_in(const geometry *geometry, const cluster *cluster)
{
    const vertex *vertices = geometry->vertices + cluster->first_vertex;
    vector center =
        vector_from_floats(geometry->cluster_bounds[cluster - geometry->clusters].center);
    double nearest[NEIGHBOURS + 1]; // Squared distances, in order.
    for (int round = 0; round < 2; round++) {
        uint32_t middle = 0;
        for (int k = 0; k <= NEIGHBOURS; k++)
            nearest[k] = INFINITY;
        for (uint32_t i = 0; i < cluster->vertex_count; i++) {
            const vector gap = vector_subtract(vector_from_floats(vertices[i].position), center);
            double square = vector_dot(gap, gap);
            middle = square < nearest[0] ? i : middle;
            for (int k = 0; k <= NEIGHBOURS; k++) {
                const double known = nearest[k];
                nearest[k] = square < known ? square : known;
                square = square < known ? known : square;
            }
        }
        center = vector_from_floats(vertices[middle].position);
    }
    return sqrt(nearest[NEIGHBOURS] * M_PI / NEIGHBOURS);
}

double geometry_point_spacing(const geometry *geometry)
{
    cluster_range range = geometry_clusters(geometry);
    while (range.begin < range.end && range.begin->kind != POINTS)
        range.begin++;
    const size_t cluster_count = (size_t)(range.end - range.begin);
    double samples[SAMPLES];
    size_t count = 0;
    for (size_t i = 0; i < cluster_count; i += cluster_count / SAMPLES + 1)
        if (range.begin[i].vertex_count > NEIGHBOURS)
            samples[count++] = spacing_in(geometry, &range.begin[i]);
    sort_doubles(samples, count);
    return count ? samples[count / 2] : 0;
}
