#include "model/origin.h"

#include "base/sort.h"

#include <assert.h>

// The median of some vertices along an axis, and the distance between their quartiles.
static void sample_axis(const mesh *mesh, int axis, double *median, double *spread)
{
    enum { SAMPLES_PER_KIND = 101 };
    double samples[ELEMENT_KIND_COUNT * SAMPLES_PER_KIND];
    size_t count = 0;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        const mesh_elements *elements = &mesh->elements[kind];
        const size_t corners = (size_t)elements->count * corner_count(kind);
        for (size_t at = 0; at < corners; at += corners / SAMPLES_PER_KIND + 1)
            samples[count++] =
                mesh->positions[elements->positions ? elements->positions[at] : at][axis];
    }
    assert(count > 0);
    sort_doubles(samples, count);
    *median = samples[count / 2];
    *spread = samples[count * 3 / 4] - samples[count / 4];
}

// A stray vertex would drag the centre of the bounds away from the rest and cost them their
// precision, so the origin is a median. Near zero it is zero, so that most files keep their
// numbers.
vector origin_choose(const mesh *mesh, double *widest_spread)
{
    double origin[3];
    *widest_spread = 0;
    for (int axis = 0; axis < 3; axis++) {
        double median, spread;
        sample_axis(mesh, axis, &median, &spread);
        origin[axis] = fabs(median) <= 2 * spread ? 0 : median;
        *widest_spread = fmax(*widest_spread, spread);
    }
    return deformation_is_rigid(&mesh->deformation) ? vector_from(origin) : (vector){0};
}
