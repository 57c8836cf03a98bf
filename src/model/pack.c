// Fills a geometry's clusters from a mesh, on all threads. It takes two steps, because where a
// cluster's vertices go is known only when all the clusters before it have counted theirs. Each of
// the mesh's arrays is freed as early as it can be.
#include "model/pack.h"

#include "os/memory.h"

#include <assert.h>
#include <float.h>

#include <string.h>

// Sparse indices

enum { SPARSE_BLOCK = 32 };

static inline uint32_t sparse_indices_get(const sparse_indices *sparse, size_t corner,
                                          uint32_t position)
{
    const size_t block = sparse->blocks[corner / SPARSE_BLOCK];
    return block ? sparse->kept[(block - 1) * SPARSE_BLOCK + corner % SPARSE_BLOCK] : position;
}

// Takes over `*indices`. If that array is NULL, so is `blocks`. Returns false when out of memory.
static bool sparse_indices_take(sparse_indices *sparse, uint32_t **indices,
                                const uint32_t *positions, size_t count)
{
    *sparse = (sparse_indices){.kept = *indices};
    *indices = NULL;
    if (!sparse->kept)
        return true;
    sparse->blocks = memory_allocate(count / SPARSE_BLOCK + 1, sizeof *sparse->blocks);
    if (!sparse->blocks)
        return false;
    size_t kept_count = 0;
    for (size_t first = 0; first < count; first += SPARSE_BLOCK) {
        const size_t length = count - first < SPARSE_BLOCK ? count - first : SPARSE_BLOCK;
        const bool differs =
            memcmp(sparse->kept + first, positions + first, length * sizeof *positions) != 0;
        sparse->blocks[first / SPARSE_BLOCK] =
            differs ? (uint32_t)(kept_count / SPARSE_BLOCK + 1) : 0;
        if (differs && kept_count < first)
            memcpy(sparse->kept + kept_count, sparse->kept + first, length * sizeof *positions);
        kept_count += differs ? length : 0;
    }
    sparse->kept = memory_trim(sparse->kept, kept_count ? kept_count : 1, sizeof *sparse->kept);
    return true;
}

// Leaves it empty.
static void sparse_indices_free(sparse_indices *sparse)
{
    free(sparse->blocks);
    free(sparse->kept);
    *sparse = (sparse_indices){0};
}

// The first step: each cluster's elements, and a list of its distinct vertices

// The number, among the mesh's elements of its kind, of the cluster's element number `index`.
static uint32_t mesh_index(const geometry_storage *storage, const cluster *cluster,
                           const pack_source *source, uint32_t index)
{
    return storage->element_sources[cluster->first_element + index] - source->first_element;
}

// A cluster's corners, three for each element. A line or a point repeats its last.
typedef struct corner_table {
    uint32_t positions[CLUSTER_MAX_VERTICES], normals[CLUSTER_MAX_VERTICES],
        texcoords[CLUSTER_MAX_VERTICES];
    uint32_t count;
} corner_table;

// `absent` is 0 if the positions' indices are implied, and otherwise MESH_NO_INDEX.
static void gather_indices(uint32_t *restrict indices, const corner_table *table,
                           const size_t *places, sparse_indices sparse, uint32_t absent)
{
    for (uint32_t i = 0; !sparse.blocks && i < table->count; i++)
        indices[i] = table->positions[i] | absent;
    for (uint32_t i = 0; sparse.blocks && i < table->count; i++)
        indices[i] = sparse_indices_get(&sparse, places[i], table->positions[i]);
}

// The loops are short, so that the loads from all over the mesh overlap.
static void gather_corners(corner_table *table, const geometry_storage *storage,
                           const cluster *cluster, const mesh *mesh, const pack_source *source)
{
    const element_kind kind = cluster_element_kind(cluster);
    const uint32_t *positions = mesh->elements[kind].positions, count = 3u * cluster->element_count;
    size_t places[CLUSTER_MAX_VERTICES];
    for (uint32_t i = 0; i < count; i += 3) {
        places[i] = (size_t)mesh_index(storage, cluster, source, i / 3) * corner_count(kind);
        places[i + 1] = places[i] + (kind != POINTS);
        places[i + 2] = places[i] + (size_t)kind;
    }
    table->count = count;
    for (uint32_t i = 0; i < count; i++)
        table->positions[i] = positions[places[i]];
    gather_indices(table->normals, table, places, source->normals,
                   mesh->normal_count ? 0 : MESH_NO_INDEX);
    gather_indices(table->texcoords, table, places, source->texcoords, MESH_NO_INDEX);
}

