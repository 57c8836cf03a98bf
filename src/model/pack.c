#include "model/pack.h"

#include "math/vector.h"

#include <assert.h>
#include <float.h>
#include <string.h>

// A vertex, as the mesh names it.
typedef struct corner_indices {
    uint32_t position, normal, texcoord;
} corner_indices;

static inline corner_indices indices_at(const pack_source *source, element_kind kind, size_t at)
{
    const mesh *mesh = source->mesh;
    const uint32_t position = mesh->elements[kind].positions[at];
    const uint32_t implied_normal = mesh->normal_count ? position : MESH_NO_INDEX;
    const uint32_t implied_texcoord = mesh->has_scalars ? position : MESH_NO_INDEX;
    return (corner_indices){
        .position = position,
        .normal = source->normals.blocks ? sparse_indices_get(&source->normals, at, position)
                                         : implied_normal,
        .texcoord = source->texcoords.blocks ? sparse_indices_get(&source->texcoords, at, position)
                                             : implied_texcoord,
    };
}

// The number, among the mesh's elements of its kind, of the cluster's element number `index`.
static uint32_t mesh_index(const geometry *geometry, const cluster *cluster,
                           const pack_source *source, uint32_t index)
{
    return geometry->element_sources[cluster->first_element + index] - source->first_element;
}

enum { SLOT_BITS = 10, SLOT_COUNT = 1 << SLOT_BITS };

// The distinct vertices of a cluster, in a hash table.
typedef struct vertex_set {
    uint16_t slots[SLOT_COUNT]; // One more than a vertex's number; 0 is free.
    corner_indices vertices[CLUSTER_MAX_VERTICES];
    uint16_t count;
} vertex_set;

static uint32_t find_or_add_vertex(vertex_set *set, corner_indices wanted)
{
    const uint32_t hash =
        wanted.position * 0x9e3779b1u + wanted.normal * 0x85ebca6bu + wanted.texcoord * 0xc2b2ae35u;
    uint32_t slot = hash >> (32 - SLOT_BITS);
    for (; set->slots[slot]; slot = (slot + 1) % SLOT_COUNT) {
        const corner_indices *known = &set->vertices[set->slots[slot] - 1];
        if (known->position == wanted.position && known->normal == wanted.normal &&
            known->texcoord == wanted.texcoord)
            return set->slots[slot] - 1u;
    }
    set->vertices[set->count] = wanted;
    set->slots[slot] = ++set->count;
    return set->count - 1u;
}

static uint32_t pack_element(vertex_set *set, const pack_source *source, element_kind kind,
                             uint32_t number)
{
    const mesh *mesh = source->mesh;
    uint32_t element = ELEMENT_HAS_TEXCOORDS, vertex = 0;
    for (uint32_t corner = 0; corner < 3; corner++) {
        if (corner < corner_count(kind)) {
            const corner_indices indices =
                indices_at(source, kind, (size_t)number * corner_count(kind) + corner);
            if (indices.texcoord == MESH_NO_INDEX)
                element &= ~(uint32_t)ELEMENT_HAS_TEXCOORDS;
            // It will get this face's normal, which its neighbours must not share.
            if (indices.normal == MESH_NO_INDEX && kind == TRIANGLES)
                set->vertices[vertex = set->count++] = indices;
            else
                vertex = find_or_add_vertex(set, indices);
        }
        element |= vertex << corner * CORNER_BITS;
    }
    if (kind == TRIANGLES && mesh->diagonals)
        element |= (mesh->diagonals[number] & 7u) << ELEMENT_DIAGONAL_SHIFT;
    return element;
}

static void pack_surfaces(geometry *geometry, cluster *cluster, const pack_source *source)
{
    const mesh_elements *elements = &source->mesh->elements[cluster_element_kind(cluster)];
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

void pack_elements(geometry *geometry, cluster *cluster, const pack_source *source)
{
    vertex_set set;
    memset(set.slots, 0, sizeof set.slots);
    set.count = 0;
    const element_kind kind = cluster_element_kind(cluster);
    uint32_t *elements = geometry->elements + cluster->first_element;
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        const size_t at = (size_t)mesh_index(geometry, cluster, source, i) * corner_count(kind);
        __builtin_prefetch(source->mesh->elements[kind].positions + at);
        if (source->normals.blocks)
            __builtin_prefetch(sparse_indices_find(&source->normals, at));
    }
    for (uint32_t i = 0; i < cluster->element_count; i++)
        elements[i] = pack_element(&set, source, kind, mesh_index(geometry, cluster, source, i));
    assert(set.count > 0 && set.count <= CLUSTER_MAX_VERTICES);
    cluster->vertex_count = set.count;
    pack_surfaces(geometry, cluster, source);
}

