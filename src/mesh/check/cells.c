// A binary space partition: the line of one segment splits the cell and the other segments.
#include "mesh/check/cells.h"

#include <math.h>

enum { MAX_DEPTH = 64 };

// What is this near to a line is on it.
#define ON_LINE 1e-10

// The side of a line on which a u + b v + c is positive.
typedef struct half_plane {
    double a, b, c;
} half_plane;

static half_plane left_of(cell_point from, cell_point to)
{
    const double a = from.v - to.v, b = to.u - from.u, scale = 1 / sqrt(a * a + b * b);
    return (half_plane){a * scale, b * scale, -(a * from.u + b * from.v) * scale};
}

static inline double height_in(half_plane plane, cell_point point)
{
    const double height = plane.a * point.u + plane.b * point.v + plane.c;
    return fabs(height) > ON_LINE ? height : 0;
}

static inline cell_point point_between(cell_point a, cell_point b, double fraction)
{
    return (cell_point){a.u + (b.u - a.u) * fraction, a.v + (b.v - a.v) * fraction};
}

// False when nothing is left of it but a point, or what lies on the line.
static inline bool clip_segment(cell_segment *segment, half_plane plane)
{
    cell_point *ends = segment->ends;
    const double first = height_in(plane, ends[0]), second = height_in(plane, ends[1]);
    if (first <= 0 && second <= 0)
        return false;
    if (first < 0 || second < 0)
        ends[second < 0] = point_between(ends[0], ends[1], first / (first - second));
    return fabs(ends[0].u - ends[1].u) + fabs(ends[0].v - ends[1].v) > ON_LINE;
}

static cell clip_cell(const cell *whole, half_plane plane)
{
    cell part = {.count = 0};
    for (uint32_t i = 0; i < whole->count && part.count + 2 <= CELL_MAX_CORNERS; i++) {
        const cell_point from = whole->corners[i], to = whole->corners[(i + 1) % whole->count];
        const double first = height_in(plane, from), second = height_in(plane, to);
        if (first >= 0)
            part.corners[part.count++] = from;
        if (first * second < 0)
            part.corners[part.count++] = point_between(from, to, first / (first - second));
    }
    return part;
}

double cell_area(const cell *cell)
{
    const cell_point *corners = cell->corners;
    double area = 0;
    for (uint32_t i = 2; i < cell->count; i++)
        area += (corners[i - 1].u - corners[0].u) * (corners[i].v - corners[0].v) -
                (corners[i - 1].v - corners[0].v) * (corners[i].u - corners[0].u);
    return area / 2;
}

// The cell's segments are those from `first` to the array's end.
static bool cut(cell_cutter *cutter, const cell *whole, size_t first, uint32_t depth)
{
    array *segments = &cutter->segments;
    const size_t end = segments->count;
    if (first == end || depth == MAX_DEPTH || cell_area(whole) <= cutter->least_area) {
        cutter->visit(cutter->context, whole);
        return true;
    }
    // A round outline gives a cell more and more sides, so that one is cut across instead.
    const cell_segment knife =
        whole->count + 3 > CELL_MAX_CORNERS
            ? (cell_segment){{whole->corners[0], whole->corners[whole->count / 2]}}
            : ((const cell_segment *)segments->items)[first + (end - first) / 2];
    for (int side = 0; side < 2; side++) {
        const half_plane plane = left_of(knife.ends[side], knife.ends[!side]);
        const cell part = clip_cell(whole, plane);
        if (part.count < 3)
            continue;
        if (!array_extend(segments, end - first, sizeof(cell_segment), 0))
            return false;
        cell_segment *items = segments->items;
        segments->count = end;
        for (size_t i = first; i < end; i++) {
            items[segments->count] = items[i];
            segments->count += clip_segment(&items[segments->count], plane);
        }
        if (!cut(cutter, &part, end, depth + 1))
            return false;
        segments->count = end;
    }
    return true;
}

bool cells_cut(cell_cutter *cutter, const cell *whole)
{
    cell_segment *items = cutter->segments.items;
    for (uint32_t side = 0; side < whole->count; side++) {
        const half_plane plane =
            left_of(whole->corners[side], whole->corners[(side + 1) % whole->count]);
        size_t kept = 0;
        for (size_t i = 0; i < cutter->segments.count; i++) {
            items[kept] = items[i];
            kept += clip_segment(&items[kept], plane);
        }
        cutter->segments.count = kept;
    }
    const bool is_cut = cut(cutter, whole, 0, 0);
    cutter->segments.count = 0;
    return is_cut;
}
