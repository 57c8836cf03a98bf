#include "mesh/facets.h"

#include "math/vector.h"

static facet measure(const mesh *mesh, const uint32_t corners[3])
{
    vector edges[3];
    for (int i = 0; i < 3; i++)
        edges[i] = vector_subtract(vector_from(mesh->positions[corners[(i + 1) % 3]]),
                                   vector_from(mesh->positions[corners[i]]));
    const vector cross = vector_cross(edges[0], edges[1]);
    const double area = vector_length(cross);
    facet facet = {0};
    if (!(area > 0 && area < INFINITY))
        return facet;
    vector_store_floats(facet.normal, vector_scale(cross, 1 / area));
    for (int i = 0; i < 3; i++) {
        // Close to the angle in right angles, and exact for two that make up a right angle.
        const double dot = vector_dot(edges[i], edges[(i + 2) % 3]);
        facet.weights[i] = (float)(area * (1 + dot / (fabs(dot) + area)));
    }
    return facet;
}

void facets_measure(facet *facets, const mesh *mesh, job_range triangles)
{
    const uint32_t *corners = mesh->elements[TRIANGLES].positions;
    for (size_t i = triangles.begin; i < triangles.end; i++)
        facets[i] = measure(mesh, &corners[3 * i]);
}

static bool has_coplanar_facets(const facet *facets, const corner_lists *corners, uint32_t corner)
{
    const vector first = vector_from_floats(facets[corner / 3].normal);
    while ((corner = corners->links[corner]) != MESH_NO_INDEX) {
        const vector other = vector_from_floats(facets[corner / 3].normal);
        if (vector_length(vector_subtract(first, other)) < 1e-3)
            return true;
    }
    return false;
}

// A designed shape is made of flat polygons, whereas hardly two triangles of a scan are coplanar.
bool facets_look_scanned(const facet *facets, const corner_lists *corners)
{
    enum { MIN_SAMPLES = 50, MAX_SAMPLES = 1000 };
    const uint32_t vertex_count = corners->mesh->position_count;
    uint32_t sample_count = 0, flat_count = 0;
    for (size_t vertex = 0; vertex < vertex_count; vertex += vertex_count / MAX_SAMPLES + 1) {
        const uint32_t corner = corners->heads[vertex].first;
        if (corner != MESH_NO_INDEX) {
            sample_count++;
            flat_count += has_coplanar_facets(facets, corners, corner);
        }
    }
    return sample_count >= MIN_SAMPLES && flat_count < sample_count / 8;
}
