// After David Eberly, "Triangulation by Ear Clipping" (2002). The holes are joined from right to
// left. A ray to the right from a hole's rightmost corner meets the outline, and a corner near that
// place is the bridge's other end.
#include "mesh/triangulate/triangulate.h"

#include "base/arena.h"
#include "mesh/triangulate/outline.h"

#include <assert.h>
#include <string.h>

#define NO_PLACE UINT32_MAX

typedef struct hole {
    uint32_t first, size; // Among the corners.
    uint32_t rightmost;   // From `first`.
    double right;         // That corner's x.
    bool is_clockwise;
} hole;

// Twice the loop's area, along its normal.
static vector loop_area(const vector *corners, uint32_t size)
{
    vector area = {0};
    for (uint32_t i = 2; i < size; i++)
        area = vector_add(area, vector_cross(vector_subtract(corners[i - 1], corners[0]),
                                             vector_subtract(corners[i], corners[0])));
    return area;
}

// Whether a bridge from the outline's corner toward `to` starts on the inside. A corner that an
// earlier bridge uses is in the outline twice, and only one of the two will do.
static bool opens_toward(const point *points, const uint32_t *order, uint32_t count, uint32_t place,
                         point to)
{
    const point before = points[order[(place + count - 1) % count]], at = points[order[place]];
    const point after = points[order[(place + 1) % count]];
    const bool is_left_of_in = point_turn(before, at, to) >= 0,
               is_left_of_out = point_turn(at, after, to) >= 0;
    return point_turn(before, at, after) > 0 ? is_left_of_in && is_left_of_out
                                             : is_left_of_in || is_left_of_out;
}

// The place in the outline of a corner that `from` can see, or NO_PLACE.
static uint32_t find_bridge(const point *points, const uint32_t *order, uint32_t count, point from)
{
    point hit = {INFINITY, from.y};
    uint32_t best = NO_PLACE;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t next = i + 1 == count ? 0 : i + 1;
        const point a = points[order[i]], b = points[order[next]];
        if (!(a.y <= from.y && from.y <= b.y && a.y < b.y))
            continue;
        const double x = a.x + (b.x - a.x) * (from.y - a.y) / (b.y - a.y);
        if (x >= from.x && x < hit.x) {
            hit.x = x;
            best = from.y == a.y || (from.y != b.y && a.x > b.x) ? i : next;
        }
    }
    if (best == NO_PLACE)
        return best;
    // Other corners may hide that end of the edge. Of those in the triangle between the ray and the
    // end, the one nearest the ray in angle is in plain sight.
    const point end = points[order[best]];
    const double side = end.y < from.y ? -1 : 1;
    double least_slope = INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        const point at = points[order[i]];
        if (at.x <= from.x || at.x > end.x || side * (at.y - from.y) < 0 ||
            side * point_turn(hit, end, at) < 0 || side * point_turn(end, from, at) < 0 ||
            !opens_toward(points, order, count, i, from))
            continue;
        const double slope = fabs(at.y - from.y) / (at.x - from.x);
        if (slope < least_slope || (slope == least_slope && at.x < points[order[best]].x)) {
            least_slope = slope;
            best = i;
        }
    }
    return best;
}

// Returns the outline's new length.
static uint32_t join_hole(const point *points, uint32_t *order, uint32_t count, const hole *hole)
{
    const uint32_t place = find_bridge(points, order, count, points[hole->first + hole->rightmost]);
    if (place == NO_PLACE)
        return count;
    memmove(order + place + hole->size + 2, order + place, (count - place) * sizeof *order);
    // The hole is walked clockwise, and back to its start.
    for (uint32_t i = 0; i <= hole->size; i++)
        order[place + 1 + i] =
            hole->first +
            (hole->rightmost + (hole->is_clockwise ? i : hole->size - i)) % hole->size;
    return count + hole->size + 2;
}

static int compare_holes(const void *first, const void *second)
{
    const hole *a = first, *b = second;
    return a->right != b->right ? (a->right < b->right) - (a->right > b->right)
                                : (a->first > b->first) - (a->first < b->first);
}

uint32_t holes_bridge(uint32_t *order, const vector *corners, const uint32_t *sizes,
                      uint32_t loop_count)
{
    assert(loop_count > 0 && sizes[0] > 0);
    uint32_t total = 0, count = 0, hole_count = 0;
    for (uint32_t i = 0; i < loop_count; i++)
        total += sizes[i];
    SCOPED_FREE point *points = memory_allocate(total, sizeof *points);
    SCOPED_FREE hole *holes = memory_allocate(loop_count, sizeof *holes);
    if (!points || !holes)
        return 0;
    const vector area = loop_area(corners, sizes[0]);
    for (uint32_t i = 0; i < total; i++) {
        const point flat = point_flatten(vector_subtract(corners[i], corners[0]), area);
        points[i] = isfinite(flat.x + flat.y) ? flat : (point){0, 0};
    }
    for (uint32_t i = 1, first = sizes[0]; i < loop_count; first += sizes[i++]) {
        hole hole = {first, sizes[i], .right = -INFINITY,
                     .is_clockwise = vector_dot(loop_area(corners + first, sizes[i]), area) < 0};
        for (uint32_t k = 0; k < hole.size; k++)
            if (points[first + k].x > hole.right) {
                hole.right = points[first + k].x;
                hole.rightmost = k;
            }
        if (hole.size >= 3)
            holes[hole_count++] = hole;
    }
    qsort(holes, hole_count, sizeof *holes, compare_holes);
    for (; count < sizes[0]; count++)
        order[count] = count;
    for (uint32_t i = 0; i < hole_count; i++)
        count = join_hole(points, order, count, &holes[i]);
    return count;
}
