#include "model/spacing.h"

#include "base/sort.h"

enum { SAMPLES = 31, NEIGHBOURS = 6 };

// A disc out to the sixth neighbour holds about six points' shares of the surface. The point
// nearest to a cluster's middle has its neighbours in that cluster.
static double spacing_in(const geometry *geometry, const cluster *cluster)
{
    const vertex *vertices = geometry->vertices + cluster->first_vertex;
    vector center =
        vector_from_floats(geometry->cluster_bounds[cluster - geometry->clusters].center);
    double distances[CLUSTER_MAX_VERTICES] = {0};
    for (int round = 0; round < 2; round++) {
        uint32_t nearest = 0;
        for (uint32_t i = 0; i < cluster->vertex_count; i++) {
            distances[i] =
                vector_length(vector_subtract(vector_from_floats(vertices[i].position), center));
            nearest = distances[i] < distances[nearest] ? i : nearest;
        }
        center = vector_from_floats(vertices[nearest].position);
    }
    sort_doubles(distances, cluster->vertex_count);
    return distances[NEIGHBOURS] * sqrt(M_PI / NEIGHBOURS);
}

double point_spacing(const geometry *geometry)
{
    cluster_range range = geometry_clusters(geometry);
    while (range.begin < range.end && range.begin->kind != CLUSTER_POINTS)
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
