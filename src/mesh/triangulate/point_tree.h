// Tells quickly whether a triangle holds any of a changing set of points in the plane.
#pragma once

#include "mesh/triangulate/point.h"

#include <stdint.h>

typedef struct point_tree {
    struct tree_entry *entries;
    struct tree_node *nodes;
    uint32_t *places; // Each point's index in `entries`.
    uint32_t count, first_leaf;
    uint64_t work; // Counts the nodes and points that queries have looked at.
} point_tree;

// No point is active at first. Returns false when out of memory; free the tree either way.
bool point_tree_build(point_tree *tree, const point *points, uint32_t count);
void point_tree_free(point_tree *tree);

void point_tree_set_active(point_tree *tree, uint32_t index, bool is_active);

// Whether an active point is in the anticlockwise triangle or on an edge, other than at a corner.
// The last edge is moved outward by `margin` times its length.
bool point_tree_touches(point_tree *tree, const point corners[3], double margin);
