#include "model/section.h"

#include "mesh/weld.h"
#include "model/pose.h"

#include <float.h>

// The bits that coarsen() drops from a double, and the relative error that is left.
enum { DROPPED_BITS = 12 };
static const double COARSE_EPSILON = DBL_EPSILON * (1 << DROPPED_BITS);

// How far an instance's floats may put a point of the plane from it. Across an axis, all those
// points have the same coordinate; a slanted plane also has the error of the other two.
static double rounding_in_plane(const placement *placement, const section_plane *plane)
{
    const affine from_floats = placement_from_floats(placement);
    const vector normal = affine_transposed(&from_floats, plane->normal);
    const bool is_slanted = (normal.x != 0) + (normal.y != 0) + (normal.z != 0) > 1;
    const double reach = is_slanted ? vector_box_reach(normal, placement->geometry->bulk_size)
                                    : fabs(section_height(plane, from_floats.origin));
    return 2 * FLT_EPSILON * reach +
           COARSE_EPSILON * vector_box_reach(plane->normal, vector_absolute(from_floats.origin));
}

static double gap_to(const section_plane *plane, tumble_bounds box)
{
    return fabs(section_height(plane, bounds_center(box))) - bounds_reach(box, plane->normal);
}

section_plane section_plane_of(const pose *pose, const double coefficients[4])
{
    // Dividing by the largest first keeps the squares of 1e200 and 1e-200 in range.
    const vector given = vector_from(coefficients);
    const double largest = fmax(fabs(given.x), fmax(fabs(given.y), fabs(given.z)));
    if (!(largest > 0))
        return (section_plane){0};
    const vector scaled = {given.x / largest, given.y / largest, given.z / largest};
    section_plane plane = {vector_normalize(scaled),
                           coefficients[3] / largest / vector_length(scaled)};

    double shift = 0;
    for (uint32_t i = 0; i < pose->placement_count; i++) {
        const double rounding = rounding_in_plane(&pose->placements[i], &plane);
        if (rounding > shift && gap_to(&plane, pose->placements[i].bounds) <= rounding)
            shift = rounding;
    }
    plane.offset += shift;
    return plane;
}

// Closed loops, found by a depth-first walk. A step that returns to the path closes a loop, and a
// dead end is dropped.

#define NONE UINT32_MAX

typedef enum fate { UNSEEN, DROPPED, KEPT, TURNED } fate;

// End 2s is where segment s starts, and end 2s + 1 where it stops. A node is a place where ends
// meet, and has the number of the first of them.
typedef struct graph {
    loop_segment *segments;
    uint32_t *node_of_end;
    uint32_t *first_end; // Two lists a node: the segments that start there, and those that stop.
    uint32_t *next_end;
    uint32_t *depth_of_node; // NONE when it is off the path.
    uint32_t *path;          // The end by which each step left its node.
    uint32_t *fates;
} graph;

static uint32_t first_unseen(const graph *graph, uint32_t *list)
{
    while (*list != NONE && graph->fates[*list / 2] != UNSEEN)
        *list = graph->next_end[*list];
    return *list;
}

// Keeps the direction of the last step where it can, which tells touching solids apart. Going
// straight back, along a face that is there twice, comes last.
static uint32_t choose_end(const graph *graph, uint32_t node, uint32_t depth)
{
    const uint32_t last = depth ? graph->path[depth - 1] : 0;
    const uint32_t came_from = depth ? graph->node_of_end[last] : NONE;
    uint32_t way_back = NONE;
    for (uint32_t turn = 0; turn < 2; turn++) {
        uint32_t end = first_unseen(graph, &graph->first_end[2 * node + (last + turn) % 2]);
        if (end != NONE && graph->node_of_end[end ^ 1] == came_from) {
            way_back = end;
            end = first_unseen(graph, &graph->next_end[end]);
        }
        if (end != NONE)
            return end;
    }
    return way_back;
}

