// Every place where a ray passes through a mesh's surface.
#pragma once

#include "mesh/query/box_tree.h"

// The points origin + t x direction, for t above `near` and up to `far`.
typedef struct ray_span {
    vector origin, direction;
    double near, far;
} ray_span;

typedef struct crossing {
    double distance; // Its t.
    uint32_t triangle;
    bool is_exit; // The ray comes out of the triangle's front.
} crossing;

// Calls `found` for each, in no particular order. A ray exactly through an edge may find both of
// its triangles or neither, so callers keep clear of round numbers.
void crossings_find(const box_tree *triangles, const ray_span *ray,
                    void (*found)(void *context, crossing crossing), void *context);
