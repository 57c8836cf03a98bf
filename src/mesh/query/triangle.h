// One of a mesh's triangles, as a corner and the two sides that leave it.
#pragma once

#include "math/vector.h"
#include "mesh/mesh.h"

#include <stddef.h>

typedef struct triangle_frame {
    vector corner, sides[2];
} triangle_frame;

static inline vector triangle_corner(const mesh *mesh, uint32_t triangle, uint32_t corner)
{
    return vector_from(
        mesh->positions[mesh->elements[TRIANGLES].positions[3 * (size_t)triangle + corner]]);
}

static inline triangle_frame triangle_frame_of(const mesh *mesh, uint32_t triangle)
{
    const vector corner = triangle_corner(mesh, triangle, 0);
    return (triangle_frame){corner,
                            {vector_subtract(triangle_corner(mesh, triangle, 1), corner),
                             vector_subtract(triangle_corner(mesh, triangle, 2), corner)}};
}

// It points out of the front, and its length is twice the area.
static inline vector triangle_cross(const triangle_frame *frame)
{
    return vector_cross(frame->sides[0], frame->sides[1]);
}

// From the barycentric coordinates of the second and third corners.
static inline vector triangle_point(const triangle_frame *frame, double u, double v)
{
    return vector_add(frame->corner, vector_add(vector_scale(frame->sides[0], u),
                                                vector_scale(frame->sides[1], v)));
}
