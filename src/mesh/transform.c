#include "mesh/transform.h"

#include "math/vector.h"

#include <stdbool.h>
#include <stddef.h>

static bool is_identity(const double matrix[12])
{
    for (int i = 0; i < 12; i++)
        if (matrix[i] != (i % 5 == 0))
            return false;
    return true;
}

static vector multiply(const vector rows[3], vector v)
{
    return (vector){vector_dot(rows[0], v), vector_dot(rows[1], v), vector_dot(rows[2], v)};
}

static void reverse_corners(uint32_t *indices, size_t triangle_count)
{
    for (size_t i = 0; indices && i < triangle_count; i++) {
        const uint32_t second = indices[3 * i + 1];
        indices[3 * i + 1] = indices[3 * i + 2];
        indices[3 * i + 2] = second;
    }
}

static void reverse_triangles(mesh *mesh)
{
    const mesh_elements *triangles = &mesh->elements[TRIANGLES];
    reverse_corners(triangles->positions, triangles->count);
    reverse_corners(triangles->normals, triangles->count);
    reverse_corners(triangles->texcoords, triangles->count);
    for (size_t i = 0; mesh->diagonals && i < triangles->count; i++) {
        const uint8_t edges = mesh->diagonals[i];
        mesh->diagonals[i] = (uint8_t)((edges & 1) << 2 | (edges & 2) | (edges & 4) >> 2);
    }
}

void transform_mesh(mesh *mesh, const double matrix[12])
{
    if (is_identity(matrix))
        return;
    const vector rows[3] = {vector_from(matrix), vector_from(matrix + 4), vector_from(matrix + 8)};
    const vector shift = {matrix[3], matrix[7], matrix[11]};
    for (size_t i = 0; i < mesh->position_count; i++)
        vector_store(mesh->positions[i],
                     vector_add(multiply(rows, vector_from(mesh->positions[i])), shift));

    // The cofactors are the inverse transpose times the determinant, and exist even when that is 0.
    const vector cofactors[3] = {vector_cross(rows[1], rows[2]), vector_cross(rows[2], rows[0]),
                                 vector_cross(rows[0], rows[1])};
    const bool is_mirror = vector_dot(rows[0], cofactors[0]) < 0;
    for (size_t i = 0; i < mesh->normal_count; i++) {
        const vector normal = multiply(cofactors, vector_from_floats(mesh->normals[i]));
        vector_store_floats(mesh->normals[i],
                            vector_scale(vector_normalize(normal), is_mirror ? -1 : 1));
    }
    if (is_mirror)
        reverse_triangles(mesh);
}
