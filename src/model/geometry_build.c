#include "model/geometry_build.h"

#include "mesh/partition.h"
#include "model/cloud.h"
#include "model/origin.h"
#include "model/pack/packer.h"
#include "model/spacing.h"
#include "os/memory.h"

#include <assert.h>

// The order of the kinds in every array of a geometry.
static const element_kind kinds[ELEMENT_KIND_COUNT] = {TRIANGLES, LINES, POINTS};

typedef struct builder {
    geometry *geometry;
    mesh *mesh;
    pool *pool;
    uint32_t *surface_classes; // Surfaces of different classes never share a cluster.
    partition partitions[ELEMENT_KIND_COUNT];
    packer packer;
    uint32_t element_count;
} builder;

static bool has_alphas(const mesh *mesh)
{
    for (size_t i = 0; mesh->colors && i < mesh->position_count; i++)
        if (mesh->colors[i] && mesh->colors[i] >> 24 < 255)
            return true;
    return false;
}

static uint32_t class_of_slot(slot_materials slots, uint32_t slot, bool has_alphas)
{
    return slots.bindings ? material_alpha_mode(&slots.materials[slots.bindings[slot]], has_alphas)
                          : slot;
}

static void add_surfaces(builder *builder, element_kind kind, slot_materials slots)
{
    geometry *geometry = builder->geometry;
    const mesh_elements *elements = &builder->mesh->elements[kind];
    builder->packer.sources[kind].first_surface = geometry->surface_count;
    builder->packer.sources[kind].first_element = builder->element_count;
    builder->element_count += geometry->element_counts[kind] = elements->count;
    for (uint32_t i = 0; i < elements->run_count; i++) {
        const mesh_run *run = &elements->runs[i];
        const uint32_t end = i + 1 < elements->run_count ? run[1].first : elements->count;
        const uint32_t number = geometry->surface_count++;
        geometry->surfaces[number] = (surface){run->material, run->part, end - run->first, kind};
        builder->surface_classes[number] =
            kind == TRIANGLES ? class_of_slot(slots, run->material, geometry->has_alphas) : 0;
        if (run->part >= geometry->part_count)
            geometry->part_count = run->part + 1;
    }
}

static bool list_surfaces(builder *builder, slot_materials slots)
{
    geometry *geometry = builder->geometry;
    size_t count = 0;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        count += builder->mesh->elements[kind].run_count;
    geometry->surfaces = memory_allocate(count, sizeof *geometry->surfaces);
    builder->surface_classes = memory_allocate(count, sizeof *builder->surface_classes);
    if (!geometry->surfaces || !builder->surface_classes)
        return false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        add_surfaces(builder, kinds[i], slots);
    return true;
}

static bool partition_mesh(builder *builder)
{
    geometry *geometry = builder->geometry;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        partition *partition = &builder->partitions[kind];
        if (!partition_elements(partition, builder->mesh, kind,
                                builder->surface_classes +
                                    builder->packer.sources[kind].first_surface,
                                CLUSTER_MAX_ELEMENTS, builder->pool))
            return false;
        geometry->cluster_count += partition->piece_count;
    }
    return true;
}

// Adds a node of the partition's tree to the BVH, and a cluster if it is a leaf. Boxes come later.
static void add_node(builder *builder, element_kind kind, const partition_node *from,
                     bvh_node *node, uint32_t *cluster_count)
{
    *node = (bvh_node){.first_cluster = *cluster_count, .cluster_count = from->piece_count};
    if (from->piece_count > 1)
        return;
    builder->geometry->clusters[(*cluster_count)++] = (cluster){
        .first_element = builder->packer.sources[kind].first_element + from->begin,
        .element_count = (uint8_t)(from->end - from->begin),
        .kind = (uint8_t)kind,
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
        const uint32_t first = builder->packer.sources[kind].first_element;
        for (size_t i = 0; builder->partitions[kind].order && i < geometry->element_counts[kind];
             i++)
            geometry->element_sources[first + i] = first + builder->partitions[kind].order[i];
        partition_free(&builder->partitions[kind]);
    }
    return true;
}

static bool build_mesh(builder *builder)
{
    return packer_shrink_mesh(&builder->packer) && partition_mesh(builder) &&
           list_clusters(builder) && list_elements(builder) &&
           packer_fill_clusters(&builder->packer);
}

static bool build_cloud(builder *builder)
{
    geometry *geometry = builder->geometry;
    partition *partition = &builder->partitions[POINTS];
    const bool is_exact = cloud_measure(geometry);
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

static bool build(builder *builder, slot_materials slots)
{
    if (!list_surfaces(builder, slots))
        return false;
    if (builder->element_count == 0)
        return true;
    geometry *geometry = builder->geometry;
    double spread = 0;
    if (!geometry->whole)
        geometry->origin = origin_choose(builder->mesh, &spread);
    if (!(geometry->is_cloud ? build_cloud(builder) : build_mesh(builder)))
        return false;
    geometry_fit_bvh(geometry);
    const double limit = spread > 0 ? 16 * spread : INFINITY;
    geometry->bulk_size =
        vector_minimum(bounds_size(geometry->bounds), (vector){limit, limit, limit});
    return true;
}

static bool take_mesh(geometry *geometry, const struct geometry *whole, mesh *mesh,
                      slot_materials slots, pool *pool)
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
    builder builder = {geometry, mesh, pool, .packer = {geometry, mesh, .pool = pool}};
    const bool is_built = build(&builder, slots);
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        partition_free(&builder.partitions[kind]);
    packer_free(&builder.packer);
    free(builder.surface_classes);
    mesh->positions = NULL;
    mesh->triangle_numbers = NULL;
    mesh->deformation = (deformation){0};
    mesh_free(mesh);
    return is_built;
}

bool geometry_build(geometry *geometry, mesh *mesh, slot_materials slots, pool *pool)
{
    if (!take_mesh(geometry, NULL, mesh, slots, pool))
        return false;
    if (geometry->element_counts[POINTS] >= LEAST_CLOUD_POINTS)
        geometry->point_spacing = (float)point_spacing(geometry);
    return true;
}

bool geometry_build_patch(geometry *patch, const geometry *whole, mesh *mesh, slot_materials slots,
                          pool *pool)
{
    const bool is_built = take_mesh(patch, whole, mesh, slots, pool);
    patch->origin = whole->origin;
    patch->bulk_size = whole->bulk_size;
    free(patch->positions);
    free(patch->vertex_sources);
    free(patch->element_sources);
    patch->positions = NULL;
    patch->vertex_sources = patch->element_sources = NULL;
    return is_built;
}
