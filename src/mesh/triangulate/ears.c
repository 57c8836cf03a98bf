// Ear clipping, after Meisters, "Polygons Have Ears" (1975). A convex corner is an ear when its
// triangle holds no corner that is not convex. Cutting one off changes only its two neighbours, so
// only they are looked at again, and last, which keeps the triangles small.
#include "mesh/triangulate/ears.h"

#include "mesh/triangulate/point_tree.h"

#include <stdlib.h>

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

// Then also the empty corners that this leaves, beside which a false ear would pass for a true one.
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

// Once it has given up, any convex corner passes for an ear.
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
    clipper clipper = {
        .points = outline.points,
        .corners = calloc(outline.count, sizeof(corner)),
        .remaining = outline.count,
        .first_waiting = NO_CORNER,
        .next_triangle = triangles,
        .work_limit = work_limit,
        .tolerance = EARS_NEARLY_STRAIGHT,
    };
    cut_result result = CUT_OUT_OF_MEMORY;
    if (clipper.corners && point_tree_build(&clipper.blockers, outline.points, outline.count)) {
        cut_all(&clipper, outline.count);
        result = has_given_up(&clipper) ? CUT_GAVE_UP : CUT_DONE;
    }
    point_tree_free(&clipper.blockers);
    free(clipper.corners);
    return result;
}
