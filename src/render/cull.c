// Fills a frame's draw list from its pose. This file keeps the list's memory, selects the instances
// and levels of detail to draw, prepares each instance, and descends each instance's tree of boxes.
#include "render/cull.h"

#include <assert.h>
#include <float.h>

enum { BUNDLES_IN_BLOCK = BLOCK_OF_ENTRIES / BUNDLE_SIZE };

// All four arrays are in one allocation, which `left` owns.
static bool allocate_rectangles(rectangles *rectangles, size_t count)
{
    int32_t *sides = memory_allocate(4 * count, sizeof *sides);
    if (sides)
        *rectangles =
            (struct rectangles){sides, sides + count, sides + 2 * count, sides + 3 * count};
    return sides;
}

bool draw_list_reserve(draw_list *list, size_t instance_count, size_t cluster_count)
{
    const size_t entry_count =
        (size_t)job_count_for(cluster_count, BLOCK_OF_ENTRIES) * BLOCK_OF_ENTRIES;
    if (instance_count > list->instance_capacity || entry_count > list->entry_capacity) {
        const size_t instances = MAX(instance_count, list->instance_capacity);
        const size_t entries = MAX(entry_count, list->entry_capacity);
        draw_list_free(list);
        list->instances = memory_allocate(instances, sizeof *list->instances);
        list->entries = memory_allocate(entries, sizeof *list->entries);
        if (!list->instances || !list->entries ||
            !allocate_rectangles(&list->entry_rectangles, entries) ||
            !allocate_rectangles(&list->bundle_rectangles, entries / BUNDLE_SIZE))
            return false;
        list->instance_capacity = instances;
        list->entry_capacity = entries;
    }
    list->bundle_count = (uint32_t)(entry_count / BUNDLE_SIZE);
    return true;
}

static void clear_rectangle(const rectangles *rectangles, size_t number)
{
    rectangles->left[number] = rectangles->top[number] = INT32_MAX;
    rectangles->right[number] = rectangles->bottom[number] = 0;
}

static void bound_bundle(const draw_list *list, size_t bundle)
{
    const rectangles *entries = &list->entry_rectangles;
    int32_t left = INT32_MAX, top = INT32_MAX, right = 0, bottom = 0;
    for (size_t i = bundle * BUNDLE_SIZE; i < (bundle + 1) * BUNDLE_SIZE; i++) {
        left = MIN(entries->left[i], left);
        top = MIN(entries->top[i], top);
        right = MAX(entries->right[i], right);
        bottom = MAX(entries->bottom[i], bottom);
    }
    list->bundle_rectangles.left[bundle] = left;
    list->bundle_rectangles.top[bundle] = top;
    list->bundle_rectangles.right[bundle] = right;
    list->bundle_rectangles.bottom[bundle] = bottom;
}

// Marks the rest of a block as unused, from `end` on, and finds its bundles' rectangles.
static void draw_list_close_block(const draw_list *list, uint32_t block, uint32_t end)
{
    assert(end >= block * BLOCK_OF_ENTRIES && end <= (block + 1) * BLOCK_OF_ENTRIES);
    for (size_t i = end; i % BUNDLE_SIZE; i++)
        clear_rectangle(&list->entry_rectangles, i);
    for (size_t bundle = block * BUNDLES_IN_BLOCK; bundle < (block + 1) * BUNDLES_IN_BLOCK;
         bundle++) {
        if (bundle * BUNDLE_SIZE < end)
            bound_bundle(list, bundle);
        else
            clear_rectangle(&list->bundle_rectangles, bundle);
    }
}

void draw_list_free(draw_list *list)
{
    free(list->instances);
    free(list->entries);
    free(list->entry_rectangles.left);
    free(list->bundle_rectangles.left);
    *list = (draw_list){0};
}

// The frustum's four sides, in some coordinates. Each is a linear function that is negative
// outside.
typedef struct frustum {
    view_row sides[4];
} frustum;

static frustum frustum_of(const frame *frame, view_row x, view_row y, view_row w)
{
    frustum frustum;
    for (int side = 0; side < 4; side++) {
        const view_row row = side < 2 ? x : y;
        const double sign = side % 2 ? -1 : 1;
        const double limit =
            (side < 2 ? frame->width : frame->height) / 2.0 + frame->largest_point_size + 1;
        frustum.sides[side] = (view_row){
            vector_add(vector_scale(w.gradient, limit), vector_scale(row.gradient, sign)),
            w.constant * limit + row.constant * sign};
    }
    return frustum;
}

typedef enum overlap { OUTSIDE, PARTLY_INSIDE, INSIDE } overlap;

