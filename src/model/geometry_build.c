#include "model/geometry_build.h"

#include "base/sort.h"
#include "mesh/partition.h"
#include "model/cloud.h"
#include "model/pack.h"
#include "model/spacing.h"
#include "os/memory.h"

#include <assert.h>
#include <stdatomic.h>
#include <string.h>

enum { CLUSTERS_PER_JOB = 64, NORMALS_PER_JOB = 1 << 14 };

_Static_assert((int)CLUSTER_INVISIBLE < (int)PARTITION_CLASS_COUNT,
               "a triangle's kind is its class");

// The order of the kinds in every array of a geometry.
static const element_kind kinds[ELEMENT_KIND_COUNT] = {TRIANGLES, LINES, POINTS};

typedef struct builder {
    geometry *geometry;
    mesh *mesh;
    pool *pool;
    uint8_t *surface_kinds; // The cluster_kind of each surface.
    partition partitions[ELEMENT_KIND_COUNT];
    pack_source sources[ELEMENT_KIND_COUNT];
    uint32_t *packed_normals;
    // The clusters' vertices between the steps of packing, in whatever order the threads give.
    corner_indices *listed;
    uint32_t *first_listed; // For each cluster.
    atomic_uint listed_count;
    tumble_bounds *job_bounds;
    double widest_spread;
    uint32_t element_count;
} builder;

static void *allocate_padded(size_t count, size_t size)
{
    char *items = memory_allocate(count + GEOMETRY_PADDING, size);
    if (items)
        memset(items + count * size, 0, GEOMETRY_PADDING * size);
    return items;
}

static bool has_alphas(const mesh *mesh)
{
    for (size_t i = 0; mesh->colors && i < mesh->position_count; i++)
        if (mesh->colors[i] && mesh->colors[i] >> 24 < 255)
            return true;
    return false;
}

static cluster_kind kind_of_triangles(const material *material, bool has_alphas)
{
    if (material->opacity <= 0)
        return CLUSTER_INVISIBLE;
    if (material_is_translucent(material) || (material->alpha_blend && has_alphas))
        return CLUSTER_TRANSLUCENT;
    return material_has_holes(material) ? CLUSTER_CUTOUT : CLUSTER_OPAQUE;
}

static void add_surfaces(builder *builder, element_kind kind, const material *materials)
{
    geometry *geometry = builder->geometry;
    const mesh_elements *elements = &builder->mesh->elements[kind];
    builder->sources[kind].first_surface = geometry->surface_count;
    builder->sources[kind].first_element = builder->element_count;
    builder->element_count += geometry->element_counts[kind] = elements->count;
    for (uint32_t i = 0; i < elements->run_count; i++) {
        const mesh_run *run = &elements->runs[i];
        const uint32_t end = i + 1 < elements->run_count ? run[1].first : elements->count;
        const uint32_t number = geometry->surface_count++;
        geometry->surfaces[number] = (surface){run->material, run->part, end - run->first, kind};
        builder->surface_kinds[number] =
            kind == TRIANGLES
                ? (uint8_t)kind_of_triangles(&materials[run->material], geometry->has_alphas)
                : 0;
        if (run->part >= geometry->part_count)
            geometry->part_count = run->part + 1;
    }
}

static bool list_surfaces(builder *builder, const material *materials)
{
    geometry *geometry = builder->geometry;
    size_t count = 0;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        count += builder->mesh->elements[kind].run_count;
    geometry->surfaces = memory_allocate(count, sizeof *geometry->surfaces);
    builder->surface_kinds = memory_allocate(count, 1);
    if (!geometry->surfaces || !builder->surface_kinds)
        return false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        add_surfaces(builder, kinds[i], materials);
    return true;
}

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
static void choose_origin(builder *builder)
{
    geometry *geometry = builder->geometry;
    double origin[3];
    for (int axis = 0; axis < 3; axis++) {
        double median, spread;
        sample_axis(builder->mesh, axis, &median, &spread);
        origin[axis] = fabs(median) <= 2 * spread ? 0 : median;
        builder->widest_spread = fmax(builder->widest_spread, spread);
    }
    geometry->origin =
        deformation_is_rigid(&geometry->deformation) ? vector_from(origin) : (vector){0};
}

