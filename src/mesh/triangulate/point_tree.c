// Points are sorted along a Morton curve, under a complete binary tree of bounding boxes in which
// node i has the children 2i and 2i + 1.
#include "mesh/triangulate/point_tree.h"

#include "os/memory.h"

#include <math.h>

enum { LEAF_SIZE = 8, MAX_DEPTH = 32 };

typedef struct tree_entry {
    point point;
    uint64_t key;
    uint32_t index;
    bool is_active;
} tree_entry;

typedef struct box {
    point min, max;
} box;

typedef struct tree_node {
    box box;
    uint32_t active_count;
} tree_node;

static const box EMPTY_BOX = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};

static box box_join(box a, box b)
{
    return (box){{a.min.x < b.min.x ? a.min.x : b.min.x, a.min.y < b.min.y ? a.min.y : b.min.y},
                 {a.max.x > b.max.x ? a.max.x : b.max.x, a.max.y > b.max.y ? a.max.y : b.max.y}};
}

static box box_around(const point *points, uint32_t count)
{
    box around = EMPTY_BOX;
    for (uint32_t i = 0; i < count; i++)
        around = box_join(around, (box){points[i], points[i]});
    return around;
}

// The fraction's leading bits, each followed by a zero.
static uint64_t spread_bits(double fraction)
{
    uint64_t bits = fraction > 0 && fraction <= 1 ? (uint64_t)(fraction * UINT32_MAX) : 0;
    bits = (bits | bits << 16) & 0x0000ffff0000ffffu;
    bits = (bits | bits << 8) & 0x00ff00ff00ff00ffu;
    bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0fu;
    bits = (bits | bits << 2) & 0x3333333333333333u;
    return (bits | bits << 1) & 0x5555555555555555u;
}

static int compare_entries(const void *first, const void *second)
{
    const tree_entry *a = first, *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

bool point_tree_build(point_tree *tree, const point *points, uint32_t count)
{
    *tree = (point_tree){.count = count, .first_leaf = 1};
    while (tree->first_leaf * LEAF_SIZE < count)
        tree->first_leaf *= 2;
    tree->entries = calloc(count, sizeof *tree->entries);
    tree->places = calloc(count, sizeof *tree->places);
    tree->nodes = calloc(2 * (size_t)tree->first_leaf, sizeof *tree->nodes);
    if (!tree->entries || !tree->places || !tree->nodes)
        return false;

    const box all = box_around(points, count);
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t x = spread_bits((points[i].x - all.min.x) / (all.max.x - all.min.x));
        const uint64_t y = spread_bits((points[i].y - all.min.y) / (all.max.y - all.min.y));
        tree->entries[i] = (tree_entry){points[i], x << 1 | y, i, false};
    }
    qsort(tree->entries, count, sizeof *tree->entries, compare_entries);

    tree_node *nodes = tree->nodes;
    for (uint32_t i = 0; i < tree->first_leaf; i++)
        nodes[tree->first_leaf + i].box = EMPTY_BOX;
    for (uint32_t i = 0; i < count; i++) {
        const tree_entry *entry = &tree->entries[i];
        box *leaf = &nodes[tree->first_leaf + i / LEAF_SIZE].box;
        *leaf = box_join(*leaf, (box){entry->point, entry->point});
        tree->places[entry->index] = i;
    }
    for (size_t i = tree->first_leaf - 1; i > 0; i--)
        nodes[i].box = box_join(nodes[2 * i].box, nodes[2 * i + 1].box);
    return true;
}

void point_tree_free(point_tree *tree)
{
    free(tree->entries);
    free(tree->places);
    free(tree->nodes);
}

void point_tree_set_active(point_tree *tree, uint32_t index, bool is_active)
{
    const uint32_t place = tree->places[index];
    if (tree->entries[place].is_active == is_active)
        return;
    tree->entries[place].is_active = is_active;
    for (uint32_t node = tree->first_leaf + place / LEAF_SIZE; node > 0; node /= 2)
        tree->nodes[node].active_count += is_active ? 1 : UINT32_MAX;
}

typedef struct query {
    const point *corners;
    double least_turns[3]; // Against each edge.
} query;

// Whether some of the box is on the inner side of every edge.
static bool reaches_inside(box box, const query *query)
{
    for (int i = 0; i < 3; i++) {
        const point from = query->corners[i], to = query->corners[(i + 1) % 3];
        const point innermost = {to.y > from.y ? box.min.x : box.max.x,
                                 to.x > from.x ? box.max.y : box.min.y};
        if (point_turn(from, to, innermost) < query->least_turns[i])
            return false;
    }
    return true;
}

static bool boxes_meet(box a, box b)
{
    return a.min.x <= b.max.x && a.max.x >= b.min.x && a.min.y <= b.max.y && a.max.y >= b.min.y;
}

static bool leaf_touches(const point_tree *tree, uint32_t leaf, const query *query)
{
    const point *corners = query->corners;
    for (uint32_t i = leaf * LEAF_SIZE; i < (leaf + 1) * LEAF_SIZE && i < tree->count; i++) {
        const point at = tree->entries[i].point;
        if (tree->entries[i].is_active && reaches_inside((box){at, at}, query) &&
            !point_equals(at, corners[0]) && !point_equals(at, corners[1]) &&
            !point_equals(at, corners[2]))
            return true;
    }
    return false;
}

bool point_tree_touches(point_tree *tree, const point corners[3], double margin)
{
    const double length = fabs(corners[2].x - corners[0].x) + fabs(corners[2].y - corners[0].y);
    const double reach = margin * length;
    const query query = {corners, {0, 0, -reach * length}};
    const box tight = box_around(corners, 3);
    const box around = {{tight.min.x - reach, tight.min.y - reach},
                        {tight.max.x + reach, tight.max.y + reach}};
    uint32_t stack[MAX_DEPTH] = {1};
    for (uint32_t depth = 1; depth > 0; tree->work++) {
        const uint32_t index = stack[--depth];
        const tree_node *node = &tree->nodes[index];
        if (node->active_count == 0 || !boxes_meet(node->box, around) ||
            !reaches_inside(node->box, &query))
            continue;
        if (index < tree->first_leaf) {
            stack[depth++] = 2 * index;
            stack[depth++] = 2 * index + 1;
            continue;
        }
        tree->work += node->active_count;
        if (leaf_touches(tree, index - tree->first_leaf, &query))
            return true;
    }
    return false;
}
