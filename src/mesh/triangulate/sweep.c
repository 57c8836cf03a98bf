// A line sweeps up the polygon, and crosses its inside in strips. Below the line, all that is left
// of a strip is a chain of reflex corners, because each corner that the line meets cuts off as
// much of the chain as it can see. Where a notch from above splits a strip, a diagonal joins the
// notch's tip to the chain's highest corner.
//
// No triangle that it cuts is turned over. So if they use up the outline, they also cover it.
#include "mesh/triangulate/outline.h"

#include "base/arena.h"

#include <assert.h>
#include <string.h>

// A binary search tree that random priorities keep shallow. The caller finds an item's place by
// walking down from the root, so the items need no keys.

typedef struct treap_node {
    struct treap_node *parent, *children[2]; // The earlier items, and the later.
    uint32_t priority;
} treap_node;

// A zeroed tree is empty.
typedef struct treap {
    treap_node *root;
    uint64_t random;
} treap;

static treap_node **link_to(treap *tree, const treap_node *node)
{
    treap_node *parent = node->parent;
    return parent ? &parent->children[parent->children[1] == node] : &tree->root;
}

// The node becomes its parent's parent, and the items keep their order.
static void rotate_up(treap *tree, treap_node *node)
{
    treap_node *parent = node->parent;
    const int side = parent->children[1] == node;
    treap_node *between = node->children[!side];
    *link_to(tree, parent) = node;
    node->parent = parent->parent;
    node->children[!side] = parent;
    parent->parent = node;
    parent->children[side] = between;
    if (between)
        between->parent = parent;
}

// Adds `node` as the child that `parent` lacks on that side. An empty tree takes a NULL parent.
static void treap_insert(treap *tree, treap_node *node, treap_node *parent, int side)
{
    tree->random = tree->random * 6364136223846793005u + 1442695040888963407u;
    *node = (treap_node){.parent = parent, .priority = (uint32_t)(tree->random >> 32)};
    *(parent ? &parent->children[side] : &tree->root) = node;
    while (node->parent && node->priority > node->parent->priority)
        rotate_up(tree, node);
}

static void treap_remove(treap *tree, treap_node *node)
{
    treap_node **children = node->children;
    while (children[0] && children[1])
        rotate_up(tree, children[children[1]->priority > children[0]->priority]);
    treap_node *heir = children[0] ? children[0] : children[1];
    *link_to(tree, node) = heir;
    if (heir)
        heir->parent = node->parent;
}

// In a ring, with what is still to be cut on its left.
typedef struct corner {
    struct corner *previous, *next;
    struct strip *strip_before, *strip_after; // Those beside its edges that come from below.
    point point;
    uint32_t place; // In the outline.
    bool is_swept;
} corner;

typedef struct strip {
    treap_node node;              // First, so that a node is also its strip.
    corner *left_top, *right_top; // The upper ends of the edges on either side.
    corner *highest;              // In its chain.
} strip;

typedef struct event {
    point point;
    uint32_t place;
    uint32_t rising_edges;
    bool is_convex;
} event;

typedef struct sweeper {
    treap strips; // From left to right.
    strip *unused_strips;
    corner *unused_corners;
    outline_triangle *triangles;
    uint32_t triangle_count;
} sweeper;

// Of level points, the left one counts as lower.
static bool is_below(point a, point b)
{
    return a.y < b.y || (a.y == b.y && a.x < b.x);
}

// Where the outline touches itself, strips end before others begin, and a notch opens before the
// strip that lies in it.
static int compare_events(const void *first, const void *second)
{
    const event *a = first, *b = second;
    if (!point_equals(a->point, b->point))
        return is_below(a->point, b->point) ? -1 : 1;
    if (a->rising_edges != b->rising_edges)
        return a->rising_edges < b->rising_edges ? -1 : 1;
    if (a->is_convex != b->is_convex)
        return a->is_convex ? 1 : -1;
    return (a->place > b->place) - (a->place < b->place);
}

static void join(corner *from, corner *to)
{
    from->next = to;
    to->previous = from;
}

static void cut_off(sweeper *sweeper, const corner *tip)
{
    sweeper->triangles[sweeper->triangle_count++] =
        (outline_triangle){{tip->previous->place, tip->place, tip->next->place}};
    join(tip->previous, tip->next);
}

static bool is_convex(const corner *corner)
{
    return point_turn(corner->previous->point, corner->point, corner->next->point) > 0;
}

static bool is_ear(const corner *tip)
{
    return tip->previous->is_swept && tip->next->is_swept && is_convex(tip);
}

static void set_left_top(strip *strip, corner *top)
{
    strip->left_top = top;
    top->strip_after = strip;
}

static void set_right_top(strip *strip, corner *top)
{
    strip->right_top = top;
    top->strip_before = strip;
}

static void extend_on_left(sweeper *sweeper, strip *strip, corner *corner)
{
    while (is_ear(corner->next))
        cut_off(sweeper, corner->next);
    strip->highest = corner;
}

static void extend_on_right(sweeper *sweeper, strip *strip, corner *corner)
{
    while (is_ear(corner->previous))
        cut_off(sweeper, corner->previous);
    strip->highest = corner;
}

