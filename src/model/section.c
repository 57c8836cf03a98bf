#include "model/section.h"

#include "os/memory.h"

#include <float.h>

// How far floats may put a point of the plane from it. Across an axis, all those points have the
// same coordinate; a slanted plane also has the error of the other two.
static double rounding_in_plane(const tumble_model *model, vector normal, double offset)
{
    const vector size =
        vector_subtract(vector_from(model->bounds.max), vector_from(model->bounds.min));
    const bool is_slanted = fmax(fabs(normal.x), fmax(fabs(normal.y), fabs(normal.z))) < 1;
    return 2 * FLT_EPSILON * (is_slanted ? vector_box_reach(normal, size) : fabs(offset));
}

section_plane section_plane_of(const tumble_model *model, const double coefficients[4])
{
    // Dividing by the largest first keeps the squares of 1e200 and 1e-200 in range.
    const vector given = vector_from(coefficients);
    const double largest = fmax(fabs(given.x), fmax(fabs(given.y), fabs(given.z)));
    if (!(largest > 0))
        return (section_plane){0};
    const vector scaled = {given.x / largest, given.y / largest, given.z / largest};
    const vector normal = vector_normalize(scaled);
    const double offset = coefficients[3] / largest / vector_length(scaled);

    const vector origin = vector_from(model->origin);
    const double local_offset = offset - vector_dot(normal, origin);
    return (section_plane){normal, local_offset + rounding_in_plane(model, normal, local_offset)};
}

static bool straddles(const section_plane *plane, const cluster_bounds *bounds)
{
    const vector center = vector_from_floats(bounds->center);
    const double reach = vector_box_reach(plane->normal, vector_from_floats(bounds->half_size));
    const double rounding = FLT_EPSILON * (reach + vector_length(center));
    return fabs(section_height(plane, center)) <= reach + rounding;
}

// Always from the kept end, so that an edge's two triangles get the very same point.
static vector crossing(const vertex *vertices, const double *heights, uint32_t kept,
                       uint32_t removed)
{
    const vector from = vector_from_floats(vertices[kept].position);
    const vector to = vector_from_floats(vertices[removed].position);
    const double fraction = heights[kept] / (heights[kept] - heights[removed]);
    return vector_add(from, vector_scale(vector_subtract(to, from), fraction));
}

// A corner in the plane counts as kept, so a triangle is crossed at two edges or at none.
static bool cut_triangle(const vertex *vertices, const double *heights, uint32_t element,
                         vector ends[2])
{
    bool is_cut = false;
    for (uint32_t corner = 0; corner < 3; corner++) {
        const uint32_t a = element_corner(element, corner);
        const uint32_t b = element_corner(element, (corner + 1) % 3);
        if ((heights[a] > 0) == (heights[b] > 0))
            continue;
        is_cut = true;
        if (heights[a] > 0)
            ends[0] = crossing(vertices, heights, b, a);
        else
            ends[1] = crossing(vertices, heights, a, b);
    }
    return is_cut && vector_length(vector_subtract(ends[1], ends[0])) > 0;
}

static bool cut_cluster(section *section, const tumble_model *model, const cluster *cluster,
                        const bool *hidden_parts)
{
    loop_segment *segments =
        memory_grow(section->segments, &section->segment_capacity,
                    section->segment_count + cluster->element_count, sizeof *segments);
    if (!segments)
        return false;
    section->segments = segments;

    const vertex *vertices = model->vertices + cluster->first_vertex;
    double heights[CLUSTER_MAX_VERTICES] = {0};
    for (uint32_t i = 0; i < cluster->vertex_count; i++)
        heights[i] = section_height(&section->plane, vector_from_floats(vertices[i].position));

    for (uint32_t i = 0; i < cluster->element_count; i++) {
        const surface *surface = model_surface(model, cluster, i);
        if (hidden_parts && hidden_parts[surface->part])
            continue;
        loop_segment segment = {.tag = (uint32_t)(surface - model->surfaces)};
        const uint32_t element = model->elements[cluster->first_element + i];
        if (cut_triangle(vertices, heights, element, segment.ends))
            segments[section->segment_count++] = segment;
    }
    return true;
}

bool section_find(section *section, const tumble_model *model, const double coefficients[4],
                  const bool *hidden_parts)
{
    section->plane = section_plane_of(model, coefficients);
    section->segment_count = 0;
    if (vector_length(section->plane.normal) == 0)
        return true;
    for (uint32_t i = 0; i < model->cluster_count; i++) {
        const cluster *cluster = &model->clusters[i];
        if (cluster_element_kind(cluster) == TRIANGLES &&
            straddles(&section->plane, &model->cluster_bounds[i]) &&
            !cut_cluster(section, model, cluster, hidden_parts))
            return false;
    }
    return loops_keep_closed(section->segments, &section->segment_count, &section->scratch);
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
    free(section->scratch.words);
    *section = (struct section){0};
}
