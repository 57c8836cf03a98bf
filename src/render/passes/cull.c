// Finds where each cluster falls in the picture, one cluster a lane. A cluster is dropped when it
// is out of view, faces away, or is so small as to miss every pixel centre.
#include "render/passes/stages.h"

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
#pragma GCC unroll 8
    for (uint32_t i = 0; i < BOX_CORNERS; i++)
        corners[i] = middle + (i & 1 ? x : -x) + (i & 2 ? y : -y) + (i & 4 ? z : -z);
}

// How far a row's value, anywhere in a box, can be from its value at the box's centre.
INLINE floats reach_along(const float row[4], columns half_size)
{
    return absolute(half_size.x * row[0]) + absolute(half_size.y * row[1]) +
           absolute(half_size.z * row[2]);
}

// After Blinn, "Calculating Screen Coverage" (1996). The corners in front of the eye give the
// extent. A corner behind the eye that is outside the plane through one end makes that end
// unbounded.
INLINE extent project_extent(const floats *x, const floats *w, const floats *inverse_w,
                             bool may_pass_eye)
{
    const floats beyond = splat(4 * GUARD_BAND);
    extent front = {beyond, -beyond};
#pragma GCC unroll 8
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
INLINE mask faces_away(const draw_instance *instance, vec3 center, floats radius, columns cone)
{
    const vec3 to_eye = direction_to_eye(instance, center);
    const floats along_axis =
        -exact_dot(to_eye, (vec3){cone.x, cone.y, cone.z}) - radius * instance->eye[3];
    return less(splat(0), along_axis) &
           less(exact_dot(to_eye, to_eye) * (cone.w * cone.w), along_axis * along_axis);
}

// Lines and points spread past their vertices, and any vertex moves when it snaps.
INLINE floats pixel_margin(const frame *frame, const draw_instance *instance, floats nearest)
{
    const bool is_all_filled = is_style_filled(frame) && !frame->has_lines;
    return (is_all_filled ? splat(0) : point_size_at(frame, instance, nearest)) + 2.0f / SUBPIXELS;
}

// Where some clusters fall in the picture, one a lane.
typedef struct screen_boxes {
    ints left, top, right, bottom;
    floats nearest, farthest;
    mask is_seen, needs_clipping, faces_away;
} screen_boxes;

// `center` is measured from the instance's pivot.
INLINE void project_boxes(screen_boxes *out, const frame *frame, const draw_instance *instance,
                          columns center, columns half_size)
{
    const view *view = &frame->view;
    floats x[BOX_CORNERS], y[BOX_CORNERS], w[BOX_CORNERS], inverse_w[BOX_CORNERS];
    apply_to_corners(x, instance->x, center, half_size);
    apply_to_corners(y, instance->y, center, half_size);
    apply_to_corners(w, instance->w, center, half_size);
    floats least_w = w[0], most_w = w[0];
#pragma GCC unroll 8
    for (uint32_t i = 0; i < BOX_CORNERS; i++) {
        inverse_w[i] = 1 / w[i];
        least_w = minimum(least_w, w[i]);
        most_w = maximum(most_w, w[i]);
    }
    const mask passes_near_plane = less(least_w, splat(NEAR_W));
    const extent across = project_extent(x, w, inverse_w, any(passes_near_plane));
    const extent down = project_extent(y, w, inverse_w, any(passes_near_plane));
    const floats middle_z = apply_row(instance->z, center.x, center.y, center.z);
    const floats reach_z = reach_along(instance->z, half_size), most_z = middle_z + reach_z;
    const floats nearest = most_z / maximum(least_w, splat(NEAR_W));
    const floats margin = pixel_margin(frame, instance, nearest);
    out->left = next_pixel(across.low - margin, view->axis_x, frame->width);
    out->right = next_pixel(across.high + margin, view->axis_x, frame->width);
    out->top = next_pixel(down.low - margin, view->axis_y, frame->height);
    out->bottom = next_pixel(down.high + margin, view->axis_y, frame->height);

    const floats spread = maximum(maximum(-across.low, across.high), maximum(-down.low, down.high));
    out->needs_clipping = passes_near_plane | less(splat(view->near_z), most_z) |
                          negate(less(spread, splat(GUARD_BAND - 1)));
    out->is_seen = less(out->left, out->right) & less(out->top, out->bottom) &
                   less(splat(NEAR_W), most_w) & less(middle_z - reach_z, splat(view->near_z));

    // The nearest depth leaves room for a tie, which the cluster might win.
    out->farthest = (middle_z - reach_z) / most_w;
    out->nearest = nearest + 2 * depth_rounding(instance, nearest);
    if (frame->has_lines)
        out->nearest += frame->line_lift * depth_scale(view, out->nearest);
}

static void find_screen_boxes(screen_boxes *out, const frame *frame, const draw_instance *instance,
                              uint32_t first, uint32_t count)
{
    // Spare lanes repeat the last cluster.
    lane_array offsets;
#pragma GCC unroll 16
    for (uint32_t lane = 0; lane < LANES; lane++)
        offsets.at[lane] = (lane < count ? lane : count - 1) *
                           (sizeof(cluster_bounds) / sizeof(quad) * ROW_OFFSET);
    const cluster_bounds *bounds = instance->geometry->cluster_bounds + first;
    columns center = load_rows_at(bounds->center, &offsets),
            half_size = load_rows_at(bounds->half_size, &offsets);
    const floats section_middle = apply_row(instance->section, center.x, center.y, center.z);
    const vec3 position = {center.x, center.y, center.z};
    const float *pivot = instance->pivot;
    center = (columns){center.x - pivot[0], center.y - pivot[1], center.z - pivot[2], center.w};
    const floats rounding =
        (absolute(center.x) + absolute(center.y) + absolute(center.z) + half_size.w) * 1e-6f;
    half_size = (columns){half_size.x + rounding, half_size.y + rounding, half_size.z + rounding,
                          half_size.w + rounding};

    project_boxes(out, frame, instance, center, half_size);
    out->is_seen &= first_lanes(count);
    if (frame->has_section) {
        const floats reach =
            reach_along(instance->section, half_size) + fabsf(instance->section[3]) * 1e-6f;
        out->needs_clipping |= less(-reach, section_middle);
        out->is_seen &= negate(less(reach, section_middle));
    }
    out->faces_away =
        faces_away(instance, position, half_size.w, load_rows_at(bounds->cone_axis, &offsets));
    if (frame->look.cull == TUMBLE_CULL_BACK)
        out->is_seen &= negate(out->faces_away);
}

static alpha_mode alpha_mode_of(const frame *frame, const draw_instance *instance,
                                const cluster *cluster)
{
    // In a scene of many small meshes, the way to the material is three cache misses.
    if (!frame->materials.uses_alpha || cluster->kind != TRIANGLES)
        return ALPHA_OPAQUE;
    const uint32_t slot = geometry_surface(instance->geometry, cluster, 0)->slot;
    return frame->materials.items[instance->materials[slot]]
        .alpha_modes[instance->geometry->has_alphas];
}

static bool is_never_drawn(const frame *frame, const draw_instance *instance,
                           const cluster *cluster, alpha_mode mode, bool faces_away)
{
    if (mode == ALPHA_INVISIBLE && is_style_filled(frame))
        return true;
    if (cluster->surface == MIXED_SURFACES)
        return false;
    const surface *surface = &instance->geometry->surfaces[cluster->surface];
    return (instance->hidden_parts && instance->hidden_parts[surface->part]) ||
           (faces_away &&
            frame->materials.items[instance->materials[surface->slot]].culls_back_faces);
}

static draw_phase phase_of(const frame *frame, alpha_mode mode, bool faces_away)
{
    if (mode == ALPHA_TRANSLUCENT && is_style_filled(frame))
        return PHASE_TRANSLUCENT;
    if (mode == ALPHA_CUTOUT)
        return PHASE_CUTOUT;
    return faces_away ? PHASE_BACK : PHASE_FRONT;
}

uint32_t cull_clusters(const frame *frame, uint32_t instance_number, uint32_t begin, uint32_t end,
                       uint32_t next_entry)
{
    const draw_list *list = &frame->list;
    const draw_instance *instance = &list->instances[instance_number];
    assert(end <= instance->geometry->cluster_count);
    for (uint32_t first = begin; first < end; first += LANES) {
        screen_boxes found;
        find_screen_boxes(&found, frame, instance, first, end - first);
        for (uint32_t seen = mask_bits(found.is_seen); seen;) {
            const uint32_t lane = next_lane(&seen);
            const cluster *cluster = &instance->geometry->clusters[first + lane];
            const bool faces_away = mask_bits(found.faces_away) >> lane & 1;
            const alpha_mode mode = alpha_mode_of(frame, instance, cluster);
            if (is_never_drawn(frame, instance, cluster, mode, faces_away))
                continue;
            list->entry_rectangles.left[next_entry] = found.left[lane];
            list->entry_rectangles.top[next_entry] = found.top[lane];
            list->entry_rectangles.right[next_entry] = found.right[lane];
            list->entry_rectangles.bottom[next_entry] = found.bottom[lane];
            list->entries[next_entry++] = (draw_entry){
                .instance = instance_number,
                .cluster = first + lane,
                .nearest = found.nearest[lane],
                .farthest = found.farthest[lane],
                .phase = (uint8_t)phase_of(frame, mode, faces_away),
                .is_opaque = mode == ALPHA_OPAQUE,
                .needs_clipping = mask_bits(found.needs_clipping) >> lane & 1,
            };
        }
    }
    return next_entry;
}