// The frustum's rows measure from `reference`.
static overlap overlap_with_frustum(const frustum *frustum, vector reference, tumble_bounds box)
{
    const vector center = vector_subtract(bounds_center(box), reference);
    overlap result = INSIDE;
    for (const view_row *side = frustum->sides; side < frustum->sides + 4; side++) {
        const double middle = vector_dot(side->gradient, center) + side->constant;
        const double reach = bounds_reach(box, side->gradient);
        if (middle + reach < 0)
            return OUTSIDE;
        if (middle - reach < 0)
            result = PARTLY_INSIDE;
    }
    return result;
}

// The limits on a level of detail, in pixels. A vertex slides along the surface by about a third of
// a grid cell, which shows only in the shading. Points grow to fill their grid cells, unless their
// size is given.
static const double MOST_ERROR = 1, WIDEST_BLUR = 3, VOXEL_PER_POINT_SIZE = 0.8;

typedef struct chooser {
    selection *selection;
    const frame *frame;
    const patch *patches;
    const placement *placement;
    double widest_blur;
    // A pixel's width at a point p of the geometry's floats, in their unit, is gradient . p +
    // constant.
    vector gradient;
    double constant;
} chooser;

static bool add_placement(selection *selection, const placement *whole, const geometry *geometry)
{
    if (!geometry->bvh)
        return true;
    placement added = *whole;
    added.geometry = geometry;
    added.first_cluster = selection->pose.cluster_count;
    selection->pose.cluster_count += geometry->bvh->cluster_count;
    return LIST_ADD(selection->placements, added);
}

static bool choose_among(const chooser *chooser, patch_range range)
{
    for (uint32_t i = range.first; i < range.first + range.count; i++) {
        const patch *patch = &chooser->patches[i];
        const tumble_bounds box = bvh_bounds(patch->region);
        const double middle = vector_dot(chooser->gradient, bounds_center(box)) + chooser->constant;
        const double reach = bounds_reach(box, chooser->gradient), pixel = middle - reach;
        if (middle + reach < 0) // The patch is behind the eye.
            continue;
        const bool is_fine_enough =
            patch->child_count == 0 ||
            (patch->error <= MOST_ERROR * pixel && patch->blur <= chooser->widest_blur * pixel);
        if (!(is_fine_enough
                  ? add_placement(chooser->selection, chooser->placement, &patch->geometry.view)
                  : choose_among(chooser, (patch_range){patch->first_child, patch->child_count})))
            return false;
    }
    return true;
}

static bool choose_for(chooser *chooser, const patch_roots *roots)
{
    const frame *frame = chooser->frame;
    const view *view = &frame->view;
    const affine map = placement_from_floats(chooser->placement);
    const double per_w = fminf(view->pixel_width, view->pixel_height) *
                         (view->is_orthographic ? 1 : view->distance_scale) /
                         affine_largest_scale(&map);
    chooser->gradient = vector_scale(affine_transposed(&map, view->w.gradient), per_w);
    chooser->constant = view_apply(view, &view->w, map.origin) * per_w;
    for (element_kind kind = ELEMENT_KIND_COUNT; kind-- > 0;) {
        chooser->widest_blur = kind == POINTS && frame->largest_point_size == frame->point_size
                                   ? VOXEL_PER_POINT_SIZE * frame->point_size
                                   : WIDEST_BLUR;
        if (!choose_among(chooser, roots->of_kind[kind]))
            return false;
    }
    return true;
}

typedef struct view_query {
    const frame *frame;
    frustum frustum;
    bool *is_in_view; // For each placement.
    uint32_t count;
} view_query;

static bool may_be_in_view(void *context, tumble_bounds box)
{
    const view_query *query = context;
    return overlap_with_frustum(&query->frustum, query->frame->view.reference, box) != OUTSIDE;
}

static void mark_in_view(void *context, const placement *placement)
{
    view_query *query = context;
    query->is_in_view[placement - query->frame->pose->placements] = true;
    query->count++;
}

// Marks the placements that may be in view, by the pose's tree, and counts them.
static uint32_t find_in_view(bool *is_in_view, const frame *frame)
{
    const pose *pose = frame->pose;
    const view *view = &frame->view;
    view_query query = {frame, frustum_of(frame, view->x, view->y, view->w),
                        .is_in_view = is_in_view};
    const bool is_all =
        overlap_with_frustum(&query.frustum, view->reference, pose->bounds) == INSIDE;
    memset(is_in_view, is_all, pose->placement_count);
    if (!is_all)
        pose_visit_placements(pose, may_be_in_view, mark_in_view, &query);
    return is_all ? pose->placement_count : query.count;
}

