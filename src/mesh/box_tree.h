// A bounding volume hierarchy over a mesh's triangles or points, in double precision, and the
// search for a ray's crossings. A leaf holds only a few items, so
// that millions of searches are quick.
#pragma once

#include "math/bounds.h"
#include "math/vector.h"
#include "mesh/mesh.h"
#include "os/pool.h"

// One of a mesh's triangles, as a corner and the two sides that leave it.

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

// Whether two triangles have the same corners in the same order. The second need not exist.
static inline bool triangles_are_equal(const mesh *mesh, uint32_t triangle,
                                       const struct mesh *other, uint32_t other_triangle)
{
    bool are_equal = other_triangle < other->elements[TRIANGLES].count;
    for (uint32_t i = 0; are_equal && i < 3; i++)
        are_equal = vector_equal(triangle_corner(mesh, triangle, i),
                                 triangle_corner(other, other_triangle, i));
    return are_equal;
}

// The triangle's normal, out of its front, with a length of twice its area.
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

enum { BOX_TREE_MAX_DEPTH = 80, BOX_TREE_LEAF_SIZE = 4 };

// A box that need not be square with the scene's axes.
typedef struct oriented_box {
    vector center;
    vector axes[3]; // Of unit length, and at right angles.
    double half_size[3];
} oriented_box;

typedef struct box_node {
    tumble_bounds box;
    uint32_t first, count; // Its range of the tree's items.
    uint32_t children;     // The first of two neighbouring nodes; 0 in a leaf.
    // The upright boxes of a fan of slivers all overlap, and a search would open every one. So a
    // node of slivers also has a box along them: this is its index in `oriented` plus 1, or 0.
    uint32_t oriented;
} box_node;

typedef struct box_tree {
    const mesh *mesh;
    box_node *nodes; // The root is first.
    oriented_box *oriented;
    uint32_t *items; // Triangles or positions, with those near each other together.
    uint32_t item_count, node_count, oriented_count;
} box_tree;

// The items are `count` of the mesh's TRIANGLES, or with POINTS its positions. NULL for `items` is
// the first so many. There is at least one, and the mesh outlives the tree. The threads do not
// change the tree's shape or the order of its items. Returns false when out of memory; either way
// box_tree_free() follows.
bool box_tree_create(box_tree *tree, const mesh *mesh, element_kind kind, const uint32_t *items,
                     uint32_t count, pool *pool);

static inline bool box_tree_of_triangles(box_tree *tree, const mesh *mesh, pool *pool)
{
    return box_tree_create(tree, mesh, TRIANGLES, NULL, mesh->elements[TRIANGLES].count, pool);
}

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

// The points origin + t x direction, for t above `near` and up to `far`.
typedef struct ray_span {
    vector origin, direction;
    double near, far;
} ray_span;

typedef struct crossing {
    double distance; // The ray's t.
    uint32_t triangle;
    bool is_exit; // The ray comes out of the triangle's front.
} crossing;

// Calls `found` wherever the ray crosses the surface, in no particular order. A ray exactly through
// an edge may find both of its triangles or neither, so callers keep clear of round numbers.
void crossings_find(const box_tree *triangles, const ray_span *ray,
                    void (*found)(void *context, crossing crossing), void *context);
