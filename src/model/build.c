#include "base/error.h"
#include "base/sort.h"
#include "math/bounds.h"
#include "mesh/partition.h"
#include "model/pack.h"
#include "os/memory.h"

#include <string.h>

// An element's id, a cluster's number and then its own, is a positive 32-bit integer.
enum { MAX_CLUSTERS = (1 << (31 - CLUSTER_BITS)) - 2, CLUSTERS_PER_JOB = 64 };

_Static_assert((int)CLUSTER_INVISIBLE < (int)PARTITION_CLASS_COUNT,
               "a triangle's kind is its class");

typedef struct builder {
    tumble_model *model;
    const mesh *mesh;
    pool *pool;
    uint8_t *material_kinds; // The cluster_kind of a triangle of each material.
    partition partitions[ELEMENT_KIND_COUNT];
    uint32_t first_elements[ELEMENT_KIND_COUNT], first_surfaces[ELEMENT_KIND_COUNT];
} builder;

static void *allocate_padded(size_t count, size_t size)
{
    char *items = memory_allocate(count + MODEL_PADDING, size);
    if (items)
        memset(items + count * size, 0, MODEL_PADDING * size);
    return items;
}

static bool classify_materials(builder *builder)
{
    const catalog *catalog = &builder->model->catalog;
    builder->material_kinds = memory_allocate(catalog->material_names.count, 1);
    for (size_t i = 0; builder->material_kinds && i < catalog->material_names.count; i++) {
        const material *material = &catalog->materials[i];
        builder->model->has_normal_maps |= material->normal_map.texture != NULL;
        const bool has_holes = material_has_holes(material);
        builder->model->has_holes |= has_holes;
        builder->model->has_invisible_faces |= material->opacity <= 0;
        builder->material_kinds[i] = material->opacity <= 0              ? CLUSTER_INVISIBLE
                                     : material_is_translucent(material) ? CLUSTER_TRANSLUCENT
                                     : has_holes                         ? CLUSTER_CUTOUT
                                                                         : CLUSTER_OPAQUE;
    }
    return builder->material_kinds;
}

// One surface for each of the mesh's runs.
static bool list_surfaces(builder *builder)
{
    tumble_model *model = builder->model;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        builder->first_surfaces[kind] = model->surface_count;
        model->surface_count += builder->mesh->elements[kind].run_count;
    }
    model->surfaces = memory_allocate(model->surface_count, sizeof *model->surfaces);
    model->part_triangle_counts = memory_zeroed(model->catalog.part_names.count, sizeof(uint32_t));
    model->material_triangle_counts =
        memory_zeroed(model->catalog.material_names.count, sizeof(uint32_t));
    if (!model->surfaces || !model->part_triangle_counts || !model->material_triangle_counts)
        return false;

    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        const mesh_elements *elements = &builder->mesh->elements[kind];
        for (uint32_t i = 0; i < elements->run_count; i++) {
            const mesh_run *run = &elements->runs[i];
            const uint32_t end = i + 1 < elements->run_count ? run[1].first : elements->count;
            const uint32_t triangles = kind == TRIANGLES ? end - run->first : 0;
            model->surfaces[builder->first_surfaces[kind] + i] =
                (surface){run->material, run->part};
            model->part_triangle_counts[run->part] += triangles;
            model->material_triangle_counts[run->material] += triangles;
        }
    }
    return true;
}

// The median of some vertices: a stray one would drag the centre of the bounds away from the rest,
// and cost them their precision. Near zero it is zero, so that most files keep their own numbers.
static double choose_origin(const mesh *mesh, int axis)
{
    enum { SAMPLES_PER_KIND = 101 };
    double samples[ELEMENT_KIND_COUNT * SAMPLES_PER_KIND];
    size_t count = 0;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        const mesh_elements *elements = &mesh->elements[kind];
        const size_t corners = (size_t)elements->count * corner_count(kind);
        for (size_t at = 0; at < corners; at += corners / SAMPLES_PER_KIND + 1)
            samples[count++] = mesh->positions[elements->positions[at]][axis];
    }
    if (count == 0)
        return 0;
    sort_doubles(samples, count);
    const double median = samples[count / 2];
    const double spread = samples[count * 3 / 4] - samples[count / 4];
    return fabs(median) <= 2 * spread ? 0 : median;
}

static bool partition_mesh(builder *builder)
{
    tumble_model *model = builder->model;
    model->bounds = bounds_empty();
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        partition *partition = &builder->partitions[kind];
        if (!partition_elements(partition, builder->mesh, kind, builder->material_kinds,
                                CLUSTER_MAX_ELEMENTS, builder->pool))
            return false;
        bounds_add_box(&model->bounds, partition->bounds.min, partition->bounds.max);
        model->cluster_count += (uint32_t)partition->piece_count;
        model->element_counts[kind] = builder->mesh->elements[kind].count;
    }
    for (int axis = 0; axis < 3; axis++)
        model->origin[axis] = choose_origin(builder->mesh, axis);
    return true;
}

static uint8_t kind_of_cluster(const builder *builder, element_kind kind, uint32_t element)
{
    if (kind != TRIANGLES)
        return kind == LINES ? CLUSTER_LINES : CLUSTER_POINTS;
    const mesh_elements *triangles = &builder->mesh->elements[TRIANGLES];
    return builder->material_kinds[triangles->runs[mesh_find_run(triangles, element, 0)].material];
}

