// Ear clipping, after Meisters, "Polygons Have Ears" (1975). A convex corner is an ear when its
// triangle holds no corner that is not convex. Cutting one off changes only its two neighbours, so
// only they are looked at again, and last, which keeps the triangles small.

#include "base/arena.h"
#include "mesh/box_tree.h"
#include "mesh/triangulate/outline.h"

#include <assert.h>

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
    uint32_t tree_place; // Among the tree's items.
    corner_shape shape;
    bool is_waiting;
    bool is_changed; // Since it began to wait, so it goes round once more.
} corner;

typedef struct clipper {
    const point *points;
    corner *corners;
    box_tree tree;            // Of all the points, at z = 0.
    uint32_t *blocker_counts; // For each of the tree's nodes, the blockers under that node.
    uint32_t remaining, some_corner;
    uint32_t first_waiting, last_waiting;
    outline_triangle *next_triangle;
    uint64_t work, work_limit; // In nodes and points that searches have looked at.
    double tolerance;          // For straightness; 0 once no other ears are left.
} clipper;

// Blockers: the corners that keep a triangle around them from being an ear

static bool is_blocker(corner_shape shape)
{
    return shape == CORNER_BLOCKING || shape == CORNER_EMPTY;
}

static void set_shape(const clipper *clipper, corner *corner, corner_shape shape)
{
    const uint32_t change = (uint32_t)(is_blocker(shape) - is_blocker(corner->shape));
    corner->shape = shape;
    for (uint32_t node = 0; change;) {
        clipper->blocker_counts[node] += change;
        const uint32_t children = clipper->tree.nodes[node].children;
        if (!children)
            break;
        node = children + (corner->tree_place >= clipper->tree.nodes[children + 1].first);
    }
}

// A search for a blocker in an anticlockwise triangle or on an edge, other than at a corner.
typedef struct query {
    clipper *clipper;
    point corners[3];
    double least_turns[3]; // Against each edge.
    tumble_bounds box;
    bool is_blocked;
} query;

// Whether some of a box is on the inner side of every edge.
static inline bool reaches_inside(const query *query, point min, point max)
{
    for (int i = 0; i < 3; i++) {
        const point from = query->corners[i], to = query->corners[(i + 1) % 3];
        const point innermost = {to.y > from.y ? min.x : max.x, to.x > from.x ? max.y : min.y};
        if (point_turn(from, to, innermost) < query->least_turns[i])
            return false;
    }
    return true;
}

static inline bool may_hold_blocker(void *context, const box_node *node)
{
    const query *query = context;
    const double *min = node->box.min, *max = node->box.max;
    clipper *clipper = query->clipper;
    clipper->work++;
    return !query->is_blocked && clipper->blocker_counts[node - clipper->tree.nodes] > 0 &&
           bounds_meet(&node->box, &query->box, 0) &&
           reaches_inside(query, (point){min[0], min[1]}, (point){max[0], max[1]});
}

static inline void try_corner(void *context, uint32_t index)
{
    query *query = context;
    if (!is_blocker(query->clipper->corners[index].shape))
        return;
    const point at = query->clipper->points[index], *corners = query->corners;
    query->clipper->work++;
    query->is_blocked |= reaches_inside(query, at, at) && !point_equals(at, corners[0]) &&
                         !point_equals(at, corners[1]) && !point_equals(at, corners[2]);
}

// The edge that the cut would make is moved outward by a share of its length.
static bool is_ear(clipper *clipper, uint32_t index)
{
    const corner *corner = &clipper->corners[index];
    const point a = clipper->points[corner->previous], b = clipper->points[index],
                c = clipper->points[corner->next];
    const double length = fabs(c.x - a.x) + fabs(c.y - a.y),
                 reach = clipper->tolerance / 4 * length;
    query query = {clipper,
                   {a, b, c},
                   {0, 0, -reach * length},
                   .box.min = {MIN(MIN(a.x, b.x), c.x) - reach, MIN(MIN(a.y, b.y), c.y) - reach},
                   .box.max = {MAX(MAX(a.x, b.x), c.x) + reach, MAX(MAX(a.y, b.y), c.y) + reach}};
    box_tree_visit(&clipper->tree, &query, may_hold_blocker, try_corner);
    return !query.is_blocked;
}

// Clipping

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
    set_shape(clipper, corner,
              shape_of(points[corner->previous], points[index], points[corner->next],
                       clipper->tolerance));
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
    set_shape(clipper, tip, CORNER_CUT);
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

static bool has_given_up(const clipper *clipper)
{
    return clipper->work > clipper->work_limit;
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
    clipper->work += (uint64_t)WORK_PER_REVIEW * clipper->remaining;
    return chosen;
}

static void cut_all(clipper *clipper, uint32_t count)
{
    for (uint32_t place = 0; place < count; place++) {
        const uint32_t i = clipper->tree.items[place];
        clipper->corners[i] =
            (corner){(i + count - 1) % count, (i + 1) % count, .tree_place = place};
    }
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
    SCOPED_FREE corner *corners = memory_allocate(outline.count, sizeof *corners);
    SCOPED_FREE uint32_t *blocker_counts = memory_zeroed(outline.count, sizeof(uint32_t[2]));
    SCOPED_FREE double(*positions)[3] = memory_allocate(outline.count, sizeof *positions);
    if (!corners || !blocker_counts || !positions)
        return CUT_OUT_OF_MEMORY;
    for (uint32_t i = 0; i < outline.count; i++)
        vector_store(positions[i], (vector){outline.points[i].x, outline.points[i].y, 0});
    const mesh cloud = {.positions = positions};
    SCOPED(box_tree_free) box_tree tree;
    if (!box_tree_create(&tree, &cloud, POINTS, NULL, outline.count, NULL))
        return CUT_OUT_OF_MEMORY;
    clipper clipper = {
        .points = outline.points,
        .corners = corners,
        .tree = tree,
        .blocker_counts = blocker_counts,
        .remaining = outline.count,
        .first_waiting = NO_CORNER,
        .next_triangle = triangles,
        .work_limit = work_limit,
        .tolerance = EARS_NEARLY_STRAIGHT,
    };
    cut_all(&clipper, outline.count);
    return has_given_up(&clipper) ? CUT_GAVE_UP : CUT_DONE;
}
