// A small triangle is judged by one ray. A large one, as CAD programs make, may be thin only in
// places. So the outline of all that lies close behind it is projected onto it, and cuts it into
// cells. Every ray from one cell meets the same triangles, and one ray judges it exactly.
#include "mesh/check/walls.h"

#include "math/affine.h"
#include "mesh/convex.h"

#include <assert.h>
#include <string.h>

// Cuts a convex polygon into convex cells that none of a set of line segments passes through.

// Anticlockwise, in the plane z = 0. On a triangle, x and y are barycentric coordinates.
typedef convex cell;

typedef struct cell_segment {
    vector ends[2];
} cell_segment;

typedef struct cell_cutter {
    LIST_OF(cell_segment) segments; // The cutter adds its own pieces of these as it works.
    bool (*is_small)(void *context, const cell *cell); // Such a cell is cut no further.
    void (*visit)(void *context, const cell *cell);
    void *context;
} cell_cutter;

// A binary space partition: the line of one segment splits the cell and the other segments.

enum { MAX_DEPTH = 64 };

// What is this near to a line is on it.
#define ON_LINE 1e-10

static half_space left_of(vector from, vector to)
{
    return (half_space){vector_normalize((vector){from.y - to.y, to.x - from.x, 0}), from, ON_LINE};
}

static double cell_area(const cell *cell)
{
    const vector *corners = cell->corners;
    double area = 0;
    for (uint32_t i = 2; i < cell->count; i++)
        area += (corners[i - 1].x - corners[0].x) * (corners[i].y - corners[0].y) -
                (corners[i - 1].y - corners[0].y) * (corners[i].x - corners[0].x);
    return area / 2;
}

// Copies what the side holds of the segments from `first` up to `end`, but for points and what lies
// on the line. The copies start at `to`, which is `first` or `end`, and end the list.
static void clip_segments(cell_cutter *cutter, size_t first, size_t end, size_t to, half_space side)
{
    cell_segment *items = cutter->segments.items;
    for (size_t i = first; i < end; i++) {
        vector ends[2] = {items[i].ends[0], items[i].ends[1]};
        if (segment_clip(ends, half_space_height(side, ends[0]),
                         half_space_height(side, ends[1])) &&
            fabs(ends[0].x - ends[1].x) + fabs(ends[0].y - ends[1].y) > ON_LINE)
            items[to++] = (cell_segment){{ends[0], ends[1]}};
    }
    cutter->segments.count = to;
}

// The cell's segments are those from `first` to the array's end.
static bool cut(cell_cutter *cutter, const cell *whole, size_t first, uint32_t depth)
{
    const size_t end = cutter->segments.count;
    if (first == end || depth == MAX_DEPTH || cutter->is_small(cutter->context, whole)) {
        cutter->visit(cutter->context, whole);
        return true;
    }
    // A round outline gives a cell more and more sides, so that one is cut across instead.
    const cell_segment knife =
        whole->count + 3 > CONVEX_MAX_CORNERS
            ? (cell_segment){{whole->corners[0], whole->corners[whole->count / 2]}}
            : cutter->segments.items[first + (end - first) / 2];
    for (int side = 0; side < 2; side++) {
        const half_space plane = left_of(knife.ends[side], knife.ends[!side]);
        cell part;
        convex_clip(&part, whole, plane);
        if (part.count < 3)
            continue;
        if (!LIST_RESERVE(cutter->segments, end - first))
            return false;
        clip_segments(cutter, first, end, end, plane);
        if (!cut(cutter, &part, end, depth + 1))
            return false;
        cutter->segments.count = end;
    }
    return true;
}

// Visits each cell, and uses up the segments. Coordinates are about 1 in size. False is out of
// memory.
static bool cells_cut(cell_cutter *cutter, const cell *whole)
{
    for (uint32_t i = 0; i < whole->count; i++)
        clip_segments(cutter, 0, cutter->segments.count, 0,
                      left_of(whole->corners[i], whole->corners[(i + 1) % whole->count]));
    const bool is_cut = cut(cutter, whole, 0, 0);
    cutter->segments.count = 0;
    return is_cut;
}

enum {
    JOB_SIZE = 256,
    // A cell with more of the tree's nodes than this behind it is halved. Otherwise each sliver of
    // a fan would look at all the others, which it touches at the hub.
    MAX_NODES_BEHIND = 128,
};

