// Ear clipping, after Meisters, "Polygons Have Ears" (1975). A convex corner is an ear when its
// triangle holds no corner that is not convex. Cutting one off changes only its two neighbours, so
// only they are looked at again, and last, which keeps the triangles small.

#include "base/arena.h"
#include "mesh/triangulate/outline.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

// Tells quickly whether a triangle holds any of a changing set of points in the plane.

typedef struct point_tree {
    struct tree_entry *entries;
    struct tree_node *nodes;
    uint32_t *places; // Each point's index in `entries`.
    uint32_t count, first_leaf;
    uint64_t work; // Counts the nodes and points that queries have looked at.
} point_tree;

// Points are sorted along a Morton curve, under a complete binary tree of bounding boxes in which
// node i has the children 2i and 2i + 1.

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
    return (box){{MIN(a.min.x, b.min.x), MIN(a.min.y, b.min.y)},
                 {MAX(a.max.x, b.max.x), MAX(a.max.y, b.max.y)}};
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

// No point is active at first. Returns false when out of memory.
static bool point_tree_build(point_tree *tree, arena *arena, const point *points, uint32_t count)
{
    *tree = (point_tree){.count = count, .first_leaf = 1};
    while (tree->first_leaf * LEAF_SIZE < count)
        tree->first_leaf *= 2;
    tree->entries = arena_zeroed(arena, count, sizeof *tree->entries);
    tree->places = arena_zeroed(arena, count, sizeof *tree->places);
    tree->nodes = arena_zeroed(arena, 2 * (size_t)tree->first_leaf, sizeof *tree->nodes);
    if (arena->has_failed)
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

static void point_tree_set_active(point_tree *tree, uint32_t index, bool is_active)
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

// Whether an active point is in the anticlockwise triangle or on an edge, other than at a corner.
// The last edge is moved outward by `margin` times its length.
static bool point_tree_touches(point_tree *tree, const point corners[3], double margin)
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

enum { WORK_PER_REVIEW = 16 };

#define NO_CORNER UINT32_MAX

typedef enum corner_shape {
    CORNER_CONVEX,
    CORNER_BLOCKING, // Reflex or straight.
    CORNER_EMPTY,    // A repeated point or the tip of a spike: cutting it off changes no area.
    CORNER_CUT,
} corner_shape;

typedef struct corner {
    uint32_t previous, next;
    uint32_t next_waiting;
    corner_shape shape;
    bool is_waiting;
    bool is_changed; // Since it began to wait, so it goes round once more.
} corner;

typedef struct clipper {
    const point *points;
    corner *corners;
    point_tree blockers;
    uint32_t remaining, some_corner;
    uint32_t first_waiting, last_waiting;
    outline_triangle *next_triangle;
    uint64_t work_limit;
    double tolerance; // For straightness; 0 once no other ears are left.
} clipper;

static corner_shape shape_of(point a, point b, point c, double tolerance)
{
    const double turn = point_turn(a, b, c);
    const double onward = (b.x - a.x) * (c.x - b.x) + (b.y - a.y) * (c.y - b.y);
    if (onward > 0)
        return turn > (tolerance + 1e-12) * onward ? CORNER_CONVEX : CORNER_BLOCKING;
    return turn > 0 ? CORNER_CONVEX : turn < 0 ? CORNER_BLOCKING : CORNER_EMPTY;
}

static void enqueue(clipper *clipper, uint32_t index)
{
    corner *corner = &clipper->corners[index];
    corner->is_changed = corner->is_waiting;
    if (corner->is_waiting)
        return;
    corner->is_waiting = true;
    corner->next_waiting = NO_CORNER;
    if (clipper->first_waiting == NO_CORNER)
        clipper->first_waiting = index;
    else
        clipper->corners[clipper->last_waiting].next_waiting = index;
    clipper->last_waiting = index;
}

static void classify(clipper *clipper, uint32_t index)
{
    corner *corner = &clipper->corners[index];
    const point *points = clipper->points;
    corner->shape =
        shape_of(points[corner->previous], points[index], points[corner->next], clipper->tolerance);
    point_tree_set_active(&clipper->blockers, index, corner->shape != CORNER_CONVEX);
    if (corner->shape == CORNER_CONVEX)
        enqueue(clipper, index);
}

static void cut_off(clipper *clipper, uint32_t index)
{
    corner *tip = &clipper->corners[index];
    corner *before = &clipper->corners[tip->previous], *after = &clipper->corners[tip->next];
    *clipper->next_triangle++ = (outline_triangle){{tip->previous, index, tip->next}};
    before->next = tip->next;
    after->previous = tip->previous;
    tip->shape = CORNER_CUT;
    point_tree_set_active(&clipper->blockers, index, false);
    clipper->remaining--;
    clipper->some_corner = tip->next;
    classify(clipper, tip->previous);
    classify(clipper, tip->next);
}

// Cuts off the corner, and then the empty corners that the cut leaves, beside which a false ear
// would pass for a true one.
static void cut_off_and_tidy(clipper *clipper, uint32_t index)
{
    while (clipper->remaining > 2) {
        cut_off(clipper, index);
        const corner *cut = &clipper->corners[index];
        index = clipper->corners[cut->previous].shape == CORNER_EMPTY ? cut->previous : cut->next;
        if (clipper->corners[index].shape != CORNER_EMPTY)
            return;
    }
}

static bool is_ear(clipper *clipper, uint32_t index)
{
    const corner *corner = &clipper->corners[index];
    const point *points = clipper->points;
    const point triangle[3] = {points[corner->previous], points[index], points[corner->next]};
    return !point_tree_touches(&clipper->blockers, triangle, clipper->tolerance / 4);
}

static bool has_given_up(const clipper *clipper)
{
    return clipper->blockers.work > clipper->work_limit;
}

// Once the clipper has given up, any convex corner passes for an ear.
static void cut_waiting_ears(clipper *clipper)
{
    while (clipper->first_waiting != NO_CORNER && clipper->remaining > 2) {
        const uint32_t index = clipper->first_waiting;
        corner *corner = &clipper->corners[index];
        clipper->first_waiting = corner->next_waiting;
        corner->is_waiting = false;
        if (corner->shape != CORNER_CONVEX)
            continue;
        if (corner->is_changed)
            enqueue(clipper, index);
        else if (has_given_up(clipper) || is_ear(clipper, index))
            cut_off_and_tidy(clipper, index);
    }
}

// Makes every convex corner wait again, and gives one of them, or else any corner.
static uint32_t review_corners(clipper *clipper)
{
    uint32_t index = clipper->some_corner, chosen = index;
    for (uint32_t i = 0; i < clipper->remaining; i++, index = clipper->corners[index].next) {
        classify(clipper, index);
        if (clipper->corners[index].shape == CORNER_CONVEX)
            chosen = index;
    }
    clipper->blockers.work += (uint64_t)WORK_PER_REVIEW * clipper->remaining;
    return chosen;
}

static void cut_all(clipper *clipper, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        clipper->corners[i] =
            (corner){.previous = (i + count - 1) % count, .next = (i + 1) % count};
    for (uint32_t i = 0; i < count; i++)
        classify(clipper, i);
    for (uint32_t i = 0; i < count; i++)
        if (clipper->corners[i].shape == CORNER_EMPTY)
            cut_off_and_tidy(clipper, i);

    cut_waiting_ears(clipper);
    clipper->tolerance = 0;
    review_corners(clipper);
    while (clipper->remaining > 2) {
        const uint32_t before = clipper->remaining;
        cut_waiting_ears(clipper);
        // Only an outline that touches or crosses itself runs out of ears.
        const uint32_t fallback =
            has_given_up(clipper) ? clipper->some_corner : review_corners(clipper);
        if (clipper->remaining == before)
            cut_off_and_tidy(clipper, fallback);
    }
}

cut_result ears_cut(outline outline, uint64_t work_limit, outline_triangle *triangles)
{
    assert(outline.count >= 3);
    SCOPED(arena_free) arena scratch = {0};
    clipper clipper = {
        .points = outline.points,
        .corners = arena_zeroed(&scratch, outline.count, sizeof(corner)),
        .remaining = outline.count,
        .first_waiting = NO_CORNER,
        .next_triangle = triangles,
        .work_limit = work_limit,
        .tolerance = EARS_NEARLY_STRAIGHT,
    };
    if (!point_tree_build(&clipper.blockers, &scratch, outline.points, outline.count))
        return CUT_OUT_OF_MEMORY;
    cut_all(&clipper, outline.count);
    return has_given_up(&clipper) ? CUT_GAVE_UP : CUT_DONE;
}