static void pack_normals_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const builder *builder = context;
    const job_range range = job_range_of(job, NORMALS_PER_JOB, builder->mesh->normal_count);
    for (size_t i = range.begin; i < range.end; i++)
        builder->packed_normals[i] =
            vertex_pack_normal(vector_from_floats(builder->mesh->normals[i]));
}

// Makes room for the sort, which is when a large mesh takes the most memory.
static bool shrink_mesh(builder *builder)
{
    mesh *mesh = builder->mesh;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        mesh_elements *elements = &mesh->elements[kind];
        pack_source *source = &builder->sources[kind];
        const size_t count = (size_t)elements->count * corner_count(kind);
        if (!sparse_indices_take(&source->normals, &elements->normals, elements->positions,
                                 count) ||
            !sparse_indices_take(&source->texcoords, &elements->texcoords, elements->positions,
                                 count))
            return false;
    }
    builder->packed_normals = memory_allocate(mesh->normal_count, sizeof *builder->packed_normals);
    if (!builder->packed_normals)
        return false;
    pool_run(builder->pool, job_count_for(mesh->normal_count, NORMALS_PER_JOB), pack_normals_job,
             builder);
    free(mesh->normals);
    mesh->normals = NULL;
    return true;
}

static bool partition_mesh(builder *builder)
{
    geometry *geometry = builder->geometry;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        partition *partition = &builder->partitions[kind];
        if (!partition_elements(partition, builder->mesh, kind,
                                builder->surface_kinds + builder->sources[kind].first_surface,
                                CLUSTER_MAX_ELEMENTS, builder->pool))
            return false;
        geometry->cluster_count += partition->piece_count;
    }
    if (!geometry->whole)
        choose_origin(builder);
    return true;
}

static uint8_t kind_of_cluster(const builder *builder, element_kind kind, uint32_t element)
{
    if (kind != TRIANGLES)
        return kind == LINES ? CLUSTER_LINES : CLUSTER_POINTS;
    return builder->surface_kinds[mesh_find_run(&builder->mesh->elements[TRIANGLES], element, 0)];
}

// Adds a node of the partition's tree to the BVH, and a cluster if it is a leaf. Boxes come later.
static void add_node(builder *builder, element_kind kind, const partition_node *from,
                     bvh_node *node, uint32_t *cluster_count)
{
    *node = (bvh_node){.first_cluster = *cluster_count, .cluster_count = from->piece_count};
    if (from->piece_count > 1)
        return;
    builder->geometry->clusters[(*cluster_count)++] = (cluster){
        .first_element = builder->sources[kind].first_element + from->begin,
        .element_count = (uint8_t)(from->end - from->begin),
        .kind = kind_of_cluster(builder, kind, builder->partitions[kind].order[from->begin]),
    };
}

// Each kind has a tree of its own. An extra node joins it to the trees of the kinds after it.
static bool list_clusters(builder *builder)
{
    geometry *geometry = builder->geometry;
    const size_t total = geometry->cluster_count;
    geometry->clusters = memory_allocate(total, sizeof *geometry->clusters);
    geometry->cluster_bounds = memory_allocate(total, sizeof *geometry->cluster_bounds);
    geometry->bvh = memory_allocate(2 * total - 1, sizeof *geometry->bvh);
    if (!geometry->clusters || !geometry->cluster_bounds || !geometry->bvh)
        return false;
    bvh_node *node = geometry->bvh;
    uint32_t listed = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const partition *partition = &builder->partitions[kinds[i]];
        const uint32_t remaining = geometry->cluster_count - listed;
        if (partition->piece_count > 0 && partition->piece_count < remaining)
            *node++ = (bvh_node){.first_cluster = listed, .cluster_count = remaining};
        for (size_t k = 0; k < partition->node_count; k++)
            add_node(builder, kinds[i], &partition->nodes[k], node++, &listed);
    }
    assert(listed == total && node == geometry->bvh + 2 * total - 1);
    return true;
}

