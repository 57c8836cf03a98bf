// Fills a frame's draw list from its pose. This file keeps the list's memory, selects the instances
// and levels of detail to draw, prepares each instance, and descends each instance's tree of boxes.
#include "render/cull.h"

#include "base/search.h"

#include <assert.h>
#include <float.h>
#include <stdatomic.h>

enum { BUNDLES_IN_BLOCK = BLOCK_OF_ENTRIES / BUNDLE_SIZE };

// All four arrays are in one allocation, which starts at `left`.
static bool replace_rectangles(rectangles *rectangles, arena *memory, size_t count)
{
    int32_t *sides = arena_allocate(memory, 4 * count, sizeof *sides);
    if (!sides)
        return false;
    arena_drop(memory, rectangles->left);
    *rectangles = (struct rectangles){sides, sides + count, sides + 2 * count, sides + 3 * count};
    return true;
}

bool draw_list_reserve(draw_list *list, arena *memory, size_t instance_count, size_t cluster_count)
{
    const size_t entry_count =
        (size_t)job_count_for(cluster_count, BLOCK_OF_ENTRIES) * BLOCK_OF_ENTRIES;
    size_t capacity = list->entry_capacity;
    if (!ARENA_ITEMS_RESERVE(memory, list->instances, list->instance_capacity, instance_count) ||
        !ARENA_ITEMS_RESERVE(memory, list->entries, capacity, entry_count) ||
        (capacity > list->entry_capacity &&
         !(replace_rectangles(&list->entry_rectangles, memory, capacity) &&
           replace_rectangles(&list->bundle_rectangles, memory,
                              capacity / BUNDLE_SIZE + MAX_LANES))))
        return false;
    list->entry_capacity = capacity;
    list->bundle_count = (uint32_t)(entry_count / BUNDLE_SIZE);
    return true;
}

bool tile_reserve_draws(tile *tile, size_t count)
{
    enum { LISTS = 3 };
    if (!ARENA_ITEMS_RESERVE(&tile->memory, tile->draws, tile->lists_capacity,
                             LISTS * (count + MAX_LANES)))
        return false;
    tile->unsorted_draws = tile->draws + tile->lists_capacity / LISTS;
    tile->sort_keys = tile->unsorted_draws + tile->lists_capacity / LISTS;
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

static void add_selected(selection *selection, selected added, uint32_t cluster_count)
{
    added.first_cluster = selection->cluster_count;
    selection->cluster_count += cluster_count;
    if (cluster_count > 0)
        ARENA_ADD(selection->memory, selection->list, added);
}

static void choose_among(const chooser *chooser, patch_range range)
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
        const geometry *own = &patch->geometry.view;
        if (!is_fine_enough)
            choose_among(chooser, (patch_range){patch->first_child, patch->child_count});
        else if (own->bvh)
            add_selected(chooser->selection, (selected){chooser->placement, .patch = own},
                         own->bvh->cluster_count);
    }
}

static void choose_for(chooser *chooser, const patch_roots *roots)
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
        choose_among(chooser, roots->of_kind[kind]);
    }
}

// Selects a placement, or else the patches that stand in for it.
static void select_placement(selection *selection, const frame *frame, const placement *placement,
                             uint32_t cluster_count)
{
    const pose *pose = frame->pose;
    // Splats have a pass of their own.
    if ((pose->splat_count && look_draws_splats(&frame->look) &&
         placement->geometry->splats.words) ||
        (frame->look.attribute && pose->scene->metadata.is_shape_partial &&
         placement_is_ghost(pose, placement)))
        return;
    const patch_roots *roots = frame_patch_roots(frame, placement);
    if (roots->of_kind[TRIANGLES].count + roots->of_kind[POINTS].count > 0)
        choose_for(
            &(chooser){selection, frame, frame->look.detail->patches.items, .placement = placement},
            roots);
    else
        add_selected(selection, (selected){.placement = placement}, cluster_count);
}

