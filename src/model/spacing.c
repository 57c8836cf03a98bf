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

double point_spacing(const geometry *geometry)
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
