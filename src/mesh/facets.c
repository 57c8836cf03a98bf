#include "mesh/facets.h"

static bool has_coplanar_facets(const corner_lists *corners, uint32_t corner)
{
    const facet first = facet_at(corners->mesh, corner);
    while ((corner = corners->links[corner]) != MESH_NO_INDEX) {
        const facet other = facet_at(corners->mesh, corner);
        if (vector_length(vector_subtract(vector_from_floats(first.normal),
                                          vector_from_floats(other.normal))) < 1e-3)
            return true;
    }
    return false;
}

// A designed shape is made of flat polygons, whereas hardly two triangles of a scan are coplanar.
bool facets_look_scanned(const corner_lists *corners)
{
    enum { MIN_SAMPLES = 50, MAX_SAMPLES = 1000 };
    const uint32_t vertex_count = corners->mesh->position_count;
    uint32_t sample_count = 0, flat_count = 0;
    for (size_t vertex = 0; vertex < vertex_count; vertex += vertex_count / MAX_SAMPLES + 1) {
        const uint32_t corner = corners->heads[vertex].first;
        if (corner != MESH_NO_INDEX) {
            sample_count++;
            flat_count += has_coplanar_facets(corners, corner);
        }
    }
    return sample_count >= MIN_SAMPLES && flat_count < sample_count / 8;
}
