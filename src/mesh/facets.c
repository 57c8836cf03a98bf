#include "mesh/facets.h"

#include "math/vector.h"

#include <assert.h>
#include <float.h>

void facets_measure(facet *facets, const mesh *mesh, const uint32_t *corners, uint32_t count)
{
    assert(count <= MAX_FACETS);
    static const uint8_t around[5] = {0, 1, 2, 0, 1};
    uint32_t ends[MAX_FACETS][3];
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t place = corners[i] % 3;
        const uint32_t *triangle = mesh->elements[TRIANGLES].positions + (corners[i] - place);
        for (uint32_t k = 0; k < 3; k++)
            ends[i][k] = triangle[around[place + k]];
    }
    double x[MAX_FACETS], y[MAX_FACETS], z[MAX_FACETS], dots[MAX_FACETS];
    for (uint32_t i = 0; i < count; i++) {
        const vector tip = vector_from(mesh->positions[ends[i][0]]);
        const vector out = vector_subtract(vector_from(mesh->positions[ends[i][1]]), tip);
        const vector in = vector_subtract(tip, vector_from(mesh->positions[ends[i][2]]));
        const vector cross = vector_cross(in, out);
        x[i] = cross.x;
        y[i] = cross.y;
        z[i] = cross.z;
        dots[i] = vector_dot(in, out);
    }
    // Without a branch, the compiler does several at once.
    for (uint32_t i = 0; i < count; i++) {
        const double area = sqrt(x[i] * x[i] + y[i] * y[i] + z[i] * z[i]);
        const double scale = 1 / (area + DBL_MIN);
        // Close to the angle in right angles, and exact for two that make up a right angle.
        const double angle = 1 + dots[i] / (fabs(dots[i]) + area + DBL_MIN);
        facets[i] = (facet){{(float)(x[i] * scale), (float)(y[i] * scale), (float)(z[i] * scale)},
                            (float)(area * angle)};
    }
}

static bool has_coplanar_facets(const corner_lists *corners, uint32_t corner)
{
    facet first, other;
    facets_measure(&first, corners->mesh, &corner, 1);
    while ((corner = corners->links[corner]) != MESH_NO_INDEX) {
        facets_measure(&other, corners->mesh, &corner, 1);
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
