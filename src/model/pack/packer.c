#include "model/pack/packer.h"

#include "model/pack/vertices.h"
#include "os/memory.h"

#include <string.h>

enum { CLUSTERS_PER_JOB = 64, NORMALS_PER_JOB = 1 << 14 };

static void *allocate_padded(size_t count, size_t size)
{
    char *items = memory_allocate(count + GEOMETRY_PADDING, size);
    if (items)
        memset(items + count * size, 0, GEOMETRY_PADDING * size);
    return items;
}

static void pack_normals_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const packer *packer = context;
    const job_range range = job_range_of(job, NORMALS_PER_JOB, packer->mesh->normal_count);
    for (size_t i = range.begin; i < range.end; i++)
        packer->packed_normals[i] =
            vertex_pack_normal(vector_from_floats(packer->mesh->normals[i]));
}

bool packer_shrink_mesh(packer *packer)
{
    mesh *mesh = packer->mesh;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        mesh_elements *elements = &mesh->elements[kind];
        pack_source *source = &packer->sources[kind];
        const size_t count = (size_t)elements->count * corner_count(kind);
        if (!sparse_indices_take(&source->normals, &elements->normals, elements->positions,
                                 count) ||
            !sparse_indices_take(&source->texcoords, &elements->texcoords, elements->positions,
                                 count))
            return false;
    }
    packer->packed_normals = memory_allocate(mesh->normal_count, sizeof *packer->packed_normals);
    if (!packer->packed_normals)
        return false;
    pool_run(packer->pool, job_count_for(mesh->normal_count, NORMALS_PER_JOB), pack_normals_job,
             packer);
    free(mesh->normals);
    mesh->normals = NULL;
    return true;
}

static void pack_elements_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    packer *packer = context;
    const job_range range = job_range_of(job, CLUSTERS_PER_JOB, packer->geometry->cluster_count);
    for (size_t i = range.begin; i < range.end; i++) {
        cluster *cluster = &packer->geometry->clusters[i];
        corner_indices listed[CLUSTER_MAX_VERTICES];
        pack_elements(packer->geometry, cluster, packer->mesh,
                      &packer->sources[cluster_element_kind(cluster)], listed);
        packer->first_listed[i] = atomic_fetch_add(&packer->listed_count, cluster->vertex_count);
        memcpy(packer->listed + packer->first_listed[i], listed,
               cluster->vertex_count * sizeof *listed);
    }
}

static void pack_vertices_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const packer *packer = context;
    const job_range range = job_range_of(job, CLUSTERS_PER_JOB, packer->geometry->cluster_count);
    tumble_bounds all = bounds_empty();
    for (size_t i = range.begin; i < range.end; i++) {
        const tumble_bounds own =
            pack_vertices(packer->geometry, &packer->geometry->clusters[i], packer->mesh,
                          packer->packed_normals, packer->listed + packer->first_listed[i]);
        bounds_add_box(&all, own.min, own.max);
    }
    packer->job_bounds[job] = all;
}

static void free_indices(packer *packer)
{
    free(packer->mesh->diagonals);
    packer->mesh->diagonals = NULL;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        mesh_elements_free(&packer->mesh->elements[kind]);
        sparse_indices_free(&packer->sources[kind].normals);
        sparse_indices_free(&packer->sources[kind].texcoords);
    }
}

static bool fill_elements(packer *packer, uint32_t job_count)
{
    geometry *geometry = packer->geometry;
    size_t count = 0, corners = 0;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        count += geometry->element_counts[kind];
        corners += (size_t)geometry->element_counts[kind] * corner_count(kind);
    }
    geometry->elements = allocate_padded(count, sizeof *geometry->elements);
    if (geometry->surface_count > 1)
        geometry->element_surfaces = memory_allocate(count, sizeof *geometry->element_surfaces);
    // Most of this room is never touched, and so costs only address space.
    packer->listed = memory_allocate(corners, sizeof *packer->listed);
    packer->first_listed = memory_allocate(geometry->cluster_count, sizeof *packer->first_listed);
    if (!geometry->elements || (geometry->surface_count > 1 && !geometry->element_surfaces) ||
        !packer->listed || !packer->first_listed)
        return false;
    pool_run(packer->pool, job_count, pack_elements_job, packer);
    free_indices(packer);
    return true;
}

static bool fill_vertices(packer *packer, uint32_t job_count)
{
    geometry *geometry = packer->geometry;
    for (uint32_t i = 0; i < geometry->cluster_count; i++) {
        geometry->clusters[i].first_vertex = geometry->vertex_count;
        geometry->vertex_count += geometry->clusters[i].vertex_count;
    }

    const size_t count = geometry->vertex_count;
    const bool has_attributes = packer->mesh->colors || packer->mesh->texcoord_count;
    geometry->vertices = allocate_padded(count, sizeof *geometry->vertices);
    geometry->vertex_sources = memory_allocate(count, sizeof *geometry->vertex_sources);
    if (has_attributes)
        geometry->attributes = memory_allocate(count, sizeof *geometry->attributes);
    if (packer->mesh->second_texcoords)
        geometry->second_texcoords = memory_allocate(count, sizeof *geometry->second_texcoords);
    packer->job_bounds = memory_allocate(job_count, sizeof *packer->job_bounds);
    if (!packer->job_bounds || !geometry->vertices || !geometry->vertex_sources ||
        (packer->mesh->second_texcoords && !geometry->second_texcoords) ||
        (has_attributes && !geometry->attributes))
        return false;
    pool_run(packer->pool, job_count, pack_vertices_job, packer);
    for (uint32_t job = 0; job < job_count; job++)
        bounds_add_box(&geometry->bounds, packer->job_bounds[job].min, packer->job_bounds[job].max);
    return true;
}

bool packer_fill_clusters(packer *packer)
{
    const uint32_t job_count = job_count_for(packer->geometry->cluster_count, CLUSTERS_PER_JOB);
    return fill_elements(packer, job_count) && fill_vertices(packer, job_count);
}

void packer_free(packer *packer)
{
    free_indices(packer);
    free(packer->packed_normals);
    free(packer->listed);
    free(packer->first_listed);
    free(packer->job_bounds);
}