static bool list_elements(builder *builder)
{
    geometry *geometry = builder->geometry;
    const size_t count = builder->element_count;
    if (geometry->element_counts[TRIANGLES] == count) {
        geometry->element_sources = builder->partitions[TRIANGLES].order;
        builder->partitions[TRIANGLES].order = NULL;
    } else {
        geometry->element_sources = memory_allocate(count, sizeof *geometry->element_sources);
    }
    if (!geometry->element_sources)
        return false;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        const uint32_t first = builder->sources[kind].first_element;
        for (size_t i = 0; builder->partitions[kind].order && i < geometry->element_counts[kind];
             i++)
            geometry->element_sources[first + i] = first + builder->partitions[kind].order[i];
        partition_free(&builder->partitions[kind]);
    }
    geometry->elements = allocate_padded(count, sizeof *geometry->elements);
    if (geometry->surface_count > 1)
        geometry->element_surfaces = memory_allocate(count, sizeof *geometry->element_surfaces);
    return geometry->elements && (geometry->surface_count <= 1 || geometry->element_surfaces);
}

static void pack_elements_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    builder *builder = context;
    const job_range range = job_range_of(job, CLUSTERS_PER_JOB, builder->geometry->cluster_count);
    for (size_t i = range.begin; i < range.end; i++) {
        cluster *cluster = &builder->geometry->clusters[i];
        corner_indices listed[CLUSTER_MAX_VERTICES];
        pack_elements(builder->geometry, cluster, builder->mesh,
                      &builder->sources[cluster_element_kind(cluster)], listed);
        builder->first_listed[i] = atomic_fetch_add(&builder->listed_count, cluster->vertex_count);
        memcpy(builder->listed + builder->first_listed[i], listed,
               cluster->vertex_count * sizeof *listed);
    }
}

static void pack_vertices_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const builder *builder = context;
    const job_range range = job_range_of(job, CLUSTERS_PER_JOB, builder->geometry->cluster_count);
    tumble_bounds all = bounds_empty();
    for (size_t i = range.begin; i < range.end; i++) {
        const tumble_bounds own =
            pack_vertices(builder->geometry, &builder->geometry->clusters[i], builder->mesh,
                          builder->packed_normals, builder->listed + builder->first_listed[i]);
        bounds_add_box(&all, own.min, own.max);
    }
    builder->job_bounds[job] = all;
}

static void free_indices(builder *builder)
{
    free(builder->mesh->diagonals);
    builder->mesh->diagonals = NULL;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        mesh_elements_free(&builder->mesh->elements[kind]);
        sparse_indices_free(&builder->sources[kind].normals);
        sparse_indices_free(&builder->sources[kind].texcoords);
    }
}

static bool pack_clusters(builder *builder)
{
    geometry *geometry = builder->geometry;
    const uint32_t job_count = job_count_for(geometry->cluster_count, CLUSTERS_PER_JOB);
    size_t corners = 0;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        corners += (size_t)geometry->element_counts[kind] * corner_count(kind);
    // Most of this room is never touched, and so costs only address space.
    builder->listed = memory_allocate(corners, sizeof *builder->listed);
    builder->first_listed = memory_allocate(geometry->cluster_count, sizeof *builder->first_listed);
    builder->job_bounds = memory_allocate(job_count, sizeof *builder->job_bounds);
    if (!builder->listed || !builder->first_listed || !builder->job_bounds)
        return false;
    pool_run(builder->pool, job_count, pack_elements_job, builder);
    free_indices(builder);
    for (uint32_t i = 0; i < geometry->cluster_count; i++) {
        geometry->clusters[i].first_vertex = geometry->vertex_count;
        geometry->vertex_count += geometry->clusters[i].vertex_count;
    }

    const size_t count = geometry->vertex_count;
    const bool has_attributes = builder->mesh->colors || builder->mesh->texcoord_count;
    geometry->vertices = allocate_padded(count, sizeof *geometry->vertices);
    geometry->vertex_sources = memory_allocate(count, sizeof *geometry->vertex_sources);
    if (has_attributes)
        geometry->attributes = memory_allocate(count, sizeof *geometry->attributes);
    if (builder->mesh->second_texcoords)
        geometry->second_texcoords = memory_allocate(count, sizeof *geometry->second_texcoords);
    if (!geometry->vertices || !geometry->vertex_sources ||
        (builder->mesh->second_texcoords && !geometry->second_texcoords) ||
        (has_attributes && !geometry->attributes))
        return false;
    pool_run(builder->pool, job_count, pack_vertices_job, builder);
    for (uint32_t job = 0; job < job_count; job++)
        bounds_add_box(&geometry->bounds, builder->job_bounds[job].min,
                       builder->job_bounds[job].max);
    return true;
}

