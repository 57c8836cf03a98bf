#include "model/cloud.h"

#include "os/memory.h"

#include <string.h>

enum { POINTS_PER_JOB = 1 << 16, CLUSTERS_PER_JOB = 512 };

bool cloud_measure(geometry *geometry)
{
    tumble_bounds bounds = bounds_empty();
    bool is_exact = true;
    for (uint32_t i = 0; i < geometry->position_count; i++) {
        const vector at = vector_from(geometry->positions[i]);
        bounds_add_vector(&bounds, at);
        is_exact &= vector_equal(at, vector_round_to_floats(at));
    }
    geometry->bounds = bounds;
    return is_exact;
}

bool cloud_take_points(geometry *geometry, mesh *mesh, bool is_exact)
{
    const size_t count = geometry->position_count, padded = count + GEOMETRY_PADDING;
    const bool is_in_place = is_exact && padded * sizeof(vertex) <= count * sizeof(double[3]);
    vertex *vertices =
        is_in_place ? (void *)geometry->positions : memory_allocate(padded, sizeof *vertices);
    if (!vertices)
        return false;
    for (size_t i = 0; i < count; i++) {
        vertex point = {.normal = mesh->normal_count
                                      ? vertex_pack_normal(vector_from_floats(mesh->normals[i]))
                                      : 0};
        vector_store_floats(point.position,
                            vector_subtract(vector_from(geometry->positions[i]), geometry->origin));
        memcpy(&vertices[i], &point, sizeof point); // An assignment might be moved before the read.
    }
    memset(vertices + count, 0, GEOMETRY_PADDING * sizeof *vertices);
    geometry->positions = is_in_place ? NULL : geometry->positions;
    geometry->vertices = is_in_place ? memory_trim(vertices, padded, sizeof *vertices) : vertices;
    geometry->vertex_count = (uint32_t)count;
    geometry->point_colors = mesh->colors;
    mesh->colors = NULL;
    if (mesh->has_scalars) {
        geometry->point_scalars = mesh->texcoords;
        mesh->texcoords = NULL;
    }
    free(mesh->normals);
    mesh->normals = NULL;
    return true;
}

// An array is reordered a column of 32 bits at a time, so that it takes no second copy.
typedef struct permutation {
    const uint32_t *order;
    uint32_t count, *spare;
    char *column;
    size_t stride;
} permutation;

static void gather_column(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const permutation own = *(const permutation *)context;
    const job_range range = job_range_of(job, POINTS_PER_JOB, own.count);
    for (size_t i = range.begin; i < range.end; i++)
        memcpy(&own.spare[i], own.column + own.order[i] * own.stride, sizeof *own.spare);
}

static void store_column(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const permutation own = *(const permutation *)context;
    const job_range range = job_range_of(job, POINTS_PER_JOB, own.count);
    for (size_t i = range.begin; i < range.end; i++)
        memcpy(own.column + i * own.stride, &own.spare[i], sizeof *own.spare);
}

// Moves the first `size` bytes of each item.
static void permute(permutation *permutation, void *items, size_t stride, size_t size, pool *pool)
{
    const uint32_t job_count = job_count_for(permutation->count, POINTS_PER_JOB);
    permutation->stride = stride;
    for (size_t offset = 0; items && offset < size; offset += sizeof *permutation->spare) {
        permutation->column = (char *)items + offset;
        pool_run(pool, job_count, gather_column, permutation);
        pool_run(pool, job_count, store_column, permutation);
    }
}

static void finish_clusters(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const geometry *geometry = context;
    const job_range range = job_range_of(job, CLUSTERS_PER_JOB, geometry->cluster_count);
    for (size_t i = range.begin; i < range.end; i++) {
        cluster *cluster = &geometry->clusters[i];
        cluster->first_vertex = cluster->first_element;
        cluster->vertex_count = cluster->element_count;
        tumble_bounds box = bounds_empty();
        for (uint32_t k = 0; k < cluster->vertex_count; k++)
            bounds_add_vector(
                &box, vector_from_floats(geometry->vertices[cluster->first_vertex + k].position));
        geometry->cluster_bounds[i] = cluster_bounds_around(box);
    }
}

bool cloud_arrange(geometry *geometry, const uint32_t *order, pool *pool)
{
    geometry->elements = memory_zeroed(CLUSTER_MAX_ELEMENTS + GEOMETRY_PADDING, sizeof(uint32_t));
    if (!geometry->elements)
        return false;
    for (uint32_t i = 0; i < CLUSTER_MAX_ELEMENTS; i++)
        geometry->elements[i] = i | i << CORNER_BITS | i << 2 * CORNER_BITS;

    permutation moves = {order, geometry->vertex_count,
                         .spare = memory_allocate(geometry->vertex_count, sizeof(uint32_t))};
    if (!moves.spare)
        return false;
    permute(&moves, geometry->vertices, sizeof(vertex),
            geometry->has_bare_points ? offsetof(vertex, normal) : sizeof(vertex), pool);
    permute(&moves, geometry->point_colors, sizeof(uint32_t), sizeof(uint32_t), pool);
    permute(&moves, geometry->point_scalars, sizeof(float[2]), sizeof(float[2]), pool);
    free(moves.spare);
    pool_run(pool, job_count_for(geometry->cluster_count, CLUSTERS_PER_JOB), finish_clusters,
             geometry);
    return true;
}