const pose *selection_fill(selection *selection, const frame *frame)
{
    const pose *whole = frame->pose;
    const tumble_detail *detail =
        tumble_detail_has_levels(frame->look.detail) ? frame->look.detail : NULL;
    const bool skips_ghosts = frame->look.attribute && whole->scene->metadata.is_shape_partial;
    // Splats have a pass of their own.
    const bool skips_splats = whole->splat_count && look_draws_splats(&frame->look);
    if (!LIST_RESERVE(selection->is_in_view, whole->placement_count))
        return NULL;
    // Copying most of the placements would cost more than preparing the rest in vain.
    if (find_in_view(selection->is_in_view.items, frame) > whole->placement_count / 4 * 3 &&
        !detail && !skips_ghosts && !skips_splats)
        return whole;
    selection->pose = *whole;
    selection->pose.cluster_count = 0;
    selection->placements.count = 0;
    chooser chooser = {selection, frame, .patches = detail ? detail->patches.items : NULL};
    for (uint32_t i = 0; i < whole->placement_count; i++) {
        const placement *placement = chooser.placement = &whole->placements[i];
        if (!selection->is_in_view.items[i] ||
            (skips_splats && placement->geometry->splats.words) ||
            (skips_ghosts && placement_is_ghost(whole, placement)))
            continue;
        const patch_roots *roots =
            detail ? &detail->roots[whole->scene->instances[placement->instance].mesh] : NULL;
        const bool has_levels =
            roots && roots->of_kind[TRIANGLES].count + roots->of_kind[POINTS].count > 0;
        if (!(has_levels ? choose_for(&chooser, roots)
                         : add_placement(selection, placement, placement->geometry)))
            return NULL;
    }
    selection->pose.placements = selection->placements.items;
    selection->pose.placement_count = (uint32_t)selection->placements.count;
    return &selection->pose;
}

void selection_free(selection *selection)
{
    LIST_FREE(selection->placements);
    LIST_FREE(selection->is_in_view);
}

static void set_row(float row[4], const view *view, const view_row *from, const affine *map,
                    vector pivot_in_scene)
{
    vector_store_floats(row, affine_transposed(map, from->gradient));
    row[3] = (float)view_apply(view, from, pivot_in_scene);
}

// An instance that is squashed flat has no inverse, and no side that can be known to face away.
static void set_pivot_and_eye(draw_instance *instance, const view *view, const affine *map)
{
    // The patches of one geometry share a pivot, so that a vertex on a border snaps alike in each.
    const geometry *geometry = instance->geometry;
    const tumble_bounds box = bvh_bounds(geometry->whole_bvh);
    affine inverse;
    if (!affine_invert(&inverse, map)) {
        vector_store_floats(instance->pivot, vector_round_to_floats(bounds_center(box)));
        return;
    }
    const vector reference =
        affine_direction(&inverse, vector_subtract(view->reference, map->origin));
    vector_store_floats(instance->pivot, vector_round_to_floats(bounds_clamp(box, reference)));
    vector_store_floats(instance->eye,
                        view->is_orthographic
                            ? vector_normalize(affine_direction(&inverse, view->back))
                            : vector_subtract(reference, vector_from_floats(instance->pivot)));
    instance->eye[3] = view->is_orthographic ? 0 : 1;
}

// Lights follow the camera, so shading works in the camera's axes. The shading that shows normals
// uses the scene's axes.
static void set_shading_rows(draw_instance *instance, const frame *frame, const affine *map)
{
    const view *view = &frame->view;
    const vector camera_axes[3] = {view->right, view->up, view->back};
    const vector scene_axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const vector *axes = frame->look.shading == TUMBLE_NORMALS ? scene_axes : camera_axes;
    const affine for_normals = affine_for_normals(map);
    for (int i = 0; i < 3; i++) {
        vector_store_floats(instance->normal_rows[i], affine_transposed(&for_normals, axes[i]));
        vector_store_floats(instance->tangent_rows[i], affine_transposed(map, axes[i]));
    }
}

// In perspective a depth is the reciprocal of w, so an error in w counts by the depth's square.
static void set_depth_errors(draw_instance *instance, const view *view, const affine *map)
{
    const vector size = instance->geometry->bulk_size;
    const double extent = vector_length(map->x) * size.x + vector_length(map->y) * size.y +
                          vector_length(map->z) * size.z;
    instance->depth_errors[view->is_orthographic ? 0 : 1] =
        (float)(FLT_EPSILON * extent / fabsf(view->distance_scale));
}

