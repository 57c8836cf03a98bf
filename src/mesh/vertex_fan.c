#include "mesh/vertex_fan.h"

#define NO_WEDGE UINT32_MAX

// An edge usually has one triangle on its far side, and a few where surfaces meet or are doubled.
// Looking no further than this keeps a heap of coincident triangles from taking quadratic time.
enum { MAX_CANDIDATES = 16 };

static uint32_t *bucket_of(const umbrella *umbrella, uint32_t vertex)
{
    return &umbrella->wedges[(uint64_t)(vertex * 0x9e3779b9u) * umbrella->count >> 32].bucket;
}

static void fill_buckets(umbrella *umbrella)
{
    for (uint32_t i = 0; i < umbrella->count; i++)
        umbrella->wedges[i].bucket = NO_WEDGE;
    for (uint32_t i = 0; i < umbrella->count; i++) {
        uint32_t *bucket = bucket_of(umbrella, umbrella->wedges[i].next);
        umbrella->wedges[i].next_in_bucket = *bucket;
        *bucket = i;
    }
}

// Union-find, with path halving.
static uint32_t find_patch(wedge *wedges, uint32_t index)
{
    while (wedges[index].patch != index) {
        wedges[index].patch = wedges[wedges[index].patch].patch;
        index = wedges[index].patch;
    }
    return index;
}

static void join(wedge *wedges, uint32_t a, uint32_t b)
{
    a = find_patch(wedges, a);
    b = find_patch(wedges, b);
    wedges[a > b ? a : b].patch = a > b ? b : a;
}

static bool is_smooth_edge(const wedge *a, const wedge *b, float crease_cosine)
{
    const float cosine =
        a->normal[0] * b->normal[0] + a->normal[1] * b->normal[1] + a->normal[2] * b->normal[2];
    return a->previous == b->next && a->group && a->group == b->group && cosine > crease_cosine;
}

static void sum_normals(umbrella *umbrella)
{
    for (uint32_t i = 0; i < umbrella->count; i++) {
        wedge *wedge = &umbrella->wedges[i];
        wedge->patch = find_patch(umbrella->wedges, i);
        float *sum = umbrella->wedges[wedge->patch].patch_normal;
        for (int axis = 0; axis < 3; axis++)
            sum[axis] = (wedge->patch == i ? 0 : sum[axis]) + wedge->weight * wedge->normal[axis];
    }
}

void umbrella_find_patches(umbrella *umbrella, float crease_cosine)
{
    wedge *wedges = umbrella->wedges;
    fill_buckets(umbrella);
    for (uint32_t i = 0; i < umbrella->count; i++)
        wedges[i].patch = i;
    for (uint32_t i = 0; i < umbrella->count; i++) {
        uint32_t other = *bucket_of(umbrella, wedges[i].previous);
        for (int tried = 0; tried < MAX_CANDIDATES && other != NO_WEDGE; tried++) {
            if (is_smooth_edge(&wedges[i], &wedges[other], crease_cosine))
                join(wedges, i, other);
            other = wedges[other].next_in_bucket;
        }
    }
    sum_normals(umbrella);
}