void pack_sources(geometry *geometry, cluster *cluster, const pack_source *source)
{
    const element_kind kind = cluster_element_kind(cluster);
    const uint32_t *elements = geometry->elements + cluster->first_element;
    // Any use of a vertex will do to find it by. Listing them first takes no branch, and then
    // their loads from all over the mesh can overlap.
    size_t uses[CLUSTER_MAX_VERTICES];
    memset(uses, 0, cluster->vertex_count * sizeof *uses);
    const uint32_t corners = corner_count(kind);
    for (uint32_t i = 0; i < cluster->element_count; i++)
        for (uint32_t corner = 0; corner < corners; corner++)
            uses[element_corner(elements[i], corner)] =
                (size_t)mesh_index(geometry, cluster, source, i) * corners + corner;
    for (uint32_t i = 0; i < cluster->vertex_count; i++) {
        const corner_indices indices = indices_at(source, kind, uses[i]);
        geometry->vertex_sources[cluster->first_vertex + i] = indices.position;
        source->extras[cluster->first_vertex + i] = (vertex_extras){
            indices.normal == MESH_NO_INDEX ? 0 : source->packed_normals[indices.normal],
            indices.texcoord};
    }
}

static void pack_vertex(geometry *geometry, uint32_t number, const mesh *mesh, vertex_extras extras)
{
    vertex *vertex = &geometry->vertices[number];
    const uint32_t position = geometry->vertex_sources[number];
    vector_store_floats(vertex->position,
                        vector_subtract(vector_from(mesh->positions[position]), geometry->origin));
    vertex->normal = extras.normal;
    if (!geometry->attributes)
        return;
    vertex_attributes *attributes = &geometry->attributes[number];
    *attributes = (vertex_attributes){.color = mesh->colors ? mesh->colors[position] : 0};
    if (extras.texcoord != MESH_NO_INDEX)
        memcpy(attributes->texcoord, mesh->texcoords[extras.texcoord], sizeof attributes->texcoord);
    if (mesh->tangents)
        attributes->tangent = vertex_pack_normal(vector_from_floats(mesh->tangents[position])) |
                              (uint32_t)(mesh->tangents[position][3] < 0) << 31;
    if (mesh->second_texcoords)
        memcpy(geometry->second_texcoords[number], mesh->second_texcoords[position],
               sizeof *mesh->second_texcoords);
}

static vector position_of(const vertex *vertex)
{
    return vector_from_floats(vertex->position);
}

// Unit vectors, or zero for a triangle without area.
static void find_face_normals(vector *normals, const uint32_t *elements, uint32_t count,
                              const vertex *vertices)
{
    for (uint32_t i = 0; i < count; i++) {
        const vector a = position_of(&vertices[element_corner(elements[i], 0)]);
        const vector b = position_of(&vertices[element_corner(elements[i], 1)]);
        const vector c = position_of(&vertices[element_corner(elements[i], 2)]);
        normals[i] = vector_cross(vector_subtract(b, a), vector_subtract(c, a));
    }
    // In a loop of its own and without a branch, the compiler does several at once.
    for (uint32_t i = 0; i < count; i++)
        normals[i] =
            vector_scale(normals[i], 1 / sqrt(vector_dot(normals[i], normals[i]) + DBL_MIN));
}

// Fills in missing vertex normals, and notes when the others contradict the winding.
static void reconcile_normals(uint32_t *element, vertex *vertices, vector face)
{
    vector sum = {0};
    for (uint32_t corner = 0; corner < 3; corner++) {
        vertex *vertex = &vertices[element_corner(*element, corner)];
        if (!vertex->normal)
            vertex->normal = vertex_pack_normal(face);
        sum = vector_add(sum, vertex_unpack_normal(vertex->normal));
    }
    *element |= (uint32_t)(vector_dot(sum, face) < 0) << ELEMENT_INVERTED_SHIFT;
}

static void bound_normals(cluster_bounds *bounds, const vector *normals, uint32_t count)
{
    vector axis = {0};
    for (uint32_t i = 0; i < count; i++)
        axis = vector_add(axis, normals[i]);
    axis = vector_normalize(axis);
    double cosine = 1;
    for (uint32_t i = 0; i < count; i++) {
        const double own = vector_dot(axis, normals[i]);
        if (own < cosine && vector_dot(normals[i], normals[i]) > 0)
            cosine = own;
    }
    vector_store_floats(bounds->cone_axis, axis);
    const double rounding = 1e-3;
    if (cosine > 0)
        bounds->cone_sine = (float)(sqrt(1 - cosine * cosine) + rounding);
}

void pack_vertices(geometry *geometry, cluster *cluster, const pack_source *source)
{
    const element_kind kind = cluster_element_kind(cluster);
    uint32_t *elements = geometry->elements + cluster->first_element;
    const uint32_t end = cluster->first_vertex + cluster->vertex_count;
    for (uint32_t i = cluster->first_vertex; i < end; i++)
        __builtin_prefetch(source->mesh->positions[geometry->vertex_sources[i]]);
    for (uint32_t i = cluster->first_vertex; i < end; i++)
        pack_vertex(geometry, i, source->mesh, source->extras[i]);

    vertex *vertices = geometry->vertices + cluster->first_vertex;
    cluster_bounds *bounds = &geometry->cluster_bounds[cluster - geometry->clusters];
    *bounds = cluster_bounds_of(vertices, cluster->vertex_count);
    if (kind != TRIANGLES)
        return;
    vector normals[CLUSTER_MAX_ELEMENTS];
    find_face_normals(normals, elements, cluster->element_count, vertices);
    for (uint32_t i = 0; i < cluster->element_count; i++)
        reconcile_normals(&elements[i], vertices, normals[i]);
    bound_normals(bounds, normals, cluster->element_count);
}