// Whether the edge that comes down to `bottom` is to the right of the strip's left edge.
static bool is_right_of(const corner *bottom, const strip *strip)
{
    const point from = strip->left_top->point, to = strip->left_top->next->point;
    const double turn = point_turn(from, to, bottom->point);
    return (turn != 0 ? turn : point_turn(from, to, bottom->previous->point)) > 0;
}

// Adds the strip whose left edge comes down to `bottom`, and gives the one to its left, or NULL.
static strip *add_strip(sweeper *sweeper, strip *added, const corner *bottom)
{
    strip *neighbor = NULL;
    treap_node *parent = NULL;
    bool is_right = false;
    for (treap_node *node = sweeper->strips.root; node; node = node->children[is_right]) {
        parent = node;
        is_right = is_right_of(bottom, (strip *)node);
        neighbor = is_right ? (strip *)node : neighbor;
    }
    treap_insert(&sweeper->strips, &added->node, parent, is_right);
    set_left_top(added, bottom->previous);
    return neighbor;
}

static corner *copy_corner(sweeper *sweeper, const corner *original)
{
    *sweeper->unused_corners = *original;
    return sweeper->unused_corners++;
}

// The diagonal makes two rings of one, and each has its own copy of the diagonal's ends.
static void split_strip(sweeper *sweeper, strip *left, strip *right, corner *tip)
{
    corner *right_tip = copy_corner(sweeper, tip),
           *right_foot = copy_corner(sweeper, left->highest);
    join(tip->previous, right_tip);
    join(right_tip, right_foot);
    join(right_foot, left->highest->next);
    join(left->highest, tip);
    set_right_top(right, left->right_top);
    set_right_top(left, tip->next);
    extend_on_right(sweeper, left, tip);
    extend_on_left(sweeper, right, right_tip);
}

static bool begin_strip(sweeper *sweeper, corner *bottom)
{
    strip *added = sweeper->unused_strips++, *neighbor = add_strip(sweeper, added, bottom);
    if (is_convex(bottom)) {
        set_right_top(added, bottom->next);
        added->highest = bottom;
        return true;
    }
    if (neighbor)
        split_strip(sweeper, neighbor, added, bottom);
    return neighbor;
}

// False when the corner shows that the outline is not simple.
static bool sweep_corner(sweeper *sweeper, corner *corner)
{
    strip *before = corner->strip_before, *after = corner->strip_after;
    corner->is_swept = true;
    if (!before && !after)
        return begin_strip(sweeper, corner);
    if (before)
        extend_on_right(sweeper, before, corner);
    if (after)
        extend_on_left(sweeper, after, corner);

    if (!after) {
        set_right_top(before, corner->next);
    } else if (!before) {
        set_left_top(after, corner->previous);
    } else {
        // Two strips merge, or one ends.
        set_right_top(before, after->right_top);
        treap_remove(&sweeper->strips, &after->node);
    }
    return before != after || corner->previous == corner->next;
}

// Makes the ring, less its repeated points, and gives the count of events.
static uint32_t list_events(sweeper *sweeper, outline outline, corner *corners, event *events)
{
    for (uint32_t i = 0; i < outline.count; i++)
        corners[i] = (corner){.point = outline.points[i], .place = i};
    for (uint32_t i = 0; i < outline.count; i++)
        join(&corners[i], &corners[(i + 1) % outline.count]);
    uint32_t count = 0;
    for (uint32_t i = 0; i < outline.count; i++) {
        const point at = corners[i].point, next = outline.points[(i + 1) % outline.count];
        if (point_equals(at, next))
            cut_off(sweeper, &corners[i]);
        else
            events[count++] = (event){.point = at, .place = i};
    }
    for (event *event = events; event < events + count; event++) {
        const corner *corner = &corners[event->place];
        event->rising_edges = (uint32_t)is_below(event->point, corner->previous->point) +
                              is_below(event->point, corner->next->point);
        event->is_convex = is_convex(corner);
    }
    qsort(events, count, sizeof *events, compare_events);
    return count;
}

cut_result sweep_cut(outline outline, outline_triangle *triangles)
{
    assert(outline.count >= 3);
    // At most every other corner begins a strip, and that adds at most two corners.
    const size_t count = outline.count;
    SCOPED_FREE corner *corners = memory_allocate(2 * count, sizeof *corners);
    SCOPED_FREE strip *strips = memory_allocate(count / 2, sizeof *strips);
    SCOPED_FREE event *events = memory_allocate(count, sizeof *events);
    SCOPED_FREE outline_triangle *cut = memory_allocate(2 * count, sizeof *cut);
    if (!corners || !strips || !events || !cut)
        return CUT_OUT_OF_MEMORY;
    sweeper sweeper = {
        .unused_strips = strips, .unused_corners = corners + count, .triangles = cut};
    const uint32_t event_count = list_events(&sweeper, outline, corners, events);
    for (uint32_t i = 0; i < event_count; i++)
        if (!sweep_corner(&sweeper, &corners[events[i].place]))
            return CUT_GAVE_UP;
    if (sweeper.triangle_count != count - 2)
        return CUT_GAVE_UP;
    memcpy(triangles, cut, (count - 2) * sizeof *cut);
    return CUT_DONE;
}
