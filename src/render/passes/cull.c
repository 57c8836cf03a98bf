// Finds where each cluster falls in the picture, one cluster a lane. A cluster is dropped when it
// is out of view, faces away, or is so small as to miss every pixel centre. Before that, the
// functions at the end do the like for whole placements, for swarms, and for the triangles of
// specks.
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

// The range of x/w or y/w over a box that is wholly in front of the eye. At any point of the box,
// x/w differs from the centre's value m by (x - m w) / w, and x - m w is linear.
INLINE extent bound_extent(const float row[4], const float w_row[4], columns center,
                           columns half_size, floats per_w, floats per_least_w)
{
    const floats middle = apply_row(row, center.x, center.y, center.z) * per_w;
    const floats reach = (absolute(row[0] - middle * w_row[0]) * half_size.x +
                          absolute(row[1] - middle * w_row[1]) * half_size.y +
                          absolute(row[2] - middle * w_row[2]) * half_size.z) *
                         per_least_w;
    return (extent){middle - reach, middle + reach};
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
    if (frame->look.style == TUMBLE_WIREFRAME && !frame->has_lines)
        return splat(1.25f * frame->line_width); // Past a slanting line's end, and to its side.
    return (is_all_filled ? splat(0) : point_size_at(frame, instance, nearest)) + 2.0f / SUBPIXELS;
}

// Where some clusters fall in the picture, one a lane.
typedef struct screen_boxes {
    ints left, top, right, bottom;
    floats nearest, farthest;
    mask is_seen, needs_clipping, faces_away;
} screen_boxes;

// The ranges of x/w, y/w and w over some boxes.
typedef struct box_ranges {
    extent across, down, w;
} box_ranges;

INLINE void project_corners(box_ranges *out, const draw_instance *instance, columns center,
                            columns half_size)
{
    floats x[BOX_CORNERS], y[BOX_CORNERS], w[BOX_CORNERS], inverse_w[BOX_CORNERS];
    apply_to_corners(x, instance->x, center, half_size);
    apply_to_corners(y, instance->y, center, half_size);
    apply_to_corners(w, instance->w, center, half_size);
#pragma GCC unroll 8
    for (uint32_t i = 0; i < BOX_CORNERS; i++)
        inverse_w[i] = 1 / w[i];
    const bool may_pass_eye = any(less(out->w.low, splat(2 * NEAR_W)));
    out->across = project_extent(x, w, inverse_w, may_pass_eye);
    out->down = project_extent(y, w, inverse_w, may_pass_eye);
}

// Far from the eye, a bound that needs no corners is within a thirtieth of the corners' own extent.
INLINE void find_ranges(box_ranges *out, const draw_instance *instance, columns center,
                        columns half_size)
{
    const floats w = apply_row(instance->w, center.x, center.y, center.z);
    const floats reach = reach_along(instance->w, half_size);
    out->w = (extent){w - reach, w + reach};
    if (!all(less(maximum(64 * reach, splat(NEAR_W)), out->w.low))) {
        project_corners(out, instance, center, half_size);
        return;
    }
    const floats per_w = 1 / w, per_least_w = 1 / out->w.low;
    out->across = bound_extent(instance->x, instance->w, center, half_size, per_w, per_least_w);
    out->down = bound_extent(instance->y, instance->w, center, half_size, per_w, per_least_w);
}

