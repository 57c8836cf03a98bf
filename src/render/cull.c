// Frustum culling down each instance's BVH. A run of clusters that is short, or wholly in view,
// goes to the kernel that tests clusters one a lane.
#include "render/cull.h"

#include <assert.h>
#include <float.h>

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
    const tumble_bounds box = bvh_bounds((geometry->whole ? geometry->whole : geometry)->bvh);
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

// Lights follow the camera, so shading works in its axes. Normals are shown in the scene's.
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

typedef enum overlap { OUTSIDE, PARTLY_INSIDE, INSIDE } overlap;

// Against the frustum's four sides. Each is a sum of two rows, and is negative outside.
static overlap overlap_with_frustum(const frame *frame, const draw_instance *instance,
                                    const bvh_node *node)
{
    const tumble_bounds box = bvh_bounds(node);
    const vector center = vector_subtract(bounds_center(box), vector_from_floats(instance->pivot));
    overlap result = INSIDE;
    for (int side = 0; side < 4; side++) {
        const float *row = side < 2 ? instance->x : instance->y, *w = instance->w;
        const double sign = side % 2 ? -1 : 1;
        const double limit =
            (side < 2 ? frame->width : frame->height) / 2.0 + frame->largest_point_size + 1;
        const vector gradient = vector_add(vector_scale(vector_from_floats(w), limit),
                                           vector_scale(vector_from_floats(row), sign));
        const double middle = vector_dot(gradient, center) + w[3] * limit + row[3] * sign;
        const double reach = bounds_reach(box, gradient);
        if (middle + reach < 0)
            return OUTSIDE;
        if (middle - reach < 0)
            result = PARTLY_INSIDE;
    }
    return result;
}

typedef struct culler {
    const frame *frame;
    const kernels *kernels;
    uint32_t instance;
    uint32_t begin, end; // The instance's clusters that belong to this block.
    uint32_t next_entry;
} culler;

static void cull_node(culler *culler, const bvh_node *node)
{
    const uint32_t node_end = node->first_cluster + node->cluster_count;
    const uint32_t begin =
        node->first_cluster > culler->begin ? node->first_cluster : culler->begin;
    const uint32_t end = node_end < culler->end ? node_end : culler->end;
    if (begin >= end)
        return;
    const frame *frame = culler->frame;
    const overlap overlap =
        overlap_with_frustum(frame, &frame->list.instances[culler->instance], node);
    if (overlap == OUTSIDE)
        return;
    if (overlap == INSIDE || node->cluster_count <= GROUP_SIZE) {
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
        cull_node(&culler, root);
    }
    draw_list_close_block(&frame->list, block, culler.next_entry);
}
