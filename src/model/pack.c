#include "model/pack.h"

#include "base/vector.h"

#include <cglm/vec3.h>
#include <string.h>

// A vertex, as the mesh names it.
typedef struct corner_indices {
    uint32_t position, normal, texcoord;
} corner_indices;

static corner_indices indices_at(const mesh *mesh, element_kind kind, uint32_t element,
                                 uint32_t corner)
{
    const mesh_elements *elements = &mesh->elements[kind];
    const size_t at = (size_t)element * corner_count(kind) + corner;
    const uint32_t position = elements->positions[at];
    const uint32_t implied_normal = mesh->normal_count ? position : MESH_NO_INDEX;
    return (corner_indices){
        .position = position,
        .normal = elements->normals ? elements->normals[at] : implied_normal,
        .texcoord = elements->texcoords ? elements->texcoords[at] : MESH_NO_INDEX,
    };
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

static uint32_t pack_element(vertex_set *set, const mesh *mesh, element_kind kind, uint32_t number)
{
    uint32_t element = ELEMENT_HAS_TEXCOORDS, vertex = 0;
    for (uint32_t corner = 0; corner < 3; corner++) {
        if (corner < corner_count(kind)) {
            const corner_indices indices = indices_at(mesh, kind, number, corner);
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

static void pack_surfaces(tumble_model *model, cluster *cluster, const piece *piece)
{
    const mesh_elements *elements = &piece->mesh->elements[cluster_element_kind(cluster)];
    uint32_t run = mesh_find_run(elements, piece->elements[0], 0);
    cluster->surface = piece->first_surface + run;
    const mesh_run first = elements->runs[run];
    for (uint32_t i = 0; model->element_surfaces && i < cluster->element_count; i++) {
        run = mesh_find_run(elements, piece->elements[i], run);
        model->element_surfaces[cluster->first_element + i] = piece->first_surface + run;
        if (elements->runs[run].material != first.material ||
            elements->runs[run].part != first.part)
            cluster->surface = MIXED_SURFACES;
    }
}

void pack_elements(tumble_model *model, cluster *cluster, const piece *piece)
{
    vertex_set set;
    memset(set.slots, 0, sizeof set.slots);
    set.count = 0;
    const element_kind kind = cluster_element_kind(cluster);
    uint32_t *elements = model->elements + cluster->first_element;
    for (uint32_t i = 0; i < cluster->element_count; i++)
        elements[i] = pack_element(&set, piece->mesh, kind, piece->elements[i]);
    cluster->vertex_count = set.count;
    pack_surfaces(model, cluster, piece);
}

// 0 when the direction is zero or not a number.
static uint32_t pack_normal(const float direction[3])
{
    const double length = vector_length(vector_from_floats(direction));
    if (!(length > 0 && isfinite(length)))
        return 0;
    const double scale = 511 / length;
    uint32_t packed = 0;
    for (uint32_t axis = 0; axis < 3; axis++)
        packed |= ((uint32_t)(direction[axis] * scale + 1024.5) & 1023) << 10 * axis;
    return packed;
}

static void pack_vertex(tumble_model *model, uint32_t number, const mesh *mesh,
                        corner_indices indices)
{
    vertex *vertex = &model->vertices[number];
    for (int axis = 0; axis < 3; axis++)
        vertex->position[axis] =
            (float)(mesh->positions[indices.position][axis] - model->origin[axis]);
    vertex->normal =
        indices.normal == MESH_NO_INDEX ? 0 : pack_normal(mesh->normals[indices.normal]);
    if (!model->paints)
        return;
    vertex_paint *paint = &model->paints[number];
    *paint = (vertex_paint){.color = mesh->colors ? mesh->colors[indices.position] : 0};
    if (indices.texcoord != MESH_NO_INDEX)
        memcpy(paint->texcoord, mesh->texcoords[indices.texcoord], sizeof paint->texcoord);
}

static void bound_vertices(cluster_bounds *bounds, vertex *vertices, uint32_t count)
{
    vec3 min, max;
    glm_vec3_copy(vertices[0].position, min);
    glm_vec3_copy(vertices[0].position, max);
    for (uint32_t i = 1; i < count; i++) {
        glm_vec3_minv(min, vertices[i].position, min);
        glm_vec3_maxv(max, vertices[i].position, max);
    }
    *bounds = (cluster_bounds){.cone_sine = 2};
    glm_vec3_center(min, max, bounds->center);
    // Measured from the centre as it was rounded, so that the box still holds every vertex.
    glm_vec3_sub(bounds->center, min, min);
    glm_vec3_sub(max, bounds->center, max);
    glm_vec3_maxv(min, max, bounds->half_size);
    bounds->radius = glm_vec3_norm(bounds->half_size);
}

// A unit vector, or zero for a triangle without area.
static vector face_normal(const vertex *vertices, uint32_t element)
{
    const vector a = vector_from_floats(vertices[element_corner(element, 0)].position);
    const vector b = vector_from_floats(vertices[element_corner(element, 1)].position);
    const vector c = vector_from_floats(vertices[element_corner(element, 2)].position);
    return vector_normalize(vector_cross(vector_subtract(b, a), vector_subtract(c, a)));
}

// Fills in missing vertex normals, and notes when the others contradict the winding.
static void reconcile_normals(uint32_t *element, vertex *vertices, vec3 face)
{
    vec3 sum = {0};
    for (uint32_t corner = 0; corner < 3; corner++) {
        vertex *vertex = &vertices[element_corner(*element, corner)];
        if (!vertex->normal)
            vertex->normal = pack_normal(face);
        for (uint32_t axis = 0; axis < 3; axis++)
            sum[axis] += (float)((int32_t)(vertex->normal << (22 - 10 * axis)) >> 22);
    }
    *element |= (uint32_t)(glm_vec3_dot(sum, face) < 0) << ELEMENT_INVERTED_SHIFT;
}

static void bound_normals(cluster_bounds *bounds, vec3 *normals, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        glm_vec3_add(bounds->cone_axis, normals[i], bounds->cone_axis);
    glm_vec3_normalize(bounds->cone_axis);
    float cosine = 1;
    for (uint32_t i = 0; i < count; i++)
        cosine = glm_min(cosine, glm_vec3_dot(bounds->cone_axis, normals[i]));
    const float rounding = 1e-3f;
    if (cosine > 0)
        bounds->cone_sine = sqrtf(1 - cosine * cosine) + rounding;
}

void pack_vertices(tumble_model *model, const cluster *cluster, const piece *piece)
{
    const element_kind kind = cluster_element_kind(cluster);
    uint32_t *elements = model->elements + cluster->first_element;
    // Vertices were numbered in order of first use.
    uint32_t next = 0;
    for (uint32_t i = 0; i < cluster->element_count; i++)
        for (uint32_t corner = 0; corner < corner_count(kind); corner++)
            if (element_corner(elements[i], corner) == next)
                pack_vertex(model, cluster->first_vertex + next++, piece->mesh,
                            indices_at(piece->mesh, kind, piece->elements[i], corner));

    vertex *vertices = model->vertices + cluster->first_vertex;
    cluster_bounds *bounds = &model->cluster_bounds[cluster - model->clusters];
    bound_vertices(bounds, vertices, cluster->vertex_count);
    if (kind != TRIANGLES)
        return;
    vec3 normals[CLUSTER_MAX_ELEMENTS];
    uint32_t normal_count = 0;
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        vector_store_floats(normals[normal_count], face_normal(vertices, elements[i]));
        reconcile_normals(&elements[i], vertices, normals[normal_count]);
        normal_count += glm_vec3_norm2(normals[normal_count]) > 0;
    }
    bound_normals(bounds, normals, normal_count);
}