// With `by_position`, a corner's other indices follow from its position's, as they do in a scan.
static inline bool are_same(const corner_table *table, uint32_t a, uint32_t b, bool by_position)
{
    if (by_position)
        return table->positions[a] == table->positions[b];
    return ((table->positions[a] ^ table->positions[b]) | (table->normals[a] ^ table->normals[b]) |
            (table->texcoords[a] ^ table->texcoords[b])) == 0;
}

// Gives each corner the number of the first corner that is equal to it. A branch on whether a
// corner is new would often be mispredicted, so the hash table is written backward, and each slot
// ends up with its earliest corner. The few corners whose slot went to a different vertex are found
// in a list.
__attribute__((always_inline)) static inline void
find_firsts(uint16_t *firsts, const corner_table *table, bool by_position)
{
    enum { SLOT_BITS = 13 };
    uint16_t slots[1 << SLOT_BITS], hashes[CLUSTER_MAX_VERTICES], losers[CLUSTER_MAX_VERTICES];
    const uint32_t count = table->count;
    for (uint32_t i = 0; i < count; i++)
        hashes[i] =
            (uint16_t)((table->positions[i] +
                        (by_position ? 0
                                     : (table->normals[i] << 7) + (table->texcoords[i] << 14))) *
                           0x9e3779b1u >>
                       (32 - SLOT_BITS));
    for (uint32_t i = count; i-- > 0;)
        slots[hashes[i]] = (uint16_t)i;
    for (uint32_t i = 0, loser_count = 0; i < count; i++) {
        firsts[i] = slots[hashes[i]];
        if (are_same(table, firsts[i], i, by_position))
            continue;
        uint32_t known = 0;
        for (losers[loser_count] = (uint16_t)i; !are_same(table, losers[known], i, by_position);)
            known++;
        firsts[i] = losers[known];
        loser_count += known == loser_count;
    }
}

static void pack_surfaces(geometry_storage *storage, cluster *cluster, const mesh *mesh,
                          const pack_source *source)
{
    const mesh_elements *elements = &mesh->elements[cluster_element_kind(cluster)];
    uint32_t run = mesh_find_run(elements, mesh_index(storage, cluster, source, 0), 0);
    cluster->surface = source->first_surface + run;
    const mesh_run first = elements->runs[run];
    for (uint32_t i = 0; storage->element_surfaces && i < cluster->element_count; i++) {
        run = mesh_find_run(elements, mesh_index(storage, cluster, source, i), run);
        storage->element_surfaces[cluster->first_element + i] = source->first_surface + run;
        if (elements->runs[run].material != first.material ||
            elements->runs[run].part != first.part)
            cluster->surface = MIXED_SURFACES;
    }
}

// Writes the cluster's elements and surfaces, and counts and lists its vertices.
static void pack_elements(geometry_storage *storage, cluster *cluster, const mesh *mesh,
                          const pack_source *source, corner_indices listed[CLUSTER_MAX_VERTICES])
{
    const uint32_t element_count = cluster->element_count;
    const bool has_faces = cluster_element_kind(cluster) == TRIANGLES;
    corner_table table;
    gather_corners(&table, storage, cluster, mesh, source);
    uint16_t firsts[CLUSTER_MAX_VERTICES], numbers[CLUSTER_MAX_VERTICES],
        kept[CLUSTER_MAX_VERTICES];
    if (source->normals.blocks || source->texcoords.blocks)
        find_firsts(firsts, &table, false);
    else
        find_firsts(firsts, &table, true);
    // A corner without a normal will get its face's, which its neighbours must not share.
    for (uint32_t i = 0; has_faces && i < table.count; i++)
        firsts[i] = table.normals[i] == MESH_NO_INDEX ? (uint16_t)i : firsts[i];
    uint32_t count = 0;
    for (uint32_t i = 0; i < table.count; i++) {
        kept[count] = (uint16_t)i;
        numbers[i] = (uint16_t)count;
        count += firsts[i] == i;
    }
    for (uint32_t i = 0; i < count; i++)
        listed[i] = (corner_indices){table.positions[kept[i]], table.normals[kept[i]],
                                     table.texcoords[kept[i]]};

    uint32_t *elements = storage->elements + cluster->first_element;
    for (uint32_t i = 0; 3 * i + 2 < table.count; i++) {
        uint32_t element = ELEMENT_HAS_TEXCOORDS;
#pragma GCC unroll 3
        for (uint32_t corner = 0; corner < 3; corner++) {
            element |= (uint32_t)numbers[firsts[3 * i + corner]] << corner * CORNER_BITS;
            if (table.texcoords[3 * i + corner] == MESH_NO_INDEX)
                element &= ~(uint32_t)ELEMENT_HAS_TEXCOORDS;
        }
        elements[i] = element;
    }
    for (uint32_t i = 0; has_faces && mesh->diagonals && i < element_count; i++)
        elements[i] |= (mesh->diagonals[mesh_index(storage, cluster, source, i)] & 7u)
                       << ELEMENT_DIAGONAL_SHIFT;
    assert(count > 0 && count <= CLUSTER_MAX_VERTICES);
    cluster->vertex_count = (uint16_t)count;
    pack_surfaces(storage, cluster, mesh, source);
}

