#include "model/pack.h"

#include "math/vector.h"

#include <cglm/vec3.h>
#include <float.h>
#include <string.h>

// A vertex, as the mesh names it.
typedef struct corner_indices {
    uint32_t position, normal, texcoord;
} corner_indices;

static corner_indices indices_at(const mesh *mesh, element_kind kind, size_t at)
{
    const mesh_elements *elements = &mesh->elements[kind];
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
            const corner_indices indices =
                indices_at(mesh, kind, (size_t)number * corner_count(kind) + corner);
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
    const mesh_elements *source = &piece->mesh->elements[kind];
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        const size_t at = (size_t)piece->elements[i] * corner_count(kind);
        __builtin_prefetch(source->positions + at);
        __builtin_prefetch((source->normals ? source->normals : source->positions) + at);
    }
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

// One array for each axis, so that the compiler can work on several faces at once.
typedef struct face_normals {
    float x[CLUSTER_MAX_ELEMENTS], y[CLUSTER_MAX_ELEMENTS], z[CLUSTER_MAX_ELEMENTS];
} face_normals;

// Unit vectors, or zero for a triangle without area. The edges are measured in the cluster's
// radius, so that their products neither overflow nor vanish.
static void find_face_normals(face_normals *normals, const cluster *cluster,
                              const uint32_t *elements, vertex *vertices, float radius)
{
    const float per_radius = 1 / glm_max(radius, FLT_MIN);
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        vec3 ab, ac, normal;
        float *a = vertices[element_corner(elements[i], 0)].position;
        glm_vec3_sub(vertices[element_corner(elements[i], 1)].position, a, ab);
        glm_vec3_sub(vertices[element_corner(elements[i], 2)].position, a, ac);
        glm_vec3_scale(ab, per_radius, ab);
        glm_vec3_cross(ab, ac, normal);
        normals->x[i] = normal[0] * per_radius;
        normals->y[i] = normal[1] * per_radius;
        normals->z[i] = normal[2] * per_radius;
    }
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        const float x = normals->x[i], y = normals->y[i], z = normals->z[i];
        const float factor = 1 / sqrtf(x * x + y * y + z * z + FLT_MIN);
        normals->x[i] = x * factor;
        normals->y[i] = y * factor;
        normals->z[i] = z * factor;
    }
}

// Fills in missing vertex normals, and notes when the others contradict the winding.
static void reconcile_normals(uint32_t *element, vertex *vertices, vec3 face)
{
    int32_t sum[3] = {0};
    for (uint32_t corner = 0; corner < 3; corner++) {
        vertex *vertex = &vertices[element_corner(*element, corner)];
        if (!vertex->normal)
            vertex->normal = pack_normal(face);
        for (uint32_t axis = 0; axis < 3; axis++)
            sum[axis] += (int32_t)(vertex->normal << (22 - 10 * axis)) >> 22;
    }
    const float agreement =
        (float)sum[0] * face[0] + (float)sum[1] * face[1] + (float)sum[2] * face[2];
    *element |= (uint32_t)(agreement < 0) << ELEMENT_INVERTED_SHIFT;
}

static void bound_normals(cluster_bounds *bounds, const face_normals *normals, uint32_t count)
{
    vec3 axis = {0};
    for (uint32_t i = 0; i < count; i++)
        glm_vec3_add(axis, (vec3){normals->x[i], normals->y[i], normals->z[i]}, axis);
    glm_vec3_normalize(axis);
    float cosine = 1;
    for (uint32_t i = 0; i < count; i++) {
        vec3 normal = {normals->x[i], normals->y[i], normals->z[i]};
        if (glm_vec3_norm2(normal) > 0)
            cosine = glm_min(cosine, glm_vec3_dot(axis, normal));
    }
    glm_vec3_copy(axis, bounds->cone_axis);
    const float rounding = 1e-3f;
    if (cosine > 0)
        bounds->cone_sine = sqrtf(glm_max(1 - cosine * cosine, 0)) + rounding;
}

void pack_vertices(tumble_model *model, const cluster *cluster, const piece *piece)
{
    const element_kind kind = cluster_element_kind(cluster);
    uint32_t *elements = model->elements + cluster->first_element;
    // Any use of a vertex will do to find it by. Listing them first takes no branch, and then
    // their loads from all over the mesh can overlap.
    size_t uses[CLUSTER_MAX_VERTICES];
    memset(uses, 0, cluster->vertex_count * sizeof *uses);
    const uint32_t corners = corner_count(kind);
    for (uint32_t i = 0; i < cluster->element_count; i++)
        for (uint32_t corner = 0; corner < corners; corner++)
            uses[element_corner(elements[i], corner)] =
                (size_t)piece->elements[i] * corners + corner;
    corner_indices indices[CLUSTER_MAX_VERTICES];
    for (uint32_t i = 0; i < cluster->vertex_count; i++) {
        indices[i] = indices_at(piece->mesh, kind, uses[i]);
        __builtin_prefetch(piece->mesh->positions[indices[i].position]);
        if (indices[i].normal != MESH_NO_INDEX)
            __builtin_prefetch(piece->mesh->normals[indices[i].normal]);
    }
    for (uint32_t i = 0; i < cluster->vertex_count; i++)
        pack_vertex(model, cluster->first_vertex + i, piece->mesh, indices[i]);

    vertex *vertices = model->vertices + cluster->first_vertex;
    cluster_bounds *bounds = &model->cluster_bounds[cluster - model->clusters];
    bound_vertices(bounds, vertices, cluster->vertex_count);
    if (kind != TRIANGLES)
        return;
    face_normals normals;
    find_face_normals(&normals, cluster, elements, vertices, bounds->radius);
    for (uint32_t i = 0; i < cluster->element_count; i++)
        reconcile_normals(&elements[i], vertices, (vec3){normals.x[i], normals.y[i], normals.z[i]});
    bound_normals(bounds, &normals, cluster->element_count);
}