// `center` is measured from the instance's pivot.
INLINE void project_boxes(screen_boxes *out, const frame *frame, const draw_instance *instance,
                          columns center, columns half_size)
{
    const view *view = &frame->view;
    box_ranges ranges;
    find_ranges(&ranges, instance, center, half_size);
    const extent across = ranges.across, down = ranges.down;
    const floats least_w = ranges.w.low, most_w = ranges.w.high;
    const mask passes_near_plane = less(least_w, splat(NEAR_W));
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

static alpha_mode alpha_mode_of(const frame *frame, const geometry *geometry,
                                const cluster *cluster, uint32_t material)
{
    if (!frame->materials.uses_alpha || cluster->kind != TRIANGLES)
        return ALPHA_OPAQUE;
    return frame->materials.items[material].alpha_modes[geometry->has_alphas];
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

// The last frame's tiles have left the list in other cores' caches, so a vector of entries is
// fetched before it is written.
PREFETCHER void claim_entries(const draw_list *list, uint32_t first)
{
    for (size_t i = 0; i < LANES * sizeof(draw_entry); i += CACHE_LINE)
        __builtin_prefetch((const char *)&list->entries[first] + i, 1);
    __builtin_prefetch(list->entry_rectangles.left + first + LANES, 1);
    __builtin_prefetch(list->entry_rectangles.top + first + LANES, 1);
    __builtin_prefetch(list->entry_rectangles.right + first + LANES, 1);
    __builtin_prefetch(list->entry_rectangles.bottom + first + LANES, 1);
}

uint32_t cull_clusters(const frame *frame, const draw_instance *instance, uint32_t number,
                       uint32_t begin, uint32_t end, uint32_t next_entry)
{
    const draw_list *list = &frame->list;
    const geometry *geometry = instance->geometry;
    assert(end <= geometry->cluster_count);
    for (uint32_t first = begin; first < end; first += LANES) {
        if (end - first > LANES)
            claim_entries(list, next_entry + LANES);
        screen_boxes found;
        find_screen_boxes(&found, frame, instance, first, end - first);
        for (uint32_t seen = mask_bits(found.is_seen); seen;) {
            const uint32_t lane = next_lane(&seen);
            const cluster *cluster = &geometry->clusters[first + lane];
            const uint32_t material =
                instance->materials[geometry_surface(geometry, cluster, 0)->slot];
            const bool faces_away = mask_bits(found.faces_away) >> lane & 1;
            const alpha_mode mode = alpha_mode_of(frame, geometry, cluster, material);
            if (is_never_drawn(frame, instance, cluster, mode, faces_away))
                continue;
            list->entry_rectangles.left[next_entry] = found.left[lane];
            list->entry_rectangles.top[next_entry] = found.top[lane];
            list->entry_rectangles.right[next_entry] = found.right[lane];
            list->entry_rectangles.bottom[next_entry] = found.bottom[lane];
            list->entries[next_entry++] = (draw_entry){
                .cluster = cluster,
                .vertices = geometry->vertices + cluster->first_vertex,
                .elements = geometry_elements(geometry, cluster),
                .instance = number,
                .material = material,
                .vertex_count = cluster->vertex_count,
                .element_count = cluster->element_count,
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

// Whole placements, one a lane

// A speck is baked in floats, whose rounding must be a small share of this many pixels.
#define MOST_SPECK_ROUNDING (1.0f / 32)

INLINE columns load_columns(float *const arrays[3], uint32_t first)
{
    return (columns){load_floats(arrays[0] + first), load_floats(arrays[1] + first),
                     load_floats(arrays[2] + first), splat(0)};
}

// Whether the line of sight through a pixel centre meets a box, whose outline is a hexagon. Each of
// the box's axes gives one pair of sides. `rows` are the view's x, y and w.
INLINE mask sees_box(const float rows[3][4], columns center, columns half, floats x, floats y,
                     floats margin)
{
    const floats halves[3] = {half.x, half.y, half.z};
    floats across[4], down[4]; // The half axes and the centre, from the pixel centre and times w.
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        across[i] = rows[0][i] - x * rows[2][i];
        down[i] = rows[1][i] - y * rows[2][i];
    }
    across[3] += across[0] * center.x + across[1] * center.y + across[2] * center.z;
    down[3] += down[0] * center.x + down[1] * center.y + down[2] * center.z;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        across[i] *= halves[i];
        down[i] *= halves[i];
    }
#define CROSS(a, b) absolute(across[a] * down[b] - down[a] * across[b])
    const floats areas[3] = {CROSS(1, 2), CROSS(2, 0), CROSS(0, 1)};
    floats excess = splat(0);
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        excess = maximum(CROSS(i, 3) - areas[(i + 1) % 3] - areas[(i + 2) % 3] -
                             (absolute(across[i]) + absolute(down[i])) * margin,
                         excess);
#undef CROSS
    return negate(less(splat(0), excess));
}

// For each speck, a bit for each centre of its rectangle, row by row, that sees its box.
INLINE ints find_centers(const view *view, const float rows[3][4], columns center, columns half,
                         const ints rectangle[4], floats margin)
{
    const ints left = rectangle[0], top = rectangle[1], width = rectangle[2], height = rectangle[3];
    ints centers = splat_int(0), column = centers, row = centers;
    for (int32_t bit = 1; any(less(row, height)); bit *= 2) {
        const floats x = to_floats(left + column) - (float)view->axis_x / SUBPIXELS;
        const floats y = to_floats(top + row) - (float)view->axis_y / SUBPIXELS;
        centers |= value_where(less(row, height) & sees_box(rows, center, half, x, y, margin), bit);
        const mask goes_on = less(column + 1, width);
        column = choose(goes_on, column + 1, splat_int(0));
        row = choose(goes_on, row, row + 1);
    }
    return centers;
}

void sight_placements(const frame *frame, uint32_t begin, uint32_t end, sightings *out)
{
    assert(end - begin <= PLACEMENTS_PER_JOB);
    const view *view = &frame->view;
    const placement_boxes *boxes = &frame->pose->boxes;
    float rows[3][4], *x = rows[0], *y = rows[1], *w = rows[2];
    view_row_at(x, view, &view->x, boxes->origin);
    view_row_at(y, view, &view->y, boxes->origin);
    view_row_at(w, view, &view->w, boxes->origin);
    const float to_origin = (float)vector_length(vector_subtract(boxes->origin, view->reference));
    const float pixels_per_unit = (float)vector_length(view->x.gradient);
    const floats margin =
        pixel_margin(frame, &(draw_instance){.point_size = FLT_MAX}, splat(1)) + 2.0f / SUBPIXELS;
    const bool has_specks = is_style_filled(frame) && margin[0] < 0.5f && !frame->look.attribute;
    uint32_t count = 0;
    for (uint32_t first = begin; first < end; first += LANES) {
        const columns center = load_columns(boxes->centers, first);
        columns half = load_columns(boxes->half_sizes, first);
        const floats rounding = (absolute(center.x) + absolute(center.y) + absolute(center.z) +
                                 half.x + half.y + half.z + to_origin) *
                                1e-6f;
        half = (columns){half.x + rounding, half.y + rounding, half.z + rounding, half.w};
        const floats middle_w = apply_row(w, center.x, center.y, center.z);
        const floats reach_w = reach_along(w, half), least_w = middle_w - reach_w;
        const floats per_w = 1 / middle_w, per_least_w = 1 / least_w;
        const extent across = bound_extent(x, w, center, half, per_w, per_least_w);
        const extent down = bound_extent(y, w, center, half, per_w, per_least_w);
        const ints left = next_pixel(across.low - margin, view->axis_x, frame->width);
        const ints top = next_pixel(down.low - margin, view->axis_y, frame->height);
        const ints width = next_pixel(across.high + margin, view->axis_x, frame->width) - left;
        const ints height = next_pixel(down.high + margin, view->axis_y, frame->height) - top;

        // A box that comes near the eye, or whose numbers overflow, is left to its clusters.
        const floats spread = (across.high - across.low) + (down.high - down.low);
        const mask is_bounded =
            less(maximum(3 * reach_w, splat(NEAR_W)), least_w) & less(spread, splat(FLT_MAX));
        const mask is_seen = (is_bounded & less(splat_int(0), minimum(width, height))) |
                             (negate(is_bounded) & negate(less(middle_w + reach_w, splat(0))));
        const mask is_speck =
            is_seen & is_bounded &
            less(width * height, splat_int(has_specks ? MOST_SPECK_CENTERS + 1 : 0)) &
            less(spread, splat(2 * MOST_SPECK_CENTERS)) & less(16 * reach_w, least_w) &
            less(rounding * per_least_w * pixels_per_unit, splat(MOST_SPECK_ROUNDING));
        const ints rectangle[4] = {left, top, width, choose(is_speck, height, splat_int(0))};
        const ints centers = find_centers(view, (const float(*)[4])rows, center, half, rectangle,
                                          margin * (middle_w + reach_w));
        const mask has_centers = has_bits(centers, -1);
        const uint32_t lanes =
            mask_bits(is_seen & (has_centers | negate(is_speck)) & first_lanes(end - first));
        store_selected(out->corners + count, top << 16 | left, lanes);
        store_selected(out->centers + count, choose(has_centers, centers << 16 | width, centers),
                       lanes);
        count += store_selected(out->places + count, lane_numbers() + (int32_t)first, lanes);
    }
    out->count = count;
}

// Swarms. A tile descends the pose's tree from near to far, and draws as it goes. So it skips whole
// subtrees that are hidden, and sets up only the placements that may show.

enum { SWARM_BATCH = 64 };

typedef struct swarm_search {
    frame *frame;
    tile *tile;
    draw_instance scene; // Has only the view's rows, for the coordinates of the pose's boxes.
    float to_origin;     // From the view's reference to the origin of those coordinates.
    uint32_t waiting[SWARM_BATCH],
        waiting_count; // Placements that may show, and are not yet drawn.
} swarm_search;

// Whether every pixel of a rectangle of the tile is nearer than `depth`.
INLINE bool is_hidden(const tile *tile, int32_t left, int32_t top, int32_t right, int32_t bottom,
                      float depth)
{
    const ints xs = lane_numbers() % STAMP_WIDTH, ys = lane_numbers() / STAMP_WIDTH;
    for (int32_t y = top & -STAMP_HEIGHT; y < bottom; y += STAMP_HEIGHT) {
        const mask rows = less(splat_int(top - y - 1), ys) & less(ys, splat_int(bottom - y));
        for (int32_t x = left & -STAMP_WIDTH; x < right; x += STAMP_WIDTH)
            if (any(rows & less(splat_int(left - x - 1), xs) & less(xs, splat_int(right - x)) &
                    negate(less(splat(depth), load_floats(tile->depths + PIXEL_INDEX(x, y))))))
                return false;
    }
    return true;
}

// Returns a bit for each of the first `count` boxes that may show in the tile's slice.
static uint32_t find_showing(const swarm_search *search, columns center, columns half,
                             uint32_t count)
{
    const tile *tile = search->tile;
    const floats rounding = (absolute(center.x) + absolute(center.y) + absolute(center.z) + half.x +
                             half.y + half.z + search->to_origin) *
                            4e-6f;
    half = (columns){half.x + rounding, half.y + rounding, half.z + rounding, half.w};
    screen_boxes box;
    project_boxes(&box, search->frame, &search->scene, center, half);
    const ints left = maximum(box.left - tile->x, splat_int(0));
    const ints right = minimum(box.right - tile->x, splat_int(tile->width));
    const ints top = maximum(box.top - tile->y, splat_int(tile->slice_top));
    const ints bottom = minimum(box.bottom - tile->y, splat_int(tile->slice_bottom));
    // This leaves room for a tie, which the box's contents might win.
    const floats nearest = box.nearest + (box.nearest - box.farthest) / 16;
    uint32_t showing =
        mask_bits(box.is_seen & less(left, right) & less(top, bottom) & first_lanes(count));
    for (uint32_t rest = showing; rest;) {
        const uint32_t i = next_lane(&rest);
        showing ^= (uint32_t)is_hidden(tile, left[i], top[i], right[i], bottom[i], nearest[i]) << i;
    }
    return showing;
}

static void draw_waiting(swarm_search *search)
{
    tile *tile = search->tile;
    const uint32_t begin = tile->draw_count, count = search->waiting_count;
    if (count > 0)
        tile_add_draws(search->frame, tile, cull_clusters, search->waiting, count);
    draw_clusters(search->frame, tile, begin, tile->draw_count);
    search->waiting_count = 0;
}

// The node's boxes come from memory while the previous batch is drawn, and its placements while the
// next batch is looked for.
static void take_batch(swarm_search *search, const placement_node *node)
{
    const pose *pose = search->frame->pose;
    const placement_boxes *boxes = &pose->boxes;
    const size_t size = (node->end - node->begin) * sizeof(float);
    prefetch_bytes(pose->placement_order + node->begin, size);
    for (int axis = 0; axis < 3; axis++) {
        prefetch_bytes(boxes->centers[axis] + node->begin, size);
        prefetch_bytes(boxes->half_sizes[axis] + node->begin, size);
    }
    draw_waiting(search);
    for (uint32_t first = node->begin; first < node->end; first += LANES) {
        uint32_t showing = find_showing(search, load_columns(boxes->centers, first),
                                        load_columns(boxes->half_sizes, first), node->end - first);
        while (showing) {
            const uint32_t index = pose->placement_order[first + next_lane(&showing)];
            search->waiting[search->waiting_count++] = index;
            prefetch_bytes(&pose->placements[index], sizeof(placement));
        }
    }
}

INLINE columns splat_vector(vector value)
{
    return (columns){splat((float)value.x), splat((float)value.y), splat((float)value.z), splat(0)};
}

static void search_node(swarm_search *search, const placement_node *node, bool is_in_swarm)
{
    const frame *frame = search->frame;
    const vector center = vector_subtract(bounds_center(node->box), frame->pose->boxes.origin);
    __builtin_prefetch(node + 1);
    if (!find_showing(search, splat_vector(center),
                      splat_vector(vector_scale(bounds_size(node->box), 0.5)), 1))
        return;
    const uint32_t count = node->end - node->begin;
    if (!is_in_swarm && count <= PLACEMENTS_PER_JOB && !is_swarm(frame, node))
        return;
    if (count <= SWARM_BATCH) {
        take_batch(search, node);
        return;
    }
    const placement_node *children[2] = {node + 1, frame->pose->tree + node[1].next};
    const bool first = vector_dot(vector_subtract(bounds_center(children[1]->box),
                                                  bounds_center(children[0]->box)),
                                  frame->view.back) > 0;
    search_node(search, children[first], count <= PLACEMENTS_PER_JOB);
    search_node(search, children[!first], count <= PLACEMENTS_PER_JOB);
}

void draw_swarms(frame *frame, tile *tile)
{
    assert(!has_translucent_draws(tile));
    const view *view = &frame->view;
    const vector origin = frame->pose->boxes.origin;
    swarm_search search = {
        frame, tile, .to_origin = (float)vector_length(vector_subtract(origin, view->reference))};
    view_row_at(search.scene.x, view, &view->x, origin);
    view_row_at(search.scene.y, view, &view->y, origin);
    view_row_at(search.scene.z, view, &view->z, origin);
    view_row_at(search.scene.w, view, &view->w, origin);
    search_node(&search, frame->pose->tree, false);
    draw_waiting(&search);
}

// The triangles of specks, one speck a lane

// A row of the view that is measured from each lane's pixel centre, for each lane's geometry.
INLINE columns row_from_center(const float row[4], const float w_row[4], floats center,
                               const columns map[4])
{
    const floats x = row[0] - center * w_row[0], y = row[1] - center * w_row[1],
                 z = row[2] - center * w_row[2];
    floats terms[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        terms[i] = x * map[i].x + y * map[i].y + z * map[i].z;
    return (columns){terms[0], terms[1], terms[2], terms[3] + (row[3] - center * w_row[3])};
}

INLINE floats apply_columns(columns row, const float point[3])
{
    return mul_add(row.x, splat(point[0]),
                   mul_add(row.y, splat(point[1]), mul_add(row.z, splat(point[2]), row.w)));
}

// A vertex's offset from the centre, times its w. `slack` is the most that snapping the other end
// of an edge can add to that edge's function.
typedef struct speck_vertex {
    floats x, y, slack;
} speck_vertex;

static void project_specks(speck_vertex *out, const speck_test *test, uint32_t first)
{
    const ints numbers = load_ints(test->numbers + first) * (int32_t)(sizeof(speck) / sizeof(quad));
    columns map[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        map[i] = load_rows(&test->specks->columns[i], numbers);
    const float(*rows)[4] = test->rows;
    const columns x_row = row_from_center(rows[0], rows[2], map[0].w, map);
    columns y_row = row_from_center(rows[1], rows[2], map[1].w, map);
    // With this sign, a front face's edge functions are positive inside.
    const floats sign = -map[2].w;
    y_row = (columns){y_row.x * sign, y_row.y * sign, y_row.z * sign, y_row.w * sign};
    // Snapping moves a vertex by half a subpixel. A little more allows for rounding, and for the
    // change of w across a speck.
    const floats error = apply_columns(row_from_center(rows[2], rows[2], splat(0), map),
                                       test->geometry->cluster_bounds[test->cluster].center) *
                         (0.625f / SUBPIXELS);
    const cluster *cluster = &test->geometry->clusters[test->cluster];
    const vertex *vertices = test->geometry->vertices + cluster->first_vertex;
    for (uint32_t i = 0; i < cluster->vertex_count; i++) {
        const floats x = apply_columns(x_row, vertices[i].position);
        const floats y = apply_columns(y_row, vertices[i].position);
        out[i] = (speck_vertex){x, y, mul_add(absolute(x) + absolute(y), error, error * error)};
    }
}

// From the centre, an edge function is the cross product of the edge's ends. No division by w is
// needed, since only signs matter. With a `sign` of -1 this tests for a back face.
INLINE floats widened_edge(speck_vertex from, speck_vertex to, float sign)
{
    return mul_add(from.x * sign, to.y, mul_add(from.y * -sign, to.x, from.slack + to.slack));
}

INLINE floats least_edge(speck_vertex a, speck_vertex b, speck_vertex c, float sign)
{
    return minimum(widened_edge(a, b, sign),
                   minimum(widened_edge(b, c, sign), widened_edge(c, a, sign)));
}

// For each triangle, writes a bit for each lane whose centre the triangle may cover.
INLINE void test_triangles(int32_t *results, const speck_vertex *vertices, const uint32_t *elements,
                           uint32_t count, bool keeps_backs)
{
    for (uint32_t i = 0; i < count; i++) {
        const speck_vertex a = vertices[element_corner(elements[i], 0)],
                           b = vertices[element_corner(elements[i], 1)],
                           c = vertices[element_corner(elements[i], 2)];
        floats inside = least_edge(a, b, c, 1);
        if (keeps_backs)
            inside = maximum(inside, least_edge(a, b, c, -1));
        results[i] = (int32_t)mask_bits(less(splat(0), inside));
    }
}

// A triangle that is kept in vain is dropped when it is drawn, so fused arithmetic does no harm.
uint32_t find_speck_hits(const speck_test *test, int32_t *hits)
{
    _Static_assert(sizeof(speck) % sizeof(quad) == 0, "specks are loaded as rows");
    const uint32_t *elements = test->elements, element_count = test->element_count;
    int32_t results[CLUSTER_MAX_ELEMENTS] = {0}, *end = hits;
    for (uint32_t first = 0; first < test->count; first += LANES) {
        speck_vertex vertices[CLUSTER_MAX_VERTICES];
        project_specks(vertices, test, first);
        if (test->keeps_backs)
            test_triangles(results, vertices, elements, element_count, true);
        else
            test_triangles(results, vertices, elements, element_count, false);
        const int32_t used = (int32_t)mask_bits(first_lanes(test->count - first));
        int32_t found[CLUSTER_MAX_ELEMENTS + LANES];
        uint32_t count = 0;
        for (uint32_t i = 0; i < element_count; i += LANES) {
            const ints lanes = load_ints(results + i) & used;
            count +=
                store_selected(found + count, lanes << CLUSTER_BITS | (lane_numbers() + (int32_t)i),
                               mask_bits(has_bits(lanes, -1)));
        }
        for (uint32_t i = 0; i < count; i++)
            for (uint32_t lanes = (uint32_t)found[i] >> CLUSTER_BITS; lanes;)
                *end++ = (int32_t)(test->numbers[first + next_lane(&lanes)] << CLUSTER_BITS) |
                         (found[i] & (CLUSTER_MAX_ELEMENTS - 1));
    }
    return (uint32_t)(end - hits);
}