// Points come first and triangles last, since at equal depth the lower id is the one seen.
static bool list_clusters(builder *builder)
{
    tumble_model *model = builder->model;
    model->clusters = allocate_padded(model->cluster_count, sizeof *model->clusters);
    model->cluster_bounds = allocate_padded(model->cluster_count, sizeof *model->cluster_bounds);
    if (!model->clusters || !model->cluster_bounds)
        return false;
    cluster *next = model->clusters;
    uint32_t element_count = 0;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        const partition *partition = &builder->partitions[kind];
        builder->first_elements[kind] = element_count;
        for (size_t i = 0; i < partition->piece_count; i++) {
            const uint32_t begin = i ? partition->piece_ends[i - 1] : 0;
            *next++ = (cluster){
                .first_element = element_count + begin,
                .element_count = (uint8_t)(partition->piece_ends[i] - begin),
                .kind = kind_of_cluster(builder, kind, partition->order[begin]),
            };
        }
        element_count += model->element_counts[kind];
    }
    model->elements = allocate_padded(element_count, sizeof *model->elements);
    if (model->surface_count > 1)
        model->element_surfaces = allocate_padded(element_count, sizeof *model->element_surfaces);
    return model->elements && (model->surface_count <= 1 || model->element_surfaces);
}

static piece piece_of(const builder *builder, const cluster *cluster)
{
    const element_kind kind = cluster_element_kind(cluster);
    const uint32_t begin = cluster->first_element - builder->first_elements[kind];
    return (piece){builder->mesh, builder->partitions[kind].order + begin,
                   builder->first_surfaces[kind]};
}

static void pack_elements_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const builder *builder = context;
    const job_range range = job_range_of(job, CLUSTERS_PER_JOB, builder->model->cluster_count);
    for (size_t i = range.begin; i < range.end; i++) {
        const piece piece = piece_of(builder, &builder->model->clusters[i]);
        pack_elements(builder->model, &builder->model->clusters[i], &piece);
    }
}

static void pack_vertices_job(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    const builder *builder = context;
    const job_range range = job_range_of(job, CLUSTERS_PER_JOB, builder->model->cluster_count);
    for (size_t i = range.begin; i < range.end; i++) {
        const piece piece = piece_of(builder, &builder->model->clusters[i]);
        pack_vertices(builder->model, &builder->model->clusters[i], &piece);
    }
}

static bool pack_clusters(builder *builder)
{
    tumble_model *model = builder->model;
    const uint32_t job_count = job_count_for(model->cluster_count, CLUSTERS_PER_JOB);
    pool_run(builder->pool, job_count, pack_elements_job, builder);
    for (uint32_t i = 0; i < model->cluster_count; i++) {
        model->clusters[i].first_vertex = model->vertex_count;
        model->vertex_count += model->clusters[i].vertex_count;
    }
    model->has_vertex_colors = builder->mesh->colors;
    const bool is_painted = model->has_vertex_colors || model->catalog.texture_count;
    model->vertices = allocate_padded(model->vertex_count, sizeof *model->vertices);
    if (is_painted)
        model->paints = allocate_padded(model->vertex_count, sizeof *model->paints);
    if (!model->vertices || (is_painted && !model->paints))
        return false;
    pool_run(builder->pool, job_count, pack_vertices_job, builder);
    return true;
}

static bool build(builder *builder, tumble_error *error)
{
    uint64_t corners = 0;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        corners += (uint64_t)builder->mesh->elements[kind].count * corner_count(kind);
    if (!classify_materials(builder) || !list_surfaces(builder) || !partition_mesh(builder))
        return error_out_of_memory(error);
    if (corners > INT32_MAX || builder->model->cluster_count > MAX_CLUSTERS)
        return error_set(error, TUMBLE_ERROR_LIMIT, "the scene has too many elements to draw");
    return (list_clusters(builder) && pack_clusters(builder)) || error_out_of_memory(error);
}

static void keep_source(tumble_model *model, mesh *mesh)
{
    mesh_elements *triangles = &mesh->elements[TRIANGLES];
    model->source.positions = mesh->positions;
    model->source.position_count = mesh->position_count;
    model->source.elements[TRIANGLES] = (mesh_elements){.count = triangles->count,
                                                        .positions = triangles->positions,
                                                        .runs = triangles->runs,
                                                        .run_count = triangles->run_count};
    mesh->positions = NULL;
    triangles->positions = NULL;
    triangles->runs = NULL;
}

tumble_model *model_build(scene *scene, pool *pool, tumble_error *error)
{
    builder builder = {memory_zeroed(1, sizeof(tumble_model)), &scene->mesh, .pool = pool};
    if (builder.model) {
        builder.model->catalog = scene->catalog;
        scene->catalog = (catalog){0};
    }
    const bool is_built = builder.model ? build(&builder, error) : error_out_of_memory(error);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        partition_free(&builder.partitions[kind]);
    free(builder.material_kinds);
    if (is_built)
        keep_source(builder.model, &scene->mesh);
    scene_free(scene);
    if (is_built)
        return builder.model;
    tumble_model_destroy(builder.model);
    return NULL;
}