static bool build_mesh(builder *builder)
{
    return shrink_mesh(builder) && partition_mesh(builder) && list_clusters(builder) &&
           list_elements(builder) && pack_clusters(builder);
}

static bool build_cloud(builder *builder)
{
    geometry *geometry = builder->geometry;
    partition *partition = &builder->partitions[POINTS];
    const bool is_exact = cloud_measure(geometry);
    if (!geometry->whole)
        choose_origin(builder);
    if (is_exact)
        geometry->origin = (vector){0};
    if (!cloud_take_points(geometry, builder->mesh, is_exact) ||
        !partition_points(partition, (const float *)geometry->vertices, geometry->vertex_count,
                          CLUSTER_MAX_ELEMENTS, builder->pool))
        return false;
    geometry->cluster_count = partition->piece_count;
    if (!list_clusters(builder) || !cloud_arrange(geometry, partition->order, builder->pool))
        return false;
    if (geometry->positions) {
        geometry->vertex_sources = partition->order;
        partition->order = NULL;
    }
    return true;
}

static bool build(builder *builder, const material *materials)
{
    if (!list_surfaces(builder, materials))
        return false;
    if (builder->element_count == 0)
        return true;
    if (!(builder->geometry->is_cloud ? build_cloud(builder) : build_mesh(builder)))
        return false;
    geometry_fit_bvh(builder->geometry);
    const double limit = builder->widest_spread > 0 ? 16 * builder->widest_spread : INFINITY;
    builder->geometry->bulk_size =
        vector_minimum(bounds_size(builder->geometry->bounds), (vector){limit, limit, limit});
    return true;
}

static bool take_mesh(geometry *geometry, const struct geometry *whole, mesh *mesh,
                      const material *materials, pool *pool)
{
    *geometry = (struct geometry){
        .whole = whole,
        .is_cloud = mesh_is_cloud(mesh),
        .has_bare_points = mesh->elements[POINTS].count > 0 && mesh->normal_count == 0,
        .bounds = bounds_empty(),
        .has_colors = mesh->colors != NULL,
        .has_tangents = mesh->tangents != NULL,
        .has_alphas = has_alphas(mesh),
        .has_scalars = mesh->has_scalars,
        .positions = mesh->positions,
        .position_count = mesh->position_count,
        .triangle_numbers = mesh->triangle_numbers,
        .dropped_triangle_count = mesh->dropped_triangle_count,
        .deformation = mesh->deformation,
    };
    builder builder = {geometry, mesh, .pool = pool};
    const bool is_built = build(&builder, materials);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        partition_free(&builder.partitions[kind]);
    free_indices(&builder);
    free(builder.surface_kinds);
    free(builder.packed_normals);
    free(builder.listed);
    free(builder.first_listed);
    free(builder.job_bounds);
    mesh->positions = NULL;
    mesh->triangle_numbers = NULL;
    mesh->deformation = (deformation){0};
    mesh_free(mesh);
    return is_built;
}

bool geometry_build(geometry *geometry, mesh *mesh, const material *materials, pool *pool)
{
    if (!take_mesh(geometry, NULL, mesh, materials, pool))
        return false;
    if (geometry->element_counts[POINTS] >= LEAST_CLOUD_POINTS)
        geometry->point_spacing = (float)point_spacing(geometry);
    return true;
}

bool geometry_build_patch(geometry *patch, const geometry *whole, mesh *mesh,
                          const material *materials, pool *pool)
{
    const bool is_built = take_mesh(patch, whole, mesh, materials, pool);
    patch->origin = whole->origin;
    patch->bulk_size = whole->bulk_size;
    free(patch->positions);
    free(patch->vertex_sources);
    free(patch->element_sources);
    patch->positions = NULL;
    patch->vertex_sources = patch->element_sources = NULL;
    return is_built;
}