// The second step: each cluster's vertices and bounds

static void pack_attributes(geometry_storage *storage, uint32_t number, const mesh *mesh,
                            corner_indices indices)
{
    const uint32_t position = indices.position;
    vertex_attributes *attributes = &storage->attributes[number];
    *attributes = (vertex_attributes){.color = mesh->colors ? mesh->colors[position] : 0};
    if (indices.texcoord != MESH_NO_INDEX)
        memcpy(attributes->texcoord, mesh->texcoords[indices.texcoord],
               sizeof attributes->texcoord);
    if (mesh->tangents)
        attributes->tangent = vertex_pack_normal(vector_from_floats(mesh->tangents[position])) |
                              (uint32_t)(mesh->tangents[position][3] < 0) << 31;
    if (mesh->second_texcoords)
        memcpy(storage->second_texcoords[number], mesh->second_texcoords[position],
               sizeof *mesh->second_texcoords);
}

// Each normal is a unit vector, or zero for a triangle without area.
typedef struct face_normals {
    double x[CLUSTER_MAX_ELEMENTS], y[CLUSTER_MAX_ELEMENTS], z[CLUSTER_MAX_ELEMENTS];
} face_normals;

// Also fills in missing vertex normals, and notes where the others contradict the winding.
static void find_face_normals(face_normals *faces, uint32_t *elements, const cluster *cluster,
                              vertex *vertices)
{
    vector positions[CLUSTER_MAX_VERTICES], normals[CLUSTER_MAX_VERTICES];
    bool lacks_normals = false;
    for (uint32_t i = 0; i < cluster->vertex_count; i++) {
        positions[i] = vector_from_floats(vertices[i].position);
        normals[i] = vertex_unpack_normal(vertices[i].normal);
        lacks_normals |= !vertices[i].normal;
    }
    const uint32_t count = cluster->element_count;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t at[3] = {element_corner(elements[i], 0), element_corner(elements[i], 1),
                                element_corner(elements[i], 2)};
        const vector face = vector_cross(vector_subtract(positions[at[1]], positions[at[0]]),
                                         vector_subtract(positions[at[2]], positions[at[0]]));
        for (int k = 0; lacks_normals && k < 3; k++)
            if (!vertices[at[k]].normal)
                normals[at[k]] =
                    vertex_unpack_normal(vertices[at[k]].normal = vertex_pack_normal(face));
        const vector sum = vector_add(vector_add(normals[at[0]], normals[at[1]]), normals[at[2]]);
        elements[i] |= (uint32_t)(vector_dot(sum, face) < 0) << ELEMENT_INVERTED_SHIFT;
        faces->x[i] = face.x;
        faces->y[i] = face.y;
        faces->z[i] = face.z;
    }
    // In a loop of its own and without a branch, the compiler does several at once.
    for (uint32_t i = 0; i < count; i++) {
        const double scale = 1 / sqrt(faces->x[i] * faces->x[i] + faces->y[i] * faces->y[i] +
                                      faces->z[i] * faces->z[i] + DBL_MIN);
        faces->x[i] *= scale;
        faces->y[i] *= scale;
        faces->z[i] *= scale;
    }
}

