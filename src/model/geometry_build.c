// Sorts a mesh or a cloud into clusters, and builds their BVH.
#include "model/geometry_build.h"

#include "base/sort.h"
#include "math/vector.h"
#include "mesh/mesh.h"
#include "mesh/partition.h"
#include "model/geometry.h"
#include "model/pack.h"
#include "os/memory.h"
#include "os/pool.h"

#include <assert.h>
#include <string.h>

// The origin

// The median of some vertices along an axis, and the distance between their quartiles.
static void sample_axis(const mesh *mesh, int axis, double *median, double *spread)
{
    // Sorting a hundred samples would be a tenth of all the work on a small mesh.
    enum { SAMPLES_PER_KIND = 101, FEWEST_SAMPLES = 15, CORNERS_PER_SAMPLE = 16 };
    double samples[ELEMENT_KIND_COUNT * SAMPLES_PER_KIND];
    size_t count = 0;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        const mesh_elements *elements = &mesh->elements[kind];
        const size_t corners = (size_t)elements->count * corner_count(kind);
        const size_t wanted = CLAMP(corners / CORNERS_PER_SAMPLE, FEWEST_SAMPLES, SAMPLES_PER_KIND);
        for (size_t at = 0; at < corners; at += corners / wanted + 1)
            samples[count++] =
                mesh->positions[elements->positions ? elements->positions[at] : at][axis];
    }
    assert(count > 0);
    sort_doubles(samples, count);
    *median = samples[count / 2];
    *spread = samples[count * 3 / 4] - samples[count / 4];
}

// Chooses the point that a geometry's floats are measured from. A stray vertex would drag the
// centre of the bounds away from the rest and cost them their precision, so the origin is a median.
// Near zero it is zero, so that most files keep their numbers. `widest_spread` gets the greatest
// distance between the vertices' quartiles along an axis.
static vector origin_choose(const mesh *mesh, double *widest_spread)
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

// Clouds, which are built in place where they can be, since one copy of a scan may fill the memory

enum { POINTS_PER_JOB = 1 << 16, CLUSTERS_PER_JOB = 512 };

// Sets the geometry's bounds. Says whether floats hold every position exactly.
static bool cloud_measure(geometry_storage *storage)
{
    tumble_bounds bounds = bounds_empty();
    bool is_exact = true;
    for (uint32_t i = 0; i < storage->view.file.position_count; i++) {
        const vector at = vector_from(storage->positions[i]);
        bounds_add_vector(&bounds, at);
        is_exact &= vector_equal(at, vector_round_to_floats(at));
    }
    storage->view.bounds = bounds;
    return is_exact;
}

// A larger cloud keeps only its floats, which are good to 1 part in 16 million of a point's
// distance from the cloud's middle. The file's own numbers would nearly double its memory.
enum { MOST_EXACT_POINTS = 1 << 18 };

// Sorting would be a cloud's peak of memory. Until it is done, a cloud without normals keeps its
// colours in their place.
static bool lodges_colors(const geometry_storage *storage)
{
    return storage->view.has_bare_points && storage->view.has_colors;
}

