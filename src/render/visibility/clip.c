// Sutherland and Hodgman, "Reentrant Polygon Clipping" (1974), before the division by w. Few
// triangles come here: the guard band is so much wider than a tile that crossing the picture's
// edge is no reason to.
#include "render/passes/stages.h"

#include <math.h>

typedef struct clip_vertex {
    double x, y, z, w;
    double section, near; // How far past the section, and how far inside the near plane.
    int32_t original;     // Its number in the scratch, or -1 if clipping made it.
} clip_vertex;

static clip_vertex vertex_from(const view *view, const raster_scratch *scratch, uint32_t number)
{
    const double near = view->is_orthographic ? (double)view->near_z - scratch->z[number]
                                              : (double)scratch->w[number] - NEAR_W;
    return (clip_vertex){scratch->x[number],
                         scratch->y[number],
                         scratch->z[number],
                         scratch->w[number],
                         scratch->section_distances[number],
                         near,
                         (int32_t)number};
}

// Negative outside.
static double distance_inside(const clip_vertex *vertex, uint32_t plane)
{
    const double guard = vertex->w * GUARD_BAND;
    const double distances[CLIP_PLANE_COUNT] = {
        -vertex->section,  vertex->near,      guard - vertex->x,
        guard + vertex->x, guard - vertex->y, guard + vertex->y,
    };
    return distances[plane];
}

// Always from the inside vertex, so that both triangles on an edge get the very same point.
static clip_vertex crossing(const clip_vertex *inside, const clip_vertex *outside, uint32_t plane)
{
    const double from = distance_inside(inside, plane);
    const double t = from / (from - distance_inside(outside, plane));
    return (clip_vertex){
        inside->x + t * (outside->x - inside->x),
        inside->y + t * (outside->y - inside->y),
        inside->z + t * (outside->z - inside->z),
        inside->w + t * (outside->w - inside->w),
        inside->section + t * (outside->section - inside->section),
        inside->near + t * (outside->near - inside->near),
        .original = -1,
    };
}

static int32_t snap(double pixels)
{
    // Written so that a NaN is caught too.
    const double limited = pixels > -GUARD_BAND ? pixels : -GUARD_BAND;
    return (int32_t)lrint((limited < GUARD_BAND ? limited : GUARD_BAND) * SUBPIXELS);
}

static projected_vertex project(const frame *frame, const tile *tile, const clip_vertex *vertex)
{
    // Unclipped neighbours share this one, and rounding it afresh could open a crack.
    if (vertex->original >= 0)
        return tile->scratch.vertices[vertex->original];
    projected_vertex projected = {
        .x = snap(vertex->x / vertex->w) + frame->view.axis_x - tile->x * SUBPIXELS,
        .y = snap(vertex->y / vertex->w) + frame->view.axis_y - tile->y * SUBPIXELS,
        .depth = (float)(vertex->z / vertex->w),
    };
    projected.cell =
        cell_of(splat_int(projected.x), splat_int(projected.y), tile->width, tile->height)[0];
    return projected;
}

static uint32_t clip_to_plane(clip_vertex *polygon, uint32_t count, uint32_t plane)
{
    bool is_inside[CLIPPED_MAX_CORNERS], is_all_inside = true;
    for (uint32_t i = 0; i < count; i++)
        is_all_inside &= is_inside[i] = distance_inside(&polygon[i], plane) >= 0;
    if (is_all_inside)
        return count;

    clip_vertex kept[2 * CLIPPED_MAX_CORNERS];
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t next = i + 1 < count ? i + 1 : 0;
        if (is_inside[i])
            kept[kept_count++] = polygon[i];
        if (is_inside[i] != is_inside[next])
            kept[kept_count++] = is_inside[i] ? crossing(&polygon[i], &polygon[next], plane)
                                              : crossing(&polygon[next], &polygon[i], plane);
    }
    // Only a sliver that rounding has made concave can gain more corners than there are planes.
    if (kept_count > CLIPPED_MAX_CORNERS)
        return 0;
    memcpy(polygon, kept, kept_count * sizeof *kept);
    return kept_count;
}

uint32_t clip_triangle(const frame *frame, const tile *tile, uint32_t element,
                       projected_vertex corners[CLIPPED_MAX_CORNERS])
{
    clip_vertex polygon[CLIPPED_MAX_CORNERS];
    uint32_t count = 3;
    for (uint32_t i = 0; i < count; i++)
        polygon[i] = vertex_from(&frame->view, &tile->scratch, element_corner(element, i));
    for (uint32_t plane = 0; plane < CLIP_PLANE_COUNT; plane++)
        count = clip_to_plane(polygon, count, plane);
    for (uint32_t i = 0; i < count; i++)
        corners[i] = project(frame, tile, &polygon[i]);
    return count;
}

uint32_t clip_line(const frame *frame, const tile *tile, uint32_t from, uint32_t to,
                   projected_vertex ends[2])
{
    clip_vertex a = vertex_from(&frame->view, &tile->scratch, from);
    clip_vertex b = vertex_from(&frame->view, &tile->scratch, to);
    for (uint32_t plane = 0; plane < CLIP_PLANE_COUNT; plane++) {
        const bool keeps_a = distance_inside(&a, plane) >= 0;
        const bool keeps_b = distance_inside(&b, plane) >= 0;
        if (!keeps_a && !keeps_b)
            return 0;
        if (!keeps_a)
            a = crossing(&b, &a, plane);
        if (!keeps_b)
            b = crossing(&a, &b, plane);
    }
    ends[0] = project(frame, tile, &a);
    ends[1] = project(frame, tile, &b);
    return 2;
}