static void bound_normals(cluster_bounds *bounds, const face_normals *faces, uint32_t count)
{
    vector axis = {0};
    for (uint32_t i = 0; i < count; i++)
        axis = vector_add(axis, (vector){faces->x[i], faces->y[i], faces->z[i]});
    axis = vector_normalize(axis);
    double cosine = 1;
    for (uint32_t i = 0; i < count; i++) {
        const vector normal = {faces->x[i], faces->y[i], faces->z[i]};
        const double own = vector_dot(normal, normal) > 0 ? vector_dot(axis, normal) : 1;
        cosine = own < cosine ? own : cosine;
    }
    vector_store_floats(bounds->cone_axis, axis);
    const double rounding = 1e-3;
    if (cosine > 0)
        bounds->cone_sine = (float)(sqrt(1 - cosine * cosine) + rounding);
}

// Writes the vertices that the first step listed, and the cluster's bounds. `normals` are the
// mesh's, packed. Gives the bounds of the file's own positions.
static tumble_bounds pack_vertices(geometry_storage *storage, const cluster *cluster,
                                   const mesh *mesh, const uint32_t *normals,
                                   const corner_indices *listed)
{
    vertex *vertices = storage->vertices + cluster->first_vertex;
    const vector origin = storage->view.origin;
    tumble_bounds exact = bounds_empty();
    for (uint32_t i = 0, count = cluster->vertex_count; i < count; i++) {
        const vector position = vector_from(mesh->positions[listed[i].position]);
        bounds_add_vector(&exact, position);
        vector_store_floats(vertices[i].position, vector_subtract(position, origin));
        vertices[i].normal = listed[i].normal == MESH_NO_INDEX ? 0 : normals[listed[i].normal];
        storage->vertex_sources[cluster->first_vertex + i] = listed[i].position;
    }
    for (uint32_t i = 0; storage->attributes && i < cluster->vertex_count; i++)
        pack_attributes(storage, cluster->first_vertex + i, mesh, listed[i]);

    for (attribute_name name = 0; name < MESH_ATTRIBUTE_COUNT; name++)
        for (uint32_t i = 0; mesh->attributes[name] && i < cluster->vertex_count; i++)
            storage->named_attributes[name][cluster->first_vertex + i] =
                mesh->attributes[name][listed[i].position];

    // Rounding keeps numbers in order, so the floats' bounds are the rounded bounds.
    tumble_bounds rounded;
    vector_store(rounded.min,
                 vector_round_to_floats(vector_subtract(vector_from(exact.min), origin)));
    vector_store(rounded.max,
                 vector_round_to_floats(vector_subtract(vector_from(exact.max), origin)));
    cluster_bounds *bounds = &storage->cluster_bounds[cluster - storage->clusters];
    *bounds = cluster_bounds_around(rounded);
    if (cluster_element_kind(cluster) == TRIANGLES) {
        face_normals faces;
        find_face_normals(&faces, storage->elements + cluster->first_element, cluster, vertices);
        bound_normals(bounds, &faces, cluster->element_count);
    }
    return exact;
}

enum { CLUSTERS_PER_JOB = 64, NORMALS_PER_JOB = 1 << 14 };

// Both steps, on all threads

static void *allocate_padded(size_t count, size_t size)
{
    char *items = memory_allocate(count + GEOMETRY_PADDING, size);
    if (items)
        memset(items + count * size, 0, GEOMETRY_PADDING * size);
    return items;
}

static void pack_normals_job(void *context, job_range range)
{
    const packer *packer = context;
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
    pool_run_ranges(packer->pool, mesh->normal_count, NORMALS_PER_JOB, pack_normals_job, packer);
    free(mesh->normals);
    mesh->normals = NULL;
    return true;
}

// A cluster's data lie all over the mesh, so each step fetches the next cluster's while it packs
// one.
PREFETCHER void prefetch_corners(const packer *packer, const cluster *cluster)
{
    const element_kind kind = cluster_element_kind(cluster);
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        const size_t index = mesh_index(packer->storage, cluster, &packer->sources[kind], i);
        __builtin_prefetch(packer->mesh->elements[kind].positions + index * corner_count(kind));
    }
}

PREFETCHER void prefetch_vertices(const packer *packer, size_t cluster)
{
    const corner_indices *listed = packer->listed + packer->first_listed[cluster];
    for (uint32_t i = 0; i < packer->storage->clusters[cluster].vertex_count; i++) {
        __builtin_prefetch(packer->mesh->positions[listed[i].position]);
        __builtin_prefetch(&packer->mesh->positions[listed[i].position][2]);
        if (listed[i].normal != MESH_NO_INDEX)
            __builtin_prefetch(&packer->packed_normals[listed[i].normal]);
    }
}

