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
    uint32_t group;          // The smoothing group. Group 0 is flat.

    // A sector is a set of wedges that share one normal. This is the index of its first wedge.
    uint32_t sector;
    float sector_normal[3]; // Set in that first wedge only, and not of unit length.

    uint32_t bucket, next_in_bucket; // A hash table of the wedges by `next`.
} wedge;

// A zeroed fan is empty, and free() releases `wedges`.
typedef struct vertex_fan {
    wedge *wedges;
    uint32_t count;
    size_t capacity;
} vertex_fan;

// Joins wedges that share an edge and a group, and whose normals have a dot product above
// `crease_cosine`. Takes linear time.
void vertex_fan_find_sectors(vertex_fan *fan, float crease_cosine);
