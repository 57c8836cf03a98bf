#include "model/pack/elements.h"

#include <assert.h>

// The number, among the mesh's elements of its kind, of the cluster's element number `index`.
static uint32_t mesh_index(const geometry *geometry, const cluster *cluster,
                           const pack_source *source, uint32_t index)
{
    return geometry->element_sources[cluster->first_element + index] - source->first_element;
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
static void gather_corners(corner_table *table, const geometry *geometry, const cluster *cluster,
                           const mesh *mesh, const pack_source *source)
{
    const element_kind kind = cluster_element_kind(cluster);
    const uint32_t *positions = mesh->elements[kind].positions, count = 3u * cluster->element_count;
    size_t places[CLUSTER_MAX_VERTICES];
    for (uint32_t i = 0; i < count; i += 3) {
        places[i] = (size_t)mesh_index(geometry, cluster, source, i / 3) * corner_count(kind);
        places[i + 1] = places[i] + (kind != POINTS);
        places[i + 2] = places[i] + (size_t)kind;
        __builtin_prefetch(positions + places[i]);
    }
    table->count = count;
    for (uint32_t i = 0; i < count; i++)
        table->positions[i] = positions[places[i]];
    gather_indices(table->normals, table, places, source->normals,
                   mesh->normal_count ? 0 : MESH_NO_INDEX);
    gather_indices(table->texcoords, table, places, source->texcoords,
                   mesh->has_scalars ? 0 : MESH_NO_INDEX);
}

static bool are_same(const corner_table *table, uint32_t a, uint32_t b)
{
    return ((table->positions[a] ^ table->positions[b]) | (table->normals[a] ^ table->normals[b]) |
            (table->texcoords[a] ^ table->texcoords[b])) == 0;
}

// Gives each corner the number of the first that is the same. Whether a corner is new cannot be
// foreseen, so nothing branches on that: written backward, a hash table's slot keeps its first. The
// few corners that lose their slot to another kind are found in a list.
static void find_firsts(uint16_t *firsts, const corner_table *table)
{
    enum { SLOT_BITS = 13 };
    uint16_t slots[1 << SLOT_BITS], hashes[CLUSTER_MAX_VERTICES], losers[CLUSTER_MAX_VERTICES];
    const uint32_t count = table->count;
    for (uint32_t i = 0; i < count; i++)
        hashes[i] = (uint16_t)((table->positions[i] + (table->normals[i] << 7) +
                                (table->texcoords[i] << 14)) *
                                   0x9e3779b1u >>
                               (32 - SLOT_BITS));
    for (uint32_t i = count; i-- > 0;)
        slots[hashes[i]] = (uint16_t)i;
    for (uint32_t i = 0, loser_count = 0; i < count; i++) {
        firsts[i] = slots[hashes[i]];
        if (are_same(table, firsts[i], i))
            continue;
        uint32_t known = 0;
        for (losers[loser_count] = (uint16_t)i; !are_same(table, losers[known], i);)
            known++;
        firsts[i] = losers[known];
        loser_count += known == loser_count;
    }
}

static void pack_surfaces(geometry *geometry, cluster *cluster, const mesh *mesh,
                          const pack_source *source)
{
    const mesh_elements *elements = &mesh->elements[cluster_element_kind(cluster)];
    uint32_t run = mesh_find_run(elements, mesh_index(geometry, cluster, source, 0), 0);
    cluster->surface = source->first_surface + run;
    const mesh_run first = elements->runs[run];
    for (uint32_t i = 0; geometry->element_surfaces && i < cluster->element_count; i++) {
        run = mesh_find_run(elements, mesh_index(geometry, cluster, source, i), run);
        geometry->element_surfaces[cluster->first_element + i] = source->first_surface + run;
        if (elements->runs[run].material != first.material ||
            elements->runs[run].part != first.part)
            cluster->surface = MIXED_SURFACES;
    }
}

void pack_elements(geometry *geometry, cluster *cluster, const mesh *mesh,
                   const pack_source *source, corner_indices listed[CLUSTER_MAX_VERTICES])
{
    const uint32_t element_count = cluster->element_count;
    const bool has_faces = cluster_element_kind(cluster) == TRIANGLES;
    corner_table table;
    gather_corners(&table, geometry, cluster, mesh, source);
    uint16_t firsts[CLUSTER_MAX_VERTICES], numbers[CLUSTER_MAX_VERTICES],
        kept[CLUSTER_MAX_VERTICES];
    find_firsts(firsts, &table);
    // One without a normal will get its face's, which its neighbours must not share.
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

    uint32_t *elements = geometry->elements + cluster->first_element;
    for (uint32_t i = 0; 3 * i + 2 < table.count; i++) {
        uint32_t element = mesh->has_scalars ? 0 : ELEMENT_HAS_TEXCOORDS;
#pragma GCC unroll 3
        for (uint32_t corner = 0; corner < 3; corner++) {
            element |= (uint32_t)numbers[firsts[3 * i + corner]] << corner * CORNER_BITS;
            if (table.texcoords[3 * i + corner] == MESH_NO_INDEX)
                element &= ~(uint32_t)ELEMENT_HAS_TEXCOORDS;
        }
        elements[i] = element;
    }
    for (uint32_t i = 0; has_faces && mesh->diagonals && i < element_count; i++)
        elements[i] |= (mesh->diagonals[mesh_index(geometry, cluster, source, i)] & 7u)
                       << ELEMENT_DIAGONAL_SHIFT;
    assert(count > 0 && count <= CLUSTER_MAX_VERTICES);
    cluster->vertex_count = (uint16_t)count;
    pack_surfaces(geometry, cluster, mesh, source);
}
