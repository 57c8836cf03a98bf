// The triangles around one vertex, and which of them are smooth with one another there.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// One triangle, as the vertex sees it.
typedef struct wedge {
    float normal[3], weight; // A unit vector; or zero, when the triangle has no area.
    uint32_t corner;
    uint32_t next, previous; // The triangle's other two vertices.
    uint32_t group;          // 0 is smooth with nothing.

    // A patch is a smooth set of wedges, and is named by its first.
    uint32_t patch;
    float patch_normal[3]; // In that first wedge; not of unit length.

    uint32_t bucket, next_in_bucket; // A hash table of the wedges by `next`.
} wedge;

// Zero is the empty umbrella, and free() releases `wedges`.
typedef struct umbrella {
    wedge *wedges;
    uint32_t count;
    size_t capacity;
} umbrella;

// Joins wedges that share an edge and a group, and whose normals have a dot product above
// `crease_cosine`. Takes linear time.
void umbrella_find_patches(umbrella *umbrella, float crease_cosine);
