// A bounding volume hierarchy over a mesh's triangles or points, in double precision. Its leaves
// hold a few items each, so that millions of rays or nearest-point searches are quick.
#pragma once

#include "math/bounds.h"
#include "mesh/mesh.h"
#include "os/pool.h"

enum { BOX_TREE_MAX_DEPTH = 80 };

typedef struct box_node {
    tumble_bounds box;
    uint32_t first, count; // Its range of the tree's items.
    uint32_t children;     // The first of two neighbouring nodes; 0 in a leaf.
} box_node;

typedef struct box_tree {
    const mesh *mesh;
    box_node *nodes; // The root is first.
    uint32_t *items; // Triangles or positions, with those near each other together.
    uint32_t item_count;
} box_tree;

// There is at least one item, and the mesh outlives the tree. The threads do not change the tree's
// shape or the order of its items. Returns false when out of memory; either way box_tree_free()
// follows.
bool box_tree_of_triangles(box_tree *tree, const mesh *mesh, pool *pool);
bool box_tree_of_positions(box_tree *tree, const mesh *mesh, const uint32_t *positions,
                           uint32_t count, pool *pool);
void box_tree_free(box_tree *tree);

static inline double box_tree_diagonal(const box_tree *tree)
{
    return vector_length(bounds_size(tree->nodes[0].box));
}

// Visits the items of each leaf that `enters` admits, along with all the nodes above it. It is
// inlined so that the two callbacks are too.
__attribute__((always_inline)) static inline void
box_tree_visit(const box_tree *tree, void *context,
               bool (*enters)(void *context, const box_node *node),
               void (*visit)(void *context, uint32_t item))
{
    uint32_t stack[BOX_TREE_MAX_DEPTH + 1];
    stack[0] = 0;
    for (uint32_t depth = 1; depth > 0;) {
        const box_node *node = &tree->nodes[stack[--depth]];
        if (!enters(context, node))
            continue;
        if (node->children) {
            stack[depth++] = node->children + 1;
            stack[depth++] = node->children;
            continue;
        }
        for (uint32_t i = node->first; i < node->first + node->count; i++)
            visit(context, tree->items[i]);
    }
}