static void keep_loop(const graph *graph, const uint32_t *steps, uint32_t count)
{
    double lengths[2] = {0}; // Walked forward, and backward.
    for (uint32_t i = 0; i < count; i++) {
        const vector *ends = graph->segments[steps[i] / 2].ends;
        lengths[steps[i] % 2] += vector_length(vector_subtract(ends[1], ends[0]));
    }
    const uint32_t majority = lengths[1] > lengths[0];
    for (uint32_t i = 0; i < count; i++) {
        graph->fates[steps[i] / 2] = steps[i] % 2 == majority ? KEPT : TURNED;
        if (i > 0)
            graph->depth_of_node[graph->node_of_end[steps[i]]] = NONE;
    }
}

static void walk_from(const graph *graph, uint32_t node)
{
    uint32_t depth = 0;
    for (;;) {
        graph->depth_of_node[node] = depth;
        const uint32_t end = choose_end(graph, node, depth);
        if (end == NONE) {
            graph->depth_of_node[node] = NONE;
            if (depth == 0)
                return;
            node = graph->node_of_end[graph->path[--depth]];
            continue;
        }
        graph->fates[end / 2] = DROPPED; // Until a loop claims it.
        graph->path[depth++] = end;
        node = graph->node_of_end[end ^ 1];
        const uint32_t loop_start = graph->depth_of_node[node];
        if (loop_start != NONE) {
            keep_loop(graph, graph->path + loop_start, depth - loop_start);
            depth = loop_start;
        }
    }
}

static size_t gather_kept(const graph *graph, size_t count)
{
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        const loop_segment segment = graph->segments[i];
        if (graph->fates[i] == KEPT)
            graph->segments[kept_count++] = segment;
        else if (graph->fates[i] == TURNED)
            graph->segments[kept_count++] =
                (loop_segment){{segment.ends[1], segment.ends[0]}, segment.tag};
    }
    return kept_count;
}

// Removes the segments that are in no loop, and turns those that run against most of their loop.
// Segments join where their ends are equal. Returns false when out of memory.
static bool loops_keep_closed(loop_segment *segments, size_t *count)
{
    if (*count > UINT32_MAX / 4)
        return false;
    const size_t end_count = 2 * *count;
    SCOPED_FREE vector *ends = memory_allocate(end_count, sizeof *ends);
    for (size_t end = 0; ends && end < end_count; end++)
        ends[end] = segments[end / 2].ends[end % 2];
    SCOPED_FREE uint32_t *nodes =
        ends ? weld_doubles((const double *)ends, 3, (uint32_t)end_count, NULL) : NULL;
    SCOPED_FREE uint32_t *words = memory_allocate(end_count, sizeof(uint32_t[6]));
    if (!nodes || !words)
        return false;
    memset(words, 0xff, end_count * sizeof(uint32_t[6]));
    const graph graph = {
        .segments = segments,
        .node_of_end = nodes,
        .next_end = words,
        .depth_of_node = words + end_count,
        .path = words + 2 * end_count,
        .fates = memset(words + 3 * end_count, UNSEEN, *count * sizeof *words),
        .first_end = words + 4 * end_count,
    };
    for (uint32_t end = 0; end < end_count; end++) {
        uint32_t *list = &graph.first_end[2 * nodes[end] + end % 2];
        graph.next_end[end] = *list;
        *list = end;
    }
    for (size_t i = 0; i < *count; i++)
        if (graph.fates[i] == UNSEEN)
            walk_from(&graph, graph.node_of_end[2 * i]);
    *count = gather_kept(&graph, *count);
    return true;
}

// Cutting the triangles

typedef struct cutter {
    section *section;
    const bool *hidden_parts;
    bool is_out_of_memory;
} cutter;

static bool straddles(void *context, tumble_bounds box)
{
    const cutter *cutter = context;
    const double rounding =
        COARSE_EPSILON * (vector_length(bounds_center(box)) + vector_length(bounds_size(box)));
    return gap_to(&cutter->section->plane, box) <= rounding;
}

// Drops the last bits, so that corners which differ only by an exporter's or a transform's rounding
// still close a loop.
static double coarsen(double coordinate)
{
    uint64_t bits;
    memcpy(&bits, &coordinate, sizeof bits);
    bits = (bits + (1u << (DROPPED_BITS - 1))) >> DROPPED_BITS << DROPPED_BITS;
    memcpy(&coordinate, &bits, sizeof bits);
    return coordinate;
}

