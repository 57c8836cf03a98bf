#include "model/pack/vertices.h"

#include <float.h>
#include <string.h>

static void pack_attributes(geometry *geometry, uint32_t number, const mesh *mesh,
                            corner_indices indices)
{
    const uint32_t position = indices.position;
    vertex_attributes *attributes = &geometry->attributes[number];
    *attributes = (vertex_attributes){.color = mesh->colors ? mesh->colors[position] : 0};
    if (indices.texcoord != MESH_NO_INDEX)
        memcpy(attributes->texcoord, mesh->texcoords[indices.texcoord],
               sizeof attributes->texcoord);
    if (mesh->tangents)
        attributes->tangent = vertex_pack_normal(vector_from_floats(mesh->tangents[position])) |
                              (uint32_t)(mesh->tangents[position][3] < 0) << 31;
    if (mesh->second_texcoords)
        memcpy(geometry->second_texcoords[number], mesh->second_texcoords[position],
               sizeof *mesh->second_texcoords);
}

// Each is a unit vector, or zero for a triangle without area.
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

tumble_bounds pack_vertices(geometry *geometry, const cluster *cluster, const mesh *mesh,
                            const uint32_t *normals, const corner_indices *listed)
{
    vertex *vertices = geometry->vertices + cluster->first_vertex;
    const vector origin = geometry->origin;
    for (uint32_t i = 0; i < cluster->vertex_count; i++) {
        __builtin_prefetch(mesh->positions[listed[i].position]);
        __builtin_prefetch(&mesh->positions[listed[i].position][2]);
        if (listed[i].normal != MESH_NO_INDEX)
            __builtin_prefetch(&normals[listed[i].normal]);
    }
    tumble_bounds exact = bounds_empty();
    for (uint32_t i = 0, count = cluster->vertex_count; i < count; i++) {
        const vector position = vector_from(mesh->positions[listed[i].position]);
        bounds_add_vector(&exact, position);
        vector_store_floats(vertices[i].position, vector_subtract(position, origin));
        vertices[i].normal = listed[i].normal == MESH_NO_INDEX ? 0 : normals[listed[i].normal];
        geometry->vertex_sources[cluster->first_vertex + i] = listed[i].position;
    }
    for (uint32_t i = 0; geometry->attributes && i < cluster->vertex_count; i++)
        pack_attributes(geometry, cluster->first_vertex + i, mesh, listed[i]);

    // Rounding keeps numbers in order, so the floats' bounds are the rounded bounds.
    tumble_bounds rounded;
    vector_store(rounded.min,
                 vector_round_to_floats(vector_subtract(vector_from(exact.min), origin)));
    vector_store(rounded.max,
                 vector_round_to_floats(vector_subtract(vector_from(exact.max), origin)));
    cluster_bounds *bounds = &geometry->cluster_bounds[cluster - geometry->clusters];
    *bounds = cluster_bounds_around(rounded);
    if (cluster_element_kind(cluster) == TRIANGLES) {
        face_normals faces;
        find_face_normals(&faces, geometry->elements + cluster->first_element, cluster, vertices);
        bound_normals(bounds, &faces, cluster->element_count);
    }
    return exact;
}
