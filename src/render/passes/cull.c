// Finds where each cluster falls in the picture, one cluster a lane. A cluster is dropped when it
// is out of view, faces away, or is so small that it misses every pixel centre.
#include "render/passes/stages.h"

#include <float.h>
#include <math.h>

enum { BOX_CORNERS = 8 };

// The range of x/w or y/w over a box.
typedef struct extent {
    floats low, high;
} extent;

// One row of the projection, at each corner of a box.
INLINE void apply_to_corners(floats corners[BOX_CORNERS], const float row[4], columns center,
                             columns half_size)
{
    const floats middle = apply_row(row, center.x, center.y, center.z);
    const floats x = half_size.x * row[0], y = half_size.y * row[1], z = half_size.z * row[2];
    for (uint32_t i = 0; i < BOX_CORNERS; i++)
        corners[i] = middle + (i & 1 ? x : -x) + (i & 2 ? y : -y) + (i & 4 ? z : -z);
}

// How far a row's value can be from that at the box's centre.
INLINE floats reach_along(const float row[4], columns half_size)
{
    return absolute(half_size.x * row[0]) + absolute(half_size.y * row[1]) +
           absolute(half_size.z * row[2]);
}

// After Blinn, "Calculating Screen Coverage" (1996). The corners in front of the eye give the
// extent. One behind it that is outside the plane through an end opens that end.
INLINE extent project_extent(const floats *x, const floats *w, const floats *inverse_w,
                             bool may_pass_eye)
{
    const floats beyond = splat(4 * GUARD_BAND);
    extent front = {beyond, -beyond};
    for (uint32_t i = 0; i < BOX_CORNERS; i++) {
        const mask is_in_front = less(splat(0), w[i]);
        const floats projected = x[i] * inverse_w[i];
        front.low = choose(is_in_front, minimum(projected, front.low), front.low);
        front.high = choose(is_in_front, maximum(projected, front.high), front.high);
    }
    extent whole = front;
    for (uint32_t i = 0; may_pass_eye && i < BOX_CORNERS; i++) {
        const mask is_behind = negate(less(splat(0), w[i]));
        whole.low = choose(is_behind & less(x[i], front.low * w[i]), -beyond, whole.low);
        whole.high = choose(is_behind & less(front.high * w[i], x[i]), beyond, whole.high);
    }
    return whole;
}

// The first pixel whose centre is past `position`.
INLINE ints next_pixel(floats position, int32_t axis, int32_t size)
{
    return to_ints(clamp(position + ((float)axis / SUBPIXELS + 1), 0, (float)size));
}

// The test of Shirman and Abi-Ezzi's cone of normals, made safe for any point in a sphere.
INLINE mask faces_away(const view *view, columns center, floats radius, columns cone)
{
    const float *eye = view->eye;
    const floats x = center.x * eye[3] - eye[0], y = center.y * eye[3] - eye[1],
                 z = center.z * eye[3] - eye[2];
    const floats along_axis = x * cone.x + y * cone.y + z * cone.z - radius * eye[3];
    return less(splat(0), along_axis) &
           less((x * x + y * y + z * z) * (cone.w * cone.w), along_axis * along_axis);
}

// Lines and points spread past their vertices, and any vertex moves when it snaps.
static float pixel_margin(const frame *frame)
{
    const bool is_all_filled = is_style_filled(frame) && !frame->has_lines;
    return (is_all_filled ? 0 : frame->point_size) + 2.0f / SUBPIXELS;
}