// A tile draws its swarms last, so nothing may be translucent.
static bool may_have_swarms(const frame *frame)
{
    const pose *pose = frame->pose;
    bool may = pose->placement_count > PLACEMENTS_PER_JOB && is_style_filled(frame) &&
               !frame->has_lines && !pose->splat_count;
    for (size_t i = 0; may && frame->materials.uses_alpha && i < frame->materials.count; i++)
        may = frame->materials.items[i].alpha_modes[0] != ALPHA_TRANSLUCENT &&
              frame->materials.items[i].alpha_modes[pose->has_vertex_alphas] != ALPHA_TRANSLUCENT;
    return may;
}

// Across their boxes, in pixels. Larger placements would be set up in too many tiles. Smaller
// placements are quicker as specks, unless they stand many layers deep.
static const double LEAST_SWARM_SIZE = 3, MOST_SWARM_SIZE = 96, MANY_LAYERS = 10;

bool is_swarm(const frame *frame, const placement_node *node)
{
    enum { SAMPLES = 8 };
    const view *view = &frame->view;
    const double w = view_apply(view, &view->w, bounds_center(node->box));
    const double least_w = w - bounds_reach(node->box, view->w.gradient);
    const double pixels_per_unit = vector_length(view->x.gradient);
    float *const *halves = frame->pose->boxes.half_sizes;
    double mean_size = 0;
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const uint32_t at = node->begin + (node->end - node->begin) * i / SAMPLES;
        mean_size +=
            vector_length((vector){halves[0][at], halves[1][at], halves[2][at]}) * 2 / SAMPLES;
    }
    const vector size = bounds_size(node->box);
    const double face = fmax(size.x * size.y, fmax(size.x, size.y) * size.z);
    const bool is_deep = (node->end - node->begin) * mean_size * mean_size > MANY_LAYERS * face;
    return (is_deep || mean_size * pixels_per_unit > LEAST_SWARM_SIZE * w) &&
           node->largest_size * pixels_per_unit < MOST_SWARM_SIZE * least_w;
}

// Lists the largest subtrees that may be in view and are small enough for a job, less the swarms.
static void list_jobs(selection *selection, const frame *frame)
{
    const view *view = &frame->view;
    const frustum frustum = frustum_of(frame, view->x, view->y, view->w);
    const placement_node *tree = frame->pose->tree;
    const bool may_swarm = may_have_swarms(frame);
    selection->jobs.count = 0;
    selection->has_swarms = false;
    for (uint32_t i = 0; frame->pose->placement_count > 0 && i < tree->next;) {
        const bool is_out = overlap_with_frustum(&frustum, view->reference, tree[i].box) == OUTSIDE;
        const bool is_job = tree[i].end - tree[i].begin <= PLACEMENTS_PER_JOB;
        if (!is_out && is_job && may_swarm && is_swarm(frame, &tree[i]))
            selection->has_swarms = true;
        else if (!is_out && is_job)
            ARENA_ADD(selection->memory, selection->jobs, i);
        i = is_out || is_job ? tree[i].next : i + 1;
    }
    for (size_t i = selection->baked.count; i < selection->jobs.count; i++)
        ARENA_ADD(selection->memory, selection->baked, (baked_specks){0});
}

typedef struct sighting_round {
    selection *selection;
    const frame *frame;
    const kernels *kernels;
} sighting_round;

static void sighting_job(void *context, uint32_t job, uint32_t worker)
{
    const sighting_round *round = context;
    const selection *selection = round->selection;
    const placement_node *node = &round->frame->pose->tree[selection->jobs.items[job]];
    speck_scratch *scratch = &selection->scratches[worker];
    round->kernels->sight(round->frame, node->begin, node->end, &scratch->sightings);
    specks_bake(&selection->baked.items[job], scratch, round->frame, node->box,
                round->kernels->find_hits, selection->is_whole.items);
}

// In the file's order, which is also their order in memory.
static void add_whole_placements(selection *selection, const frame *frame)
{
    const bool *marks = selection->is_whole.items, *end = marks + frame->pose->placement_count;
    for (const bool *at = marks; at < end; at++) {
        if (!*at && !(at = memchr(at, true, (size_t)(end - at))))
            break;
        // This count spares a visit to the geometry.
        const placement *placement = &frame->pose->placements[at - marks];
        const uint32_t next =
            at + 1 < end ? placement[1].first_cluster : frame->pose->cluster_count;
        select_placement(selection, frame, placement, next - placement->first_cluster);
    }
}