// Makes the vertices, in the file's order, and takes the mesh's colours and attributes. If floats
// are exact, or the cloud is large, the vertices replace the positions. False is out of memory.
static bool cloud_take_points(geometry_storage *storage, mesh *mesh, bool is_exact)
{
    const size_t count = storage->view.file.position_count, padded = count + GEOMETRY_PADDING;
    const bool is_in_place = (is_exact || count > MOST_EXACT_POINTS) &&
                             padded * sizeof(vertex) <= count * sizeof(double[3]);
    vertex *vertices =
        is_in_place ? (void *)storage->positions : memory_allocate(padded, sizeof *vertices);
    if (!vertices)
        return false;
    const uint32_t *lodged = lodges_colors(storage) ? mesh->colors : NULL;
    for (size_t i = 0; i < count; i++) {
        vertex point = {.normal = lodged ? lodged[i] : 0};
        if (mesh->normal_count)
            point.normal = vertex_pack_normal(vector_from_floats(mesh->normals[i]));
        vector_store_floats(point.position, vector_subtract(vector_from(storage->positions[i]),
                                                            storage->view.origin));
        memcpy(&vertices[i], &point, sizeof point); // An assignment might be moved before the read.
    }
    memset(vertices + count, 0, GEOMETRY_PADDING * sizeof *vertices);
    storage->positions = is_in_place ? NULL : storage->positions;
    storage->vertices = is_in_place ? memory_trim(vertices, padded, sizeof *vertices) : vertices;
    storage->view.vertex_count = (uint32_t)count;
    if (lodges_colors(storage))
        free(mesh->colors);
    else
        storage->point_colors = mesh->colors;
    mesh->colors = NULL;
    storage->splats = mesh->splats;
    mesh->splats = (splat_table){0};
    for (attribute_name name = 0; name < MESH_ATTRIBUTE_COUNT; name++) {
        storage->named_attributes[name] = mesh->attributes[name];
        mesh->attributes[name] = NULL;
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

static void gather_column(void *context, job_range range)
{
    const permutation own = *(const permutation *)context;
    for (size_t i = range.begin; i < range.end; i++)
        memcpy(&own.spare[i], own.column + own.order[i] * own.stride, sizeof *own.spare);
}

static void store_column(void *context, job_range range)
{
    const permutation own = *(const permutation *)context;
    for (size_t i = range.begin; i < range.end; i++)
        memcpy(own.column + i * own.stride, &own.spare[i], sizeof *own.spare);
}

// Moves the first `size` bytes of each item.
static void permute(permutation *permutation, void *items, size_t stride, size_t size, pool *pool)
{
    permutation->stride = stride;
    for (size_t offset = 0; items && offset < size; offset += sizeof *permutation->spare) {
        permutation->column = (char *)items + offset;
        pool_run_ranges(pool, permutation->count, POINTS_PER_JOB, gather_column, permutation);
        pool_run_ranges(pool, permutation->count, POINTS_PER_JOB, store_column, permutation);
    }
}

static void finish_clusters(void *context, job_range range)
{
    const geometry_storage *storage = context;
    for (size_t i = range.begin; i < range.end; i++) {
        cluster *cluster = &storage->clusters[i];
        cluster->first_vertex = cluster->first_element;
        cluster->vertex_count = cluster->element_count;
        tumble_bounds box = bounds_empty();
        vertex *points = storage->vertices + cluster->first_vertex;
        for (uint32_t k = 0; k < cluster->vertex_count; k++) {
            bounds_add_vector(&box, vector_from_floats(points[k].position));
            points[k].normal = lodges_colors(storage) ? 0 : points[k].normal;
        }
        storage->cluster_bounds[i] = cluster_bounds_around(box);
    }
}

// Puts the points in the order of the clusters, which are listed already, and completes those.
// False is out of memory.
static bool cloud_arrange(geometry_storage *storage, const uint32_t *order, pool *pool)
{
    storage->elements = memory_zeroed(CLUSTER_MAX_ELEMENTS + GEOMETRY_PADDING, sizeof(uint32_t));
    if (!storage->elements)
        return false;
    for (uint32_t i = 0; i < CLUSTER_MAX_ELEMENTS; i++)
        storage->elements[i] = i | i << CORNER_BITS | i << 2 * CORNER_BITS;

    permutation moves = {order, storage->view.vertex_count,
                         .spare = memory_allocate(storage->view.vertex_count, sizeof(uint32_t))};
    if (!moves.spare)
        return false;
    permute(&moves, storage->vertices, sizeof(vertex),
            storage->view.has_bare_points ? offsetof(vertex, normal) : sizeof(vertex), pool);
    permute(&moves, storage->point_colors, sizeof(uint32_t), sizeof(uint32_t), pool);
    for (attribute_name name = 0; name < MESH_ATTRIBUTE_COUNT; name++)
        permute(&moves, storage->named_attributes[name], sizeof(float), sizeof(float), pool);
    const splat_table *splats = &storage->splats;
    for (uint32_t i = 0; splats->words && i < splat_column_count(splats->degree); i++)
        permute(&moves, splat_word(splats, i, 0), sizeof(uint32_t), sizeof(uint32_t), pool);
    if (lodges_colors(storage)) {
        moves.column = (char *)&storage->vertices->normal;
        moves.stride = sizeof(vertex);
        pool_run_ranges(pool, moves.count, POINTS_PER_JOB, gather_column, &moves);
        storage->point_colors = moves.spare;
    } else {
        free(moves.spare);
    }
    if (splats->words)
        splats_bound(splats, (const float(*)[4])storage->vertices, moves.count);
    pool_run_ranges(pool, storage->view.cluster_count, CLUSTERS_PER_JOB, finish_clusters, storage);
    return true;
}

// Clusters and their tree

// The order of the kinds in every array of a geometry.
static const element_kind kinds[ELEMENT_KIND_COUNT] = {TRIANGLES, LINES, POINTS};

typedef struct builder {
    geometry_storage *storage;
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
    geometry_storage *storage = builder->storage;
    const mesh_elements *elements = &builder->mesh->elements[kind];
    builder->packer.sources[kind].first_surface = storage->view.surface_count;
    builder->packer.sources[kind].first_element = builder->element_count;
    builder->element_count += storage->view.element_counts[kind] = elements->count;
    for (uint32_t i = 0; i < elements->run_count; i++) {
        const mesh_run *run = &elements->runs[i];
        const uint32_t end = i + 1 < elements->run_count ? run[1].first : elements->count;
        const uint32_t number = storage->view.surface_count++;
        storage->surfaces[number] = (surface){run->material, run->part, end - run->first, kind};
        builder->surface_classes[number] =
            kind == TRIANGLES ? class_of_slot(slots, run->material, storage->view.has_alphas) : 0;
        if (run->part >= storage->view.part_count)
            storage->view.part_count = run->part + 1;
    }
}

static bool list_surfaces(builder *builder, slot_materials slots)
{
    geometry_storage *storage = builder->storage;
    size_t count = 0;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        count += builder->mesh->elements[kind].run_count;
    storage->surfaces = memory_allocate(count, sizeof *storage->surfaces);
    builder->surface_classes = memory_allocate(count, sizeof *builder->surface_classes);
    if (!storage->surfaces || !builder->surface_classes)
        return false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        add_surfaces(builder, kinds[i], slots);
    return true;
}

static bool partition_mesh(builder *builder)
{
    geometry_storage *storage = builder->storage;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        partition *partition = &builder->partitions[kind];
        if (!partition_elements(partition, builder->mesh, kind,
                                builder->surface_classes +
                                    builder->packer.sources[kind].first_surface,
                                CLUSTER_MAX_ELEMENTS, builder->pool))
            return false;
        storage->view.cluster_count += partition->piece_count;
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
    builder->storage->clusters[(*cluster_count)++] = (cluster){
        .first_element = builder->packer.sources[kind].first_element + from->begin,
        .element_count = (uint8_t)(from->end - from->begin),
        .kind = (uint8_t)kind,
    };
}

// Each kind has a tree of its own. An extra node joins it to the trees of the kinds after it.
static bool list_clusters(builder *builder)
{
    geometry_storage *storage = builder->storage;
    const size_t total = storage->view.cluster_count;
    storage->clusters = memory_allocate(total, sizeof *storage->clusters);
    storage->cluster_bounds = memory_allocate(total, sizeof *storage->cluster_bounds);
    storage->bvh = memory_allocate(2 * total - 1, sizeof *storage->bvh);
    if (!storage->clusters || !storage->cluster_bounds || !storage->bvh)
        return false;
    bvh_node *node = storage->bvh;
    uint32_t listed = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const partition *partition = &builder->partitions[kinds[i]];
        const uint32_t remaining = storage->view.cluster_count - listed;
        if (partition->piece_count > 0 && partition->piece_count < remaining)
            *node++ = (bvh_node){.first_cluster = listed, .cluster_count = remaining};
        for (size_t k = 0; k < partition->nodes.count; k++)
            add_node(builder, kinds[i], &partition->nodes.items[k], node++, &listed);
    }
    assert(listed == total && node == storage->bvh + 2 * total - 1);
    return true;
}

static bool list_elements(builder *builder)
{
    geometry_storage *storage = builder->storage;
    const size_t count = builder->element_count;
    if (storage->view.element_counts[TRIANGLES] == count) {
        storage->element_sources = builder->partitions[TRIANGLES].order;
        builder->partitions[TRIANGLES].order = NULL;
    } else {
        storage->element_sources = memory_allocate(count, sizeof *storage->element_sources);
    }
    if (!storage->element_sources)
        return false;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        const uint32_t first = builder->packer.sources[kind].first_element;
        for (size_t i = 0;
             builder->partitions[kind].order && i < storage->view.element_counts[kind]; i++)
            storage->element_sources[first + i] = first + builder->partitions[kind].order[i];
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
    geometry_storage *storage = builder->storage;
    partition *partition = &builder->partitions[POINTS];
    const bool is_exact = cloud_measure(storage);
    if (is_exact)
        storage->view.origin = (vector){0};
    if (!cloud_take_points(storage, builder->mesh, is_exact) ||
        !partition_points(partition, (const float *)storage->vertices, storage->view.vertex_count,
                          CLUSTER_MAX_ELEMENTS, builder->pool))
        return false;
    storage->view.cluster_count = partition->piece_count;
    if (!list_clusters(builder) || !cloud_arrange(storage, partition->order, builder->pool))
        return false;
    if (storage->positions) {
        storage->vertex_sources = partition->order;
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
    geometry_storage *storage = builder->storage;
    double spread = 0;
    if (!storage->view.is_patch)
        storage->view.origin = origin_choose(builder->mesh, &spread);
    if (!(storage->view.kind == GEOMETRY_CLOUD ? build_cloud(builder) : build_mesh(builder)))
        return false;
    geometry_fit_bvh(storage);
    const double limit = spread > 0 ? 16 * spread : INFINITY;
    storage->view.bulk_size =
        vector_minimum(bounds_size(storage->view.bounds), (vector){limit, limit, limit});
    return true;
}

static bool take_mesh(geometry_storage *storage, bool is_patch, mesh *mesh, slot_materials slots,
                      pool *pool)
{
    *storage = (geometry_storage){
        .view =
            {
                .kind = mesh_is_cloud(mesh) ? GEOMETRY_CLOUD : GEOMETRY_MESH,
                .bounds = bounds_empty(),
                .has_colors = mesh->colors != NULL,
                .has_alphas = has_alphas(mesh),
                .has_tangents = mesh->tangents != NULL,
                .has_bare_points = mesh->elements[POINTS].count > 0 && mesh->normal_count == 0,
                .is_patch = is_patch,
                .file = {.position_count = mesh->position_count,
                         .dropped_triangle_count = mesh->dropped_triangle_count,
                         .is_split_at_edges = mesh->is_split_at_edges},
            },
        .positions = mesh->positions,
        .triangle_numbers = mesh->triangle_numbers,
        .deformation = mesh->deformation,
    };
    builder builder = {storage, mesh, pool, .packer = {storage, mesh, .pool = pool}};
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

bool geometry_build(geometry_storage *storage, mesh *mesh, slot_materials slots, pool *pool)
{
    if (!take_mesh(storage, false, mesh, slots, pool))
        return false;
    geometry_update_view(storage);
    if (storage->view.element_counts[POINTS] >= LEAST_CLOUD_POINTS)
        storage->view.point_spacing = (float)geometry_point_spacing(&storage->view);
    return true;
}

bool geometry_build_patch(geometry_storage *patch, const geometry *whole, mesh *mesh,
                          slot_materials slots, pool *pool)
{
    const bool is_built = take_mesh(patch, true, mesh, slots, pool);
    patch->view.origin = whole->origin;
    patch->view.bulk_size = whole->bulk_size;
    free(patch->positions);
    free(patch->vertex_sources);
    free(patch->element_sources);
    patch->positions = NULL;
    patch->vertex_sources = patch->element_sources = NULL;
    geometry_update_view(patch);
    patch->view.whole_bvh = whole->bvh;
    return is_built;
}