static void cull_clusters(const frame *frame, uint32_t first)
{
    const view *view = &frame->view;
    const cluster_bounds *bounds = frame->model->cluster_bounds + first;
    columns center = load_rows(bounds, lane_numbers() * 3);
    columns half_size = load_rows(bounds, lane_numbers() * 3 + 1);
    const floats section_middle = apply_row(frame->section, center.x, center.y, center.z);
    center = (columns){center.x - view->pivot[0], center.y - view->pivot[1],
                       center.z - view->pivot[2], center.w};
    const floats rounding =
        (absolute(center.x) + absolute(center.y) + absolute(center.z) + half_size.w) * 1e-6f;
    half_size = (columns){half_size.x + rounding, half_size.y + rounding, half_size.z + rounding,
                          half_size.w + rounding};

    floats x[BOX_CORNERS], y[BOX_CORNERS], w[BOX_CORNERS], inverse_w[BOX_CORNERS];
    apply_to_corners(x, view->x, center, half_size);
    apply_to_corners(y, view->y, center, half_size);
    apply_to_corners(w, view->w, center, half_size);
    floats least_w = w[0], most_w = w[0];
    for (uint32_t i = 0; i < BOX_CORNERS; i++) {
        inverse_w[i] = 1 / w[i];
        least_w = minimum(least_w, w[i]);
        most_w = maximum(most_w, w[i]);
    }
    const mask passes_near_plane = less(least_w, splat(NEAR_W));
    const extent across = project_extent(x, w, inverse_w, any(passes_near_plane));
    const extent down = project_extent(y, w, inverse_w, any(passes_near_plane));
    const float margin = pixel_margin(frame);
    const ints left = next_pixel(across.low - margin, view->axis_x, frame->width);
    const ints right = next_pixel(across.high + margin, view->axis_x, frame->width);
    const ints top = next_pixel(down.low - margin, view->axis_y, frame->height);
    const ints bottom = next_pixel(down.high + margin, view->axis_y, frame->height);

    const floats spread = maximum(maximum(-across.low, across.high), maximum(-down.low, down.high));
    const floats middle_z = apply_row(view->z, center.x, center.y, center.z);
    const floats reach_z = reach_along(view->z, half_size), most_z = middle_z + reach_z;
    mask needs_clipping = passes_near_plane | less(splat(view->near_z), most_z) |
                          negate(less(spread, splat(GUARD_BAND - 1)));
    mask is_seen = first_lanes(frame->model->cluster_count - first) & less(left, right) &
                   less(top, bottom) & less(splat(NEAR_W), most_w) &
                   less(middle_z - reach_z, splat(view->near_z));
    if (frame->has_section) {
        const floats reach =
            reach_along(frame->section, half_size) + fabsf(frame->section[3]) * 1e-6f;
        needs_clipping |= less(-reach, section_middle);
        is_seen &= negate(less(reach, section_middle));
    }
    const mask is_back =
        faces_away(view, center, half_size.w, load_rows(bounds, lane_numbers() * 3 + 2));
    if (frame->look.cull_back_faces)
        is_seen &= negate(is_back);

    const footprints *out = &frame->footprints;
    const ints none = splat_int(0), far_off = splat_int(INT32_MAX);
    store_ints(out->clusters.left + first, choose(is_seen, left, far_off));
    store_ints(out->clusters.top + first, choose(is_seen, top, far_off));
    store_ints(out->clusters.right + first, choose(is_seen, right, none));
    store_ints(out->clusters.bottom + first, choose(is_seen, bottom, none));
    floats nearest = most_z / maximum(least_w, splat(NEAR_W)) * (1 + 8 * FLT_EPSILON);
    if (frame->has_lines)
        nearest += frame->line_lift * (view->is_orthographic ? splat(1) : nearest);
    store_floats(out->nearest + first, nearest);
    store_ints(out->flags + first,
               choose(is_back, splat_int(FOOTPRINT_FACES_AWAY), none) |
                   choose(needs_clipping, splat_int(FOOTPRINT_NEEDS_CLIPPING), none));
}

static void drop(const rectangles *rectangles, uint32_t number)
{
    rectangles->left[number] = rectangles->top[number] = INT32_MAX;
    rectangles->right[number] = rectangles->bottom[number] = 0;
}

static void bound_group(const footprints *footprints, uint32_t group)
{
    const rectangles *clusters = &footprints->clusters;
    int32_t left = INT32_MAX, top = INT32_MAX, right = 0, bottom = 0;
    for (size_t i = (size_t)group * GROUP_SIZE; i < (size_t)(group + 1) * GROUP_SIZE; i++) {
        left = clusters->left[i] < left ? clusters->left[i] : left;
        top = clusters->top[i] < top ? clusters->top[i] : top;
        right = clusters->right[i] > right ? clusters->right[i] : right;
        bottom = clusters->bottom[i] > bottom ? clusters->bottom[i] : bottom;
    }
    footprints->groups.left[group] = left;
    footprints->groups.top[group] = top;
    footprints->groups.right[group] = right;
    footprints->groups.bottom[group] = bottom;
}

static bool is_never_drawn(const frame *frame, const cluster *cluster)
{
    if (cluster->kind == CLUSTER_INVISIBLE && is_style_filled(frame))
        return true;
    return cluster->surface != MIXED_SURFACES &&
           is_hidden(frame, &frame->model->surfaces[cluster->surface]);
}

void cull_group(const frame *frame, uint32_t group)
{
    const tumble_model *model = frame->model;
    const job_range range = job_range_of(group, GROUP_SIZE, model->cluster_count);
    for (uint32_t first = (uint32_t)range.begin; first < range.end; first += LANES)
        cull_clusters(frame, first);
    for (uint32_t i = (uint32_t)range.end; i % GROUP_SIZE; i++)
        drop(&frame->footprints.clusters, i);
    const bool may_skip = frame->look.hidden_parts || model->has_invisible_faces;
    for (uint32_t i = (uint32_t)range.begin; may_skip && i < range.end; i++)
        if (is_never_drawn(frame, &model->clusters[i]))
            drop(&frame->footprints.clusters, i);
    bound_group(&frame->footprints, group);
}