static void pack_elements_job(void *context, job_range range)
{
    packer *packer = context;
    for (size_t i = range.begin; i < range.end; i++) {
        cluster *cluster = &packer->storage->clusters[i];
        if (i + 1 < range.end)
            prefetch_corners(packer, cluster + 1);
        corner_indices listed[CLUSTER_MAX_VERTICES];
        pack_elements(packer->storage, cluster, packer->mesh,
                      &packer->sources[cluster_element_kind(cluster)], listed);
        packer->first_listed[i] = atomic_fetch_add(&packer->listed_count, cluster->vertex_count);
        memcpy(packer->listed + packer->first_listed[i], listed,
               cluster->vertex_count * sizeof *listed);
    }
}

static void pack_vertices_job(void *context, job_range range)
{
    const packer *packer = context;
    tumble_bounds all = bounds_empty();
    for (size_t i = range.begin; i < range.end; i++) {
        if (i + 1 < range.end)
            prefetch_vertices(packer, i + 1);
        const tumble_bounds own =
            pack_vertices(packer->storage, &packer->storage->clusters[i], packer->mesh,
                          packer->packed_normals, packer->listed + packer->first_listed[i]);
        bounds_add_box(&all, own.min, own.max);
    }
    packer->job_bounds[range.job] = all;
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

static bool fill_elements(packer *packer)
{
    geometry_storage *storage = packer->storage;
    size_t count = 0, corners = 0;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++) {
        count += storage->view.element_counts[kind];
        corners += (size_t)storage->view.element_counts[kind] * corner_count(kind);
    }
    storage->elements = allocate_padded(count, sizeof *storage->elements);
    bool has_memory = storage->elements;
    storage->element_surfaces = memory_allocate_if(storage->view.surface_count > 1, count,
                                                   sizeof *storage->element_surfaces, &has_memory);
    // Most of this room is never touched, and so costs only address space.
    packer->listed = memory_allocate(corners, sizeof *packer->listed);
    packer->first_listed =
        memory_allocate(storage->view.cluster_count, sizeof *packer->first_listed);
    if (!has_memory || !packer->listed || !packer->first_listed)
        return false;
    pool_run_ranges(packer->pool, storage->view.cluster_count, CLUSTERS_PER_JOB, pack_elements_job,
                    packer);
    free_indices(packer);
    return true;
}

static bool fill_vertices(packer *packer)
{
    geometry_storage *storage = packer->storage;
    const uint32_t job_count = job_count_for(storage->view.cluster_count, CLUSTERS_PER_JOB);
    for (uint32_t i = 0; i < storage->view.cluster_count; i++) {
        storage->clusters[i].first_vertex = storage->view.vertex_count;
        storage->view.vertex_count += storage->clusters[i].vertex_count;
    }

    const size_t count = storage->view.vertex_count;
    const mesh *mesh = packer->mesh;
    storage->vertices = allocate_padded(count, sizeof *storage->vertices);
    storage->vertex_sources = memory_allocate(count, sizeof *storage->vertex_sources);
    packer->job_bounds = memory_allocate(job_count, sizeof *packer->job_bounds);
    bool has_memory = packer->job_bounds && storage->vertices && storage->vertex_sources;
    storage->attributes = memory_allocate_if(mesh->colors || mesh->texcoord_count, count,
                                             sizeof *storage->attributes, &has_memory);
    storage->second_texcoords = memory_allocate_if(mesh->second_texcoords, count,
                                                   sizeof *storage->second_texcoords, &has_memory);
    for (attribute_name name = 0; name < MESH_ATTRIBUTE_COUNT; name++)
        storage->named_attributes[name] =
            memory_allocate_if(mesh->attributes[name], count, sizeof(float), &has_memory);
    if (!has_memory)
        return false;
    pool_run_ranges(packer->pool, storage->view.cluster_count, CLUSTERS_PER_JOB, pack_vertices_job,
                    packer);
    for (uint32_t job = 0; job < job_count; job++)
        bounds_add_box(&storage->view.bounds, packer->job_bounds[job].min,
                       packer->job_bounds[job].max);
    return true;
}

bool packer_fill_clusters(packer *packer)
{
    return fill_elements(packer) && fill_vertices(packer);
}

void packer_free(packer *packer)
{
    free_indices(packer);
    free(packer->packed_normals);
    free(packer->listed);
    free(packer->first_listed);
    free(packer->job_bounds);
}