bool selection_fill(selection *selection, const frame *frame, const kernels *kernels, pool *pool)
{
    const size_t mark_count = frame->pose->placement_count;
    selection->list.count = selection->cluster_count = 0;
    if (!selection->scratches)
        selection->scratches =
            arena_allocate(selection->memory, pool_worker_count(pool), sizeof(speck_scratch));
    list_jobs(selection, frame);
    if (!ARENA_RESERVE(selection->memory, selection->is_whole, mark_count))
        return false;
    memset(selection->is_whole.items, false, mark_count * sizeof(bool));
    pool_run(pool, (uint32_t)selection->jobs.count, sighting_job,
             &(sighting_round){selection, frame, kernels});
    add_whole_placements(selection, frame);
    for (size_t i = 0; i < selection->jobs.count; i++) {
        const baked_specks *baked = &selection->baked.items[i];
        if (baked->memory.has_failed)
            return false;
        add_selected(selection,
                     (selected){&baked->placement, .element_instances = baked->element_instances},
                     baked->geometry.cluster_count);
    }
    return !selection->memory->has_failed && selection->cluster_count <= POSE_MAX_CLUSTERS;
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

// What an instance takes from the linear part of its map alone. Neighbours in a file often differ
// only by where they stand, and then share this.
typedef struct orientation {
    affine map, inverse;
    bool is_invertible;
    draw_instance instance; // With its rows' gradients, its shading rows and its flags.
} orientation;

static void orient(orientation *out, const frame *frame, const affine *map)
{
    const view *view = &frame->view;
    draw_instance *instance = &out->instance;
    out->map = *map;
    out->is_invertible = affine_invert(&out->inverse, map);
    instance->is_mirrored = affine_determinant(map) < 0;
    instance->is_stretched = !affine_keeps_angles(map);
    vector_store_floats(instance->x, affine_transposed(map, view->x.gradient));
    vector_store_floats(instance->y, affine_transposed(map, view->y.gradient));
    vector_store_floats(instance->z, affine_transposed(map, view->z.gradient));
    vector_store_floats(instance->w, affine_transposed(map, view->w.gradient));
    vector_store_floats(instance->section, affine_transposed(map, frame->section.normal));
    set_shading_rows(instance, frame, map);
}

static bool is_oriented_as(const orientation *known, const affine *map)
{
    return vector_equal(known->map.x, map->x) && vector_equal(known->map.y, map->y) &&
           vector_equal(known->map.z, map->z);
}

// An instance that is squashed flat has no inverse, and no side that can be known to face away.
// The patches of one geometry share a pivot, so that a vertex on a border snaps alike in each.
static void set_pivot_and_eye(draw_instance *instance, const view *view,
                              const orientation *orientation, vector origin)
{
    const tumble_bounds box = bvh_bounds(instance->geometry->whole_bvh);
    if (!orientation->is_invertible) {
        vector_store_floats(instance->pivot, vector_round_to_floats(bounds_center(box)));
        return;
    }
    const affine *inverse = &orientation->inverse;
    const vector reference = affine_direction(inverse, vector_subtract(view->reference, origin));
    vector_store_floats(instance->pivot, vector_round_to_floats(bounds_clamp(box, reference)));
    vector_store_floats(instance->eye,
                        view->is_orthographic
                            ? vector_normalize(affine_direction(inverse, view->back))
                            : vector_subtract(reference, vector_from_floats(instance->pivot)));
    instance->eye[3] = view->is_orthographic ? 0 : 1;
}

static void place_instance(draw_instance *instance, const frame *frame, const selected *selected,
                           orientation *orientation)
{
    const view *view = &frame->view;
    const placement *placement = selected->placement;
    if (!is_oriented_as(orientation, &placement->transform))
        orient(orientation, frame, &placement->transform);
    const geometry *geometry = selected->patch ? selected->patch : placement->geometry;
    const affine map = placement_from_floats(placement);
    const bool *hidden_parts = frame->look.hidden_parts;
    *instance = orientation->instance;
    instance->geometry = geometry;
    instance->placement = placement;
    instance->element_instances = selected->element_instances;
    instance->materials = placement->materials;
    instance->hidden_parts = hidden_parts ? hidden_parts + placement->first_part : NULL;
    if (frame->look.hidden_classes && geometry->named_attributes[ATTRIBUTE_CLASS])
        instance->hidden_classes = frame->look.hidden_classes;
    set_pivot_and_eye(instance, view, orientation, map.origin);
    const vector pivot = affine_point(&map, vector_from_floats(instance->pivot));
    instance->x[3] = (float)view_apply(view, &view->x, pivot);
    instance->y[3] = (float)view_apply(view, &view->y, pivot);
    instance->z[3] = (float)view_apply(view, &view->z, pivot);
    instance->w[3] = (float)view_apply(view, &view->w, pivot);
    instance->section[3] = (float)section_height(&frame->section, map.origin);
    set_depth_errors(instance, view, &map);
    if (frame->pose->has_spaced_points && geometry->point_spacing > 0)
        set_point_size(instance, view, &map);
}

void cull_prepare_instance(draw_instance *instance, const frame *frame, const placement *placement)
{
    place_instance(instance, frame, &(selected){.placement = placement},
                   &(orientation){.map.x.x = NAN});
}

typedef struct culler {
    const frame *frame;
    const kernels *kernels;
    const draw_instance *instance;
    uint32_t number;     // Of the instance, in the draw list.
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
    const vector pivot = vector_from_floats(culler->instance->pivot);
    const overlap overlap = overlap_with_frustum(&culler->frustum, pivot, bvh_bounds(node));
    if (overlap == OUTSIDE)
        return;
    if (overlap == INSIDE || node->cluster_count <= BUNDLE_SIZE) {
        culler->next_entry = culler->kernels->cull(frame, culler->instance, culler->number, begin,
                                                   end, culler->next_entry);
        return;
    }
    cull_node(culler, bvh_left(node));
    cull_node(culler, bvh_right(node));
}

// Each of many small meshes is in memory of its own. Its pointers are followed a step at a time.
PREFETCHER void prefetch_geometry(const placement *placement)
{
    prefetch_bytes(placement->geometry, offsetof(geometry, element_surfaces));
    __builtin_prefetch(placement->materials);
}

PREFETCHER void prefetch_clusters(const geometry *geometry)
{
    __builtin_prefetch(geometry->bvh);
    __builtin_prefetch(geometry->clusters);
    __builtin_prefetch(geometry->surfaces);
    prefetch_bytes(geometry->cluster_bounds, sizeof(cluster_bounds));
}

PREFETCHER void prefetch_instances(const selected *at, const selected *end)
{
    enum { STEP = 4 };
    if (end - at <= 3 * STEP)
        return;
    prefetch_bytes(at[3 * STEP].placement, sizeof(placement));
    prefetch_geometry(at[2 * STEP].placement);
    prefetch_clusters(at[STEP].placement->geometry);
}

// An instance is written to the list by the block that has its first cluster.
void cull_block(const frame *frame, const selection *selection, const kernels *kernels,
                uint32_t block)
{
    const uint32_t begin = block * BLOCK_OF_ENTRIES, end = begin + BLOCK_OF_ENTRIES;
    const selected *all = selection->list.items, *last = all + selection->list.count;
    assert(begin < selection->cluster_count);
    const size_t first =
        search_keys(&all->first_cluster, NUMBER_UINT32, sizeof *all, selection->list.count, begin);
    culler culler = {frame, kernels, .number = (uint32_t)first, .next_entry = begin};
    orientation orientation = {.map.x.x = NAN};
    for (const selected *at = all + culler.number; at < last && at->first_cluster < end;
         at++, culler.number++) {
        prefetch_instances(at, last);
        draw_instance own,
            *drawn = at->first_cluster < begin ? &own : &frame->list.instances[culler.number];
        place_instance(drawn, frame, at, &orientation);
        drawn->name = culler.number;
        const bvh_node *root = drawn->geometry->bvh;
        culler.instance = drawn;
        culler.begin =
            root->first_cluster + (begin > at->first_cluster ? begin - at->first_cluster : 0);
        culler.end = root->first_cluster + MIN(end - at->first_cluster, root->cluster_count);
        if (root->cluster_count <= BUNDLE_SIZE || at->element_instances) {
            culler.next_entry = kernels->cull(frame, drawn, culler.number, culler.begin, culler.end,
                                              culler.next_entry);
            continue;
        }
        culler.frustum = frustum_of(frame, row_of(drawn->x), row_of(drawn->y), row_of(drawn->w));
        cull_node(&culler, root);
    }
    draw_list_close_block(&frame->list, block, culler.next_entry);
}

// A tile's own draw list, for swarms

typedef struct tile_culler {
    draw_list list;
    uint32_t instance_count;
    selection selection;
    orientation orientation;
} tile_culler;

static bool reserve_own(tile *tile, size_t instance_count, size_t entry_count)
{
    return !tile->memory.has_failed &&
           draw_list_reserve(&tile->culler->list, &tile->memory, instance_count, entry_count) &&
           tile_reserve_draws(tile, entry_count);
}

// Moves the tile's draws from the shared list to its own.
static bool take_draws(frame *frame, tile *tile)
{
    const draw_list shared = frame->list;
    if (!tile->culler)
        tile->culler = arena_zeroed(&tile->memory, 1, sizeof *tile->culler);
    if (!tile->culler || !reserve_own(tile, tile->draw_count, tile->draw_count))
        return false;
    frame->list = tile->culler->list;
    for (uint32_t i = 0; i < tile->draw_count; i++) {
        draw_entry entry = shared.entries[tile->draws[i]];
        frame->list.instances[i] = shared.instances[entry.instance];
        entry.instance = tile->draws[i] = i;
        frame->list.entries[i] = entry;
    }
    tile->culler->selection.memory = &tile->memory;
    tile->culler->instance_count = tile->draw_count;
    tile->culler->orientation.map.x.x = NAN;
    return true;
}

void tile_add_draws(frame *frame, tile *tile, cluster_kernel *cull, const uint32_t *placements,
                    uint32_t count)
{
    const bool is_own = tile->culler && frame->list.entries == tile->culler->list.entries;
    if (!is_own && !take_draws(frame, tile))
        return;
    tile_culler *own = tile->culler;
    selection *selection = &own->selection;
    selection->list.count = selection->cluster_count = 0;
    const placement *all = frame->pose->placements;
    for (uint32_t i = 0; i < count; i++)
        prefetch_geometry(&all[placements[i]]);
    for (uint32_t i = 0; i < count; i++) {
        prefetch_clusters(all[placements[i]].geometry);
        select_placement(selection, frame, &all[placements[i]],
                         all[placements[i]].geometry->cluster_count);
    }
    uint32_t end = tile->draw_count;
    tile->memory.has_failed |= end + selection->cluster_count > POSE_MAX_CLUSTERS;
    const bool has_room = reserve_own(tile, own->instance_count + selection->list.count,
                                      end + selection->cluster_count);
    frame->list = own->list; // Some of its arrays may have moved, even if another found no room.
    if (!has_room)
        return;
    for (size_t i = 0; i < selection->list.count; i++) {
        const selected *at = &selection->list.items[i];
        draw_instance *drawn = &frame->list.instances[own->instance_count];
        place_instance(drawn, frame, at, &own->orientation);
        const bvh_node *root = drawn->geometry->bvh;
        const bool follows_sibling = i > 0 && at[-1].placement == at->placement;
        drawn->name =
            follows_sibling ? drawn[-1].name + POSE_MAX_CLUSTERS : ~at->placement->instance;
        end = cull(frame, drawn, own->instance_count++, root->first_cluster,
                   root->first_cluster + root->cluster_count, end);
    }
    for (; tile->draw_count < end; tile->draw_count++)
        tile->draws[tile->draw_count] = tile->draw_count;
    tile->opaque_count = end;
}
