#include "model/section.h"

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