// A triangle or cell is small when it has less than this share of the whole area, and is at most
// this many times as long as a square of that area.
#define SMALL_SHARE 1e-5
#define SMALL_LENGTH 4

// Shares of the model's size. Files round their coordinates, so bodies within ROUNDING touch, and a
// wall within ROUNDING of the limit passes. Rays start START_DEPTH below their own surface.
#define ROUNDING 1e-6
#define START_DEPTH 1e-9

// Shares of the limit. Rounding tilts a square corner a little, so that rays get out along a
// hairline beside it. Neither a hairline nor a speck in all is a wall.
#define HAIRLINE_WIDTH 1e-3
#define SPECK_SIZE 1e-2

// What one job found. Adding these up in order makes the result the same on any threads.
typedef struct findings {
    LIST_OF(wall_piece) pieces;
    double thin_area;
    bool is_out_of_memory;
} findings;

typedef struct survey {
    const box_tree *tree;
    const shells *shells;
    double near, far, gap, small_area;
    uint8_t *thinness;
    findings *findings;
} survey;

// A point is inside when its offset from the triangle's corner, along `normal`, exceeds `level`.
typedef struct prism_side {
    vector normal;
    double level;
} prism_side;

// The triangle that is being judged, and a job's working memory.
typedef struct probe {
    const survey *survey;
    findings findings;
    LIST_OF(crossing) crossings;
    cell_cutter cutter;
    double last_thickness; // Of the last ray that got out, or 0.

    uint32_t triangle;
    triangle_frame frame;
    // Measures a point's two barycentric coordinates, and its depth behind the triangle. So z is
    // the unit vector inward.
    affine axes;
    double area, thin_area;
    double hairline_width;
    bool has_thick_cell, has_wide_thin_cell;

    // The prism of all the rays from one cell of the triangle.
    prism_side sides[CONVEX_MAX_CORNERS + 2];
    uint32_t side_count, nodes_behind;
    tumble_bounds prism_bounds;
} probe;

static void note_crossing(void *context, crossing found)
{
    probe *probe = context;
    const int facing = shells_facing(probe->survey->shells, found.triangle);
    if (facing == 0 || found.triangle == probe->triangle)
        return;
    found.is_exit ^= facing < 0;
    // Where two bodies touch, the ray enters the next before it leaves the last.
    found.distance -= found.is_exit ? 0 : probe->survey->gap;
    probe->findings.is_out_of_memory |= !LIST_ADD(probe->crossings, found);
}

static int compare_crossings(const void *first, const void *second)
{
    const crossing *a = first, *b = second;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    return a->is_exit - b->is_exit;
}

// Whether the ray gets out of the solids that it starts in, of which there are `depth`.
static bool gets_out(probe *probe, int64_t depth, double reach)
{
    crossing *crossings = probe->crossings.items;
    if (probe->crossings.count > 1)
        qsort(crossings, probe->crossings.count, sizeof *crossings, compare_crossings);
    for (size_t i = 0; i < probe->crossings.count && crossings[i].distance <= reach; i++) {
        depth += crossings[i].is_exit ? -1 : 1;
        if (depth <= 0) {
            probe->last_thickness = crossings[i].distance;
            return true;
        }
    }
    return false;
}

static void extend_ray(probe *probe, ray_span *ray, double far)
{
    ray->near = ray->far;
    ray->far = far;
    crossings_find(probe->survey->tree, ray, note_crossing, probe);
}

static bool is_thin_at(probe *probe, vector point)
{
    const survey *survey = probe->survey;
    // Neighbours are about as thick, so when the limit is far beyond that, a short ray is tried
    // first.
    const double guess = 1.25 * probe->last_thickness;
    const double reach = guess > survey->near && 2 * guess < survey->far ? guess : survey->far;
    ray_span ray = {triangle_point(&probe->frame, point.x, point.y), probe->axes.z, survey->near,
                    reach + survey->gap};
    probe->crossings.count = 0;
    probe->last_thickness = 0;
    crossings_find(survey->tree, &ray, note_crossing, probe);
    if (!gets_out(probe, 1, reach)) {
        if (reach < survey->far)
            extend_ray(probe, &ray, survey->far + survey->gap);
        if (!gets_out(probe, 1, survey->far))
            return false;
    }
    if (survey->shells->count == 1 || survey->shells->has_open)
        return true;
    // It may have started in several bodies that overlap. The rest of the ray tells how many.
    extend_ray(probe, &ray, INFINITY);
    int64_t depth = 0;
    for (size_t i = 0; i < probe->crossings.count; i++)
        depth += probe->crossings.items[i].is_exit ? 1 : -1;
    return gets_out(probe, depth, survey->far);
}

