#include "mesh/vertex_fan.h"

#define NO_WEDGE UINT32_MAX

// An edge usually has one triangle on its far side, and a few where surfaces meet or are doubled.
// Looking no further than this keeps a heap of coincident triangles from taking quadratic time.
enum { MAX_CANDIDATES = 16 };

static uint32_t *bucket_of(const vertex_fan *fan, uint32_t vertex)
{
    return &fan->wedges[(uint64_t)(vertex * 0x9e3779b9u) * fan->count >> 32].bucket;
}

static void fill_buckets(vertex_fan *fan)
{
    for (uint32_t i = 0; i < fan->count; i++)
        fan->wedges[i].bucket = NO_WEDGE;
    for (uint32_t i = 0; i < fan->count; i++) {
        uint32_t *bucket = bucket_of(fan, fan->wedges[i].next);
        fan->wedges[i].next_in_bucket = *bucket;
        *bucket = i;
    }
}

// Union-find, with path halving.
static uint32_t find_sector(wedge *wedges, uint32_t index)
{
    while (wedges[index].sector != index) {
        wedges[index].sector = wedges[wedges[index].sector].sector;
        index = wedges[index].sector;
    }
    return index;
}

static void join(wedge *wedges, uint32_t a, uint32_t b)
{
    a = find_sector(wedges, a);
    b = find_sector(wedges, b);
    wedges[a > b ? a : b].sector = a > b ? b : a;
}

static bool is_smooth_edge(const wedge *a, const wedge *b, float crease_cosine)
{
    const float cosine =
        a->normal[0] * b->normal[0] + a->normal[1] * b->normal[1] + a->normal[2] * b->normal[2];
    return a->previous == b->next && a->group && a->group == b->group && cosine > crease_cosine;
}

static void sum_normals(vertex_fan *fan)
{
    for (uint32_t i = 0; i < fan->count; i++) {
        wedge *wedge = &fan->wedges[i];
        wedge->sector = find_sector(fan->wedges, i);
        float *sum = fan->wedges[wedge->sector].sector_normal;
        for (int axis = 0; axis < 3; axis++)
            sum[axis] = (wedge->sector == i ? 0 : sum[axis]) + wedge->weight * wedge->normal[axis];
    }
}

void vertex_fan_find_sectors(vertex_fan *fan, float crease_cosine)
{
    wedge *wedges = fan->wedges;
    fill_buckets(fan);
    for (uint32_t i = 0; i < fan->count; i++)
        wedges[i].sector = i;
    for (uint32_t i = 0; i < fan->count; i++) {
        uint32_t other = *bucket_of(fan, wedges[i].previous);
        for (int tried = 0; tried < MAX_CANDIDATES && other != NO_WEDGE; tried++) {
            if (is_smooth_edge(&wedges[i], &wedges[other], crease_cosine))
                join(wedges, i, other);
            other = wedges[other].next_in_bucket;
        }
    }
    sum_normals(fan);
}