// Points of twice their spacing close a surface, even where they lie at random.
static void set_point_size(draw_instance *instance, const view *view, const affine *map)
{
    const double size = 2 * instance->geometry->point_spacing * affine_largest_scale(map);
    instance->point_size = (float)fmin(
        size / view->pixel_height / (view->is_orthographic ? 1 : view->distance_scale), FLT_MAX);
}

void cull_prepare_instance(const frame *frame, const pose *pose, uint32_t number)
{
    const placement *placement = &pose->placements[number];
    const view *view = &frame->view;
    const affine map = placement_from_floats(placement);
    const bool *hidden_parts = frame->look.hidden_parts;
    draw_instance *instance = &frame->list.instances[number];
    *instance = (draw_instance){
        .geometry = placement->geometry,
        .materials = placement->materials,
        .hidden_parts = hidden_parts ? hidden_parts + placement->first_part : NULL,
        .hidden_classes = placement->geometry->named_attributes[ATTRIBUTE_CLASS]
                              ? frame->look.hidden_classes
                              : NULL,
        .is_mirrored = placement_is_mirrored(placement),
        .is_stretched = !affine_keeps_angles(&map),
    };
    set_pivot_and_eye(instance, view, &map);
    const vector pivot = affine_point(&map, vector_from_floats(instance->pivot));
    set_row(instance->x, view, &view->x, &map, pivot);
    set_row(instance->y, view, &view->y, &map, pivot);
    set_row(instance->z, view, &view->z, &map, pivot);
    set_row(instance->w, view, &view->w, &map, pivot);
    vector_store_floats(instance->section, affine_transposed(&map, frame->section.normal));
    instance->section[3] = (float)section_height(&frame->section, map.origin);
    set_depth_errors(instance, view, &map);
    set_shading_rows(instance, frame, &map);
    if (placement->geometry->point_spacing > 0)
        set_point_size(instance, view, &map);
}

typedef struct culler {
    const frame *frame;
    const kernels *kernels;
    uint32_t instance;
    uint32_t begin, end; // The instance's clusters that belong to this block.
    uint32_t next_entry;
    frustum frustum; // In the instance's floats, from its pivot.
} culler;

static view_row row_of(const float row[4])
{
    return (view_row){vector_from_floats(row), row[3]};
}

// A run of clusters that is short, or wholly in view, goes to the kernel that tests one a lane.
static void cull_node(culler *culler, const bvh_node *node)
{
    const uint32_t node_end = node->first_cluster + node->cluster_count;
    const uint32_t begin = MAX(node->first_cluster, culler->begin);
    const uint32_t end = MIN(node_end, culler->end);
    if (begin >= end)
        return;
    const frame *frame = culler->frame;
    const vector pivot = vector_from_floats(frame->list.instances[culler->instance].pivot);
    const overlap overlap = overlap_with_frustum(&culler->frustum, pivot, bvh_bounds(node));
    if (overlap == OUTSIDE)
        return;
    if (overlap == INSIDE || node->cluster_count <= BUNDLE_SIZE) {
        culler->next_entry =
            culler->kernels->cull(frame, culler->instance, begin, end, culler->next_entry);
        return;
    }
    cull_node(culler, bvh_left(node));
    cull_node(culler, bvh_right(node));
}

static uint32_t placement_with_cluster(const pose *pose, uint32_t cluster)
{
    assert(cluster < pose->cluster_count);
    uint32_t low = 0, high = pose->placement_count;
    while (high - low > 1) {
        const uint32_t middle = low + (high - low) / 2;
        if (pose->placements[middle].first_cluster <= cluster)
            low = middle;
        else
            high = middle;
    }
    return low;
}

void cull_block(const frame *frame, const pose *pose, const kernels *kernels, uint32_t block)
{
    const uint32_t begin = block * BLOCK_OF_ENTRIES, end = begin + BLOCK_OF_ENTRIES;
    culler culler = {frame, kernels, placement_with_cluster(pose, begin), .next_entry = begin};
    for (; culler.instance < pose->placement_count; culler.instance++) {
        const placement *placement = &pose->placements[culler.instance];
        if (placement->first_cluster >= end)
            break;
        const bvh_node *root = placement->geometry->bvh;
        culler.begin = root->first_cluster +
                       (begin > placement->first_cluster ? begin - placement->first_cluster : 0);
        culler.end = root->first_cluster + end - placement->first_cluster;
        const draw_instance *drawn = &frame->list.instances[culler.instance];
        culler.frustum = frustum_of(frame, row_of(drawn->x), row_of(drawn->y), row_of(drawn->w));
        cull_node(&culler, root);
    }
    draw_list_close_block(&frame->list, block, culler.next_entry);
}