// Near its middle, but not where a regular grid would have an edge.
static vector point_in(const cell *cell)
{
    vector sum = {0};
    double total = 0;
    for (uint32_t i = 0; i < cell->count; i++) {
        const double weight = 1 + 0.0137035999 * i + 0.0027182818 * i * i;
        sum = vector_add(sum, vector_scale(cell->corners[i], weight));
        total += weight;
    }
    return vector_scale(sum, 1 / total);
}

static vector cell_corner(const probe *probe, const cell *cell, uint32_t index)
{
    return triangle_point(&probe->frame, cell->corners[index].x, cell->corners[index].y);
}

// Returns the distance between the cell's two furthest corners, and writes which those are.
static double cell_length(const probe *probe, const cell *cell, uint32_t ends[2])
{
    double longest = -1;
    for (uint32_t i = 0; i < cell->count; i++) {
        for (uint32_t k = 0; k < i; k++) {
            const vector step =
                vector_subtract(cell_corner(probe, cell, i), cell_corner(probe, cell, k));
            if (vector_dot(step, step) > longest) {
                longest = vector_dot(step, step);
                ends[0] = i;
                ends[1] = k;
            }
        }
    }
    return sqrt(longest);
}

static double mean_width(const probe *probe, const cell *cell)
{
    return 2 * cell_area(cell) * probe->area / cell_length(probe, cell, (uint32_t[2]){0});
}

static bool is_small(void *context, const cell *cell)
{
    const probe *probe = context;
    const double small_area = probe->survey->small_area;
    return 2 * cell_area(cell) * probe->area <= small_area &&
           cell_length(probe, cell, (uint32_t[2]){0}) <= SMALL_LENGTH * sqrt(small_area);
}

static void judge_cell(void *context, const cell *cell)
{
    probe *probe = context;
    const bool is_thin = is_thin_at(probe, point_in(cell));
    probe->thin_area += is_thin ? 2 * cell_area(cell) * probe->area : 0;
    probe->has_thick_cell |= !is_thin;
    if (is_thin && !probe->has_wide_thin_cell)
        probe->has_wide_thin_cell = mean_width(probe, cell) > probe->hairline_width;
    for (uint32_t i = 2; i < cell->count; i++) {
        const wall_piece piece = {
            {cell->corners[0], cell->corners[i - 1], cell->corners[i]}, probe->triangle, is_thin};
        probe->findings.is_out_of_memory |= !LIST_ADD(probe->findings.pieces, piece);
    }
}

// The box is taken as a rod along its first axis, and each side of the prism cuts the rod shorter.
static bool prism_meets_box(const probe *probe, const oriented_box *box)
{
    const vector center = vector_subtract(box->center, probe->frame.corner);
    double from = -box->half_size[0], to = box->half_size[0];
    for (uint32_t i = 0; i < probe->side_count && from <= to; i++) {
        const vector normal = probe->sides[i].normal;
        const double height = vector_dot(normal, center) - probe->sides[i].level +
                              fabs(vector_dot(normal, box->axes[1])) * box->half_size[1] +
                              fabs(vector_dot(normal, box->axes[2])) * box->half_size[2];
        const double slope = vector_dot(normal, box->axes[0]);
        if (height + MAX(slope * from, slope * to) <= 0)
            return false;
        if (height + slope * from < 0)
            from = -height / slope;
        else if (height + slope * to < 0)
            to = -height / slope;
    }
    return from <= to;
}

