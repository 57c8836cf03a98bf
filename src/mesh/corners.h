// For each vertex, a list of the triangles' corners at it that have no normal yet.
#pragma once

#include "mesh/mesh.h"
#include "os/pool.h"

#include <stdbool.h>

typedef struct corner_head {
    uint32_t first;
    // The sum of each corner's next position, less its previous. Around a closed ring of triangles
    // that cancels, so it is not 0 only at a border or a seam.
    uint32_t imbalance;
} corner_head;

// A corner's index is 3 * triangle + (0, 1 or 2). MESH_NO_INDEX ends a list.
typedef struct corner_lists {
    const mesh *mesh;
    uint32_t *links; // Each listed corner's next. This is the triangles' array of normal indices.
    corner_head *heads; // For each position.
    uint32_t *vertices; // Maps each position to the owner of its list. NULL is the identity.
} corner_lists;

// Fills in `links` and `heads`, with every corner or with those whose link is MESH_NO_INDEX.
void corner_lists_link(const corner_lists *lists, bool takes_all);

// Joins the lists of equal positions on either side of a seam. Returns false when out of memory.
bool corner_lists_close_seams(corner_lists *lists, pool *pool);

static inline uint32_t corner_lists_vertex(const corner_lists *lists, uint32_t corner)
{
    const uint32_t position = lists->mesh->elements[TRIANGLES].positions[corner];
    return lists->vertices ? lists->vertices[position] : position;
}