// Always from the kept end, so that an edge's two triangles get the very same point.
static vector crossing(const vector *points, const double *heights, uint32_t kept, uint32_t removed)
{
    return vector_between(points[kept], points[removed],
                          heights[kept] / (heights[kept] - heights[removed]));
}

// A corner in the plane counts as kept, so a triangle is crossed at two edges or at none.
static bool cut_triangle(const vector *points, const double *heights, uint32_t element,
                         bool is_mirrored, vector ends[2])
{
    bool is_cut = false;
    for (uint32_t corner = 0; corner < 3; corner++) {
        const uint32_t a = element_corner(element, corner);
        const uint32_t b = element_corner(element, (corner + 1) % 3);
        if ((heights[a] > 0) == (heights[b] > 0))
            continue;
        is_cut = true;
        if (heights[a] > 0)
            ends[is_mirrored] = crossing(points, heights, b, a);
        else
            ends[!is_mirrored] = crossing(points, heights, a, b);
    }
    return is_cut && !vector_equal(ends[0], ends[1]);
}

static void cut_cluster(void *context, const placement *placement, const cluster *cluster)
{
    cutter *cutter = context;
    section *section = cutter->section;
    if (cluster_element_kind(cluster) != TRIANGLES)
        return;
    if (!ITEMS_RESERVE(section->segments, section->segment_capacity,
                       section->segment_count + cluster->element_count)) {
        cutter->is_out_of_memory = true;
        return;
    }
    loop_segment *segments = section->segments;

    vector points[CLUSTER_MAX_VERTICES];
    double heights[CLUSTER_MAX_VERTICES] = {0};
    for (uint32_t i = 0; i < cluster->vertex_count; i++) {
        const vector point = placement_position(placement, cluster, i);
        points[i] = (vector){coarsen(point.x), coarsen(point.y), coarsen(point.z)};
        heights[i] = section_height(&section->plane, points[i]);
    }
    const geometry *geometry = placement->geometry;
    const bool is_mirrored = placement_is_mirrored(placement);
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        const uint32_t part = placement_part(placement, cluster, i);
        if (cutter->hidden_parts && cutter->hidden_parts[part])
            continue;
        const uint64_t material = placement_material(placement, cluster, i);
        loop_segment segment = {.tag = material << 32 | part};
        const uint32_t element = geometry_elements(geometry, cluster)[i];
        if (cut_triangle(points, heights, element, is_mirrored, segment.ends))
            segments[section->segment_count++] = segment;
    }
}

bool section_find(section *section, const pose *pose, const double coefficients[4],
                  const bool *hidden_parts)
{
    section->plane = section_plane_of(pose, coefficients);
    section->segment_count = 0;
    if (vector_length(section->plane.normal) == 0)
        return true;
    cutter cutter = {section, hidden_parts, false};
    pose_visit_clusters(pose, straddles, cut_cluster, &cutter);
    return !cutter.is_out_of_memory &&
           loops_keep_closed(section->segments, &section->segment_count);
}

// Counts, with their directions, the segments that cross a half-line from the point.
bool section_covers(const section *section, vector point)
{
    const vector along = vector_perpendicular(section->plane.normal);
    const vector across = vector_cross(section->plane.normal, along);
    int64_t winding = 0;
    for (size_t i = 0; i < section->segment_count; i++) {
        const vector a = vector_subtract(section->segments[i].ends[0], point);
        const vector b = vector_subtract(section->segments[i].ends[1], point);
        const double a_across = vector_dot(a, across), b_across = vector_dot(b, across);
        if ((a_across > 0) == (b_across > 0))
            continue;
        const double turn = vector_dot(a, along) * b_across - vector_dot(b, along) * a_across;
        if ((turn > 0) == (b_across > 0))
            winding += b_across > 0 ? 1 : -1;
    }
    return winding != 0;
}

void section_free(section *section)
{
    free(section->segments);
    *section = (struct section){0};
}