static inline bool meets_prism(void *context, const box_node *node)
{
    probe *probe = context;
    if (probe->nodes_behind > MAX_NODES_BEHIND || !bounds_meet(&node->box, &probe->prism_bounds, 0))
        return false;
    const vector center = vector_subtract(bounds_center(node->box), probe->frame.corner);
    const vector half = vector_scale(bounds_size(node->box), 0.5);
    for (const prism_side *side = probe->sides; side < probe->sides + probe->side_count; side++)
        if (vector_dot(side->normal, center) + vector_box_reach(side->normal, half) <= side->level)
            return false;
    if (node->oriented &&
        !prism_meets_box(probe, &probe->survey->tree->oriented[node->oriented - 1]))
        return false;
    probe->nodes_behind++;
    return true;
}

static void set_prism(probe *probe, const cell *cell)
{
    const survey *survey = probe->survey;
    const vector depth = vector_scale(probe->axes.z, survey->far);
    probe->sides[0] = (prism_side){probe->axes.z, survey->near};
    probe->sides[1] = (prism_side){vector_scale(probe->axes.z, -1), -survey->far};
    probe->side_count = 2 + cell->count;
    probe->nodes_behind = 0;
    probe->prism_bounds = bounds_empty();
    for (uint32_t i = 0; i < cell->count; i++) {
        const half_space side = left_of(cell->corners[i], cell->corners[(i + 1) % cell->count]);
        probe->sides[2 + i] = (prism_side){affine_direction(&probe->axes, side.normal),
                                           vector_dot(side.normal, side.through)};
        bounds_add_vector(&probe->prism_bounds, cell_corner(probe, cell, i));
        bounds_add_vector(&probe->prism_bounds, vector_add(cell_corner(probe, cell, i), depth));
    }
}

static inline void project_outline(void *context, uint32_t triangle)
{
    probe *probe = context;
    const survey *survey = probe->survey;
    convex outline, behind;
    vector *corners = outline.corners;
    outline.count = 3;
    for (uint32_t i = 0; i < 3; i++)
        corners[i] = affine_measure(&probe->axes, triangle_corner(survey->tree->mesh, triangle, i));
    const vector cross = vector_cross(vector_subtract(corners[1], corners[0]),
                                      vector_subtract(corners[2], corners[0]));
    // No ray crosses a triangle that is edge on.
    if (fabs(cross.z) < 1e-12)
        return;
    convex_clip(&behind, &outline, (half_space){.normal.z = 1, .through.z = survey->near});
    convex_clip(&outline, &behind, (half_space){.normal.z = -1, .through.z = survey->far});
    for (uint32_t i = 0; i < outline.count; i++) {
        const vector from = corners[i], to = corners[(i + 1) % outline.count];
        const cell_segment segment = {{{from.x, from.y, 0}, {to.x, to.y, 0}}};
        probe->findings.is_out_of_memory |= !LIST_ADD(probe->cutter.segments, segment);
    }
}

// The line across the middle of the cell's length. `side` is 0 or 1, for one half or the other.
static half_space half_of(const probe *probe, const cell *cell, int side)
{
    uint32_t ends[2] = {0};
    cell_length(probe, cell, ends);
    const vector along = vector_normalize(vector_subtract(cell_corner(probe, cell, ends[side]),
                                                          cell_corner(probe, cell, ends[!side])));
    const vector middle = vector_between(cell->corners[ends[0]], cell->corners[ends[1]], 0.5);
    const double a = vector_dot(along, probe->frame.sides[0]),
                 b = vector_dot(along, probe->frame.sides[1]);
    return left_of(middle, (vector){middle.x + b / hypot(a, b), middle.y - a / hypot(a, b), 0});
}

static void judge_region(probe *probe, const cell *region)
{
    set_prism(probe, region);
    box_tree_visit(probe->survey->tree, probe, meets_prism, project_outline);
    if (probe->nodes_behind <= MAX_NODES_BEHIND) {
        probe->findings.is_out_of_memory |= !cells_cut(&probe->cutter, region);
        return;
    }
    probe->cutter.segments.count = 0;
    if (is_small(probe, region) || region->count + 3 > CONVEX_MAX_CORNERS) {
        judge_cell(probe, region);
        return;
    }
    for (int side = 0; side < 2; side++) {
        cell half;
        convex_clip(&half, region, half_of(probe, region, side));
        if (half.count >= 3)
            judge_region(probe, &half);
    }
}

static const cell WHOLE_TRIANGLE = {{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, 3};

static thinness judge_in_cells(probe *probe, vector cross)
{
    const survey *survey = probe->survey;
    const double scale = 1 / vector_dot(cross, cross);
    probe->axes.x = vector_scale(vector_cross(probe->frame.sides[1], cross), scale);
    probe->axes.y = vector_scale(vector_cross(cross, probe->frame.sides[0]), scale);
    probe->axes.origin = probe->frame.corner;
    const size_t first_piece = probe->findings.pieces.count;
    probe->thin_area = 0;
    probe->has_thick_cell = probe->has_wide_thin_cell = false;
    probe->hairline_width =
        fmin(HAIRLINE_WIDTH * survey->far, mean_width(probe, &WHOLE_TRIANGLE) / 64);
    judge_region(probe, &WHOLE_TRIANGLE);
    if (probe->has_wide_thin_cell && probe->has_thick_cell)
        return PARTLY_THIN;
    probe->findings.pieces.count = first_piece;
    return probe->has_wide_thin_cell ? ALL_THIN : NOT_THIN;
}

static thinness judge_triangle(probe *probe)
{
    const int facing = shells_facing(probe->survey->shells, probe->triangle);
    probe->frame = triangle_frame_of(probe->survey->tree->mesh, probe->triangle);
    const vector cross = triangle_cross(&probe->frame);
    probe->area = vector_length(cross) / 2;
    // Rounding has chosen which way so narrow a triangle faces.
    if (facing == 0 || !(mean_width(probe, &WHOLE_TRIANGLE) > probe->survey->gap))
        return NOT_THIN;
    probe->axes.z = vector_scale(cross, -facing / (2 * probe->area));
    if (!is_small(probe, &WHOLE_TRIANGLE))
        return judge_in_cells(probe, cross);
    return is_thin_at(probe, point_in(&WHOLE_TRIANGLE)) ? ALL_THIN : NOT_THIN;
}

static void judge_triangles(void *context, job_range range)
{
    const survey *survey = context;
    probe probe = {.survey = survey,
                   .cutter = {.is_small = is_small, .visit = judge_cell, .context = &probe}};
    for (size_t i = range.begin; i < range.end && !probe.findings.is_out_of_memory; i++) {
        probe.triangle = survey->tree->items[i];
        const thinness thinness = judge_triangle(&probe);
        survey->thinness[probe.triangle] = (uint8_t)thinness;
        if (thinness != NOT_THIN)
            probe.findings.thin_area += thinness == ALL_THIN ? probe.area : probe.thin_area;
    }
    LIST_FREE(probe.crossings);
    LIST_FREE(probe.cutter.segments);
    survey->findings[range.job] = probe.findings;
}

bool walls_measure(walls *walls, arena *arena, const box_tree *triangles, const shells *shells,
                   double min_wall, pool *pool)
{
    assert(min_wall > 0 && shells->count > 0);
    *walls = (struct walls){.thinness = arena_allocate(arena, triangles->item_count, 1)};
    const uint32_t job_count = job_count_for(triangles->item_count, JOB_SIZE);
    const double size = box_tree_diagonal(triangles), gap = fmin(ROUNDING * size, 1e-3 * min_wall);
    survey survey = {
        .tree = triangles,
        .shells = shells,
        .near = START_DEPTH * size,
        .far = fmin(min_wall, 2 * size) - gap,
        .gap = gap,
        .thinness = walls->thinness,
        .findings = arena_zeroed(arena, job_count, sizeof(findings)),
    };
    if (arena->has_failed)
        return false;
    for (uint32_t i = 0; i < shells->count; i++)
        survey.small_area += SMALL_SHARE * shells->items[i].area;
    pool_run_ranges(pool, triangles->item_count, JOB_SIZE, judge_triangles, &survey);
    for (findings *found = survey.findings; found < survey.findings + job_count; found++) {
        arena->has_failed |= found->is_out_of_memory;
        ARENA_APPEND(arena, walls->pieces, found->pieces.items, found->pieces.count);
        walls->thin_area += found->thin_area;
        LIST_FREE(found->pieces);
    }
    if (walls->thin_area < SPECK_SIZE * SPECK_SIZE * survey.far * survey.far) {
        memset(walls->thinness, NOT_THIN, triangles->item_count);
        walls->pieces.count = 0;
        walls->thin_area = 0;
    }
    return !arena->has_failed;
}
