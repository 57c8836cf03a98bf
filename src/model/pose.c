#include "model/pose.h"

#include "base/clear.h"
#include "mesh/partition.h"
#include "os/memory.h"

#include <assert.h>
#include <float.h>

enum { PLACEMENTS_PER_JOB = 4096 };

// Queries

void pose_visit_placements(const pose *pose, box_test *test, placement_visitor *visit,
                           void *context)
{
    for (uint32_t i = 0; i < pose->tree->next;) {
        const placement_node *node = &pose->tree[i];
        const bool is_entered = test(context, node->box), is_leaf = node->next == i + 1;
        for (uint32_t k = node->begin; is_entered && is_leaf && k < node->end; k++) {
            const placement *placement = &pose->placements[pose->placement_order[k]];
            if (test(context, placement->bounds))
                visit(context, placement);
        }
        i = is_entered ? i + 1 : node->next;
    }
}

typedef struct cluster_query {
    box_test *test;
    cluster_visitor *visit;
    void *context;
} cluster_query;

// The box is widened to hold the file's positions too, which the floats were rounded from.
static tumble_bounds box_in_scene(const affine *from_floats, const bvh_node *node)
{
    const tumble_bounds box = bvh_bounds(node);
    const vector center = bounds_center(box), half_size = vector_scale(bounds_size(box), 0.5);
    const vector rounding =
        vector_scale(vector_add(vector_absolute(center), half_size), FLT_EPSILON);
    return affine_bounds(from_floats, bounds_around(center, vector_add(half_size, rounding)));
}

static void query_placement(void *context, const placement *placement)
{
    const cluster_query *query = context;
    const affine from_floats = placement_from_floats(placement);
    const geometry *geometry = placement->geometry;
    for (const bvh_node *node = geometry->bvh, *end = bvh_skip(node); node < end;) {
        const bool is_entered = query->test(query->context, box_in_scene(&from_floats, node));
        if (is_entered && node->cluster_count == 1)
            query->visit(query->context, placement, &geometry->clusters[node->first_cluster]);
        node = is_entered ? node + 1 : bvh_skip(node);
    }
}

static bool query_box(void *context, tumble_bounds box)
{
    const cluster_query *query = context;
    return query->test(query->context, box);
}

void pose_visit_clusters(const pose *pose, box_test *test, cluster_visitor *visit, void *context)
{
    pose_visit_placements(pose, query_box, query_placement, &(cluster_query){test, visit, context});
}

// Bounds

static bool may_widen(void *bounds, tumble_bounds box)
{
    return !bounds_contain(*(const tumble_bounds *)bounds, box);
}

static void widen(void *bounds, const placement *placement, const cluster *cluster)
{
    tumble_bounds wider = *(tumble_bounds *)bounds;
    for (uint32_t i = 0; i < cluster->vertex_count; i++)
        bounds_add_vector(&wider, placement_position(placement, cluster, i));
    *(tumble_bounds *)bounds = wider;
}

// A turned box would be too large, so then the vertices themselves are measured.
static tumble_bounds measure(const placement *placement)
{
    const geometry *geometry = placement->geometry;
    tumble_bounds bounds = bounds_empty();
    if (affine_keeps_axes(&placement->transform)) {
        const affine *transform = &placement->transform;
        bounds_add_vector(&bounds, affine_point(transform, vector_from(geometry->bounds.min)));
        bounds_add_vector(&bounds, affine_point(transform, vector_from(geometry->bounds.max)));
    } else {
        query_placement(&(cluster_query){may_widen, widen, &bounds}, placement);
    }
    return bounds;
}

// A search for the farthest that any vertex reaches along a direction.
typedef struct reach_search {
    const geometry *geometry;
    vector direction; // In the geometry's axes.
    double farthest;
    double rounding; // A box must reach this much farther, or a flat face would be searched whole.
} reach_search;

static double node_reach(const reach_search *search, const bvh_node *node)
{
    const tumble_bounds box = bvh_bounds(node);
    return vector_dot(search->direction, bounds_center(box)) + bounds_reach(box, search->direction);
}

// The more promising child goes first, which most often rules the other out.
static void search_reach(reach_search *search, const bvh_node *node, double reach)
{
    if (!(reach > search->farthest + search->rounding))
        return;
    if (node->cluster_count == 1) {
        const cluster *cluster = &search->geometry->clusters[node->first_cluster];
        const vertex *vertices = search->geometry->vertices + cluster->first_vertex;
        double farthest = search->farthest;
        for (const vertex *at = vertices; at < vertices + cluster->vertex_count; at++)
            farthest =
                MAX(vector_dot(search->direction, vector_from_floats(at->position)), farthest);
        search->farthest = farthest;
        return;
    }
    const bvh_node *children[2] = {bvh_left(node), bvh_right(node)};
    const double reaches[2] = {node_reach(search, children[0]), node_reach(search, children[1])};
    const bool first = reaches[1] > reaches[0];
    search_reach(search, children[first], reaches[first]);
    search_reach(search, children[!first], reaches[!first]);
}

// The greater of `farthest` and how far the placement's vertices reach along the direction.
static double placement_reach(const placement *placement, vector direction, double farthest)
{
    const affine map = placement_from_floats(placement);
    const geometry *geometry = placement->geometry;
    const double offset = vector_dot(direction, map.origin);
    reach_search search = {geometry, affine_transposed(&map, direction), farthest - offset, 0};
    search.rounding = 4 * FLT_EPSILON * vector_box_reach(search.direction, geometry->bulk_size);
    search_reach(&search, geometry->bvh, node_reach(&search, geometry->bvh));
    return fmax(farthest, search.farthest + offset);
}

// Raises `farthest` to how far the vertices under a node of the pose's tree reach along one axis.
static void search_tree(const pose *pose, const placement_node *node, int axis, int sign,
                        double *farthest)
{
#define BOX_REACH(box) (sign > 0 ? (box).max[axis] : -(box).min[axis])
    if (!(BOX_REACH(node->box) > *farthest))
        return;
    if (pose->tree + node->next > node + 1) {
        const placement_node *children[2] = {node + 1, pose->tree + node[1].next};
        const bool first = BOX_REACH(children[1]->box) > BOX_REACH(children[0]->box);
        search_tree(pose, children[first], axis, sign, farthest);
        search_tree(pose, children[!first], axis, sign, farthest);
        return;
    }
    const vector direction = vector_scale((vector){axis == 0, axis == 1, axis == 2}, sign);
    for (uint32_t k = node->begin; k < node->end; k++) {
        const placement *placement = &pose->placements[pose->placement_order[k]];
        if (BOX_REACH(placement->bounds) > *farthest)
            *farthest = placement_reach(placement, direction, *farthest);
    }
#undef BOX_REACH
}

// The box around all the vertices, where the placements' own bounds are loose. It costs a few
// clusters for each side, and is as precise as the geometries' floats.
static tumble_bounds measure_all(const pose *pose)
{
    tumble_bounds bounds = {{0}, {0}};
    for (int axis = 0; pose->placement_count > 0 && axis < 3; axis++) {
        double reaches[2] = {-INFINITY, -INFINITY};
        search_tree(pose, pose->tree, axis, -1, &reaches[0]);
        search_tree(pose, pose->tree, axis, 1, &reaches[1]);
        bounds.min[axis] = -reaches[0];
        bounds.max[axis] = fmax(reaches[1], -reaches[0]);
    }
    return bounds;
}

static void fit_leaves(void *context, job_range range)
{
    const pose *pose = context;
    const placement_boxes *boxes = &pose->boxes;
    double origin[3];
    vector_store(origin, boxes->origin);
    for (size_t i = range.begin; i < range.end; i++) {
        placement_node *node = &pose->tree[i];
        tumble_bounds box = bounds_empty();
        double largest = 0;
        for (uint32_t k = node->begin; node->next == i + 1 && k < node->end; k++) {
            const tumble_bounds *own = &pose->placements[pose->placement_order[k]].bounds;
            bounds_add_box(&box, own->min, own->max);
            largest = MAX(largest, vector_dot(bounds_size(*own), bounds_size(*own)));
            for (int axis = 0; axis < 3; axis++) {
                boxes->centers[axis][k] =
                    (float)((own->min[axis] + own->max[axis]) / 2 - origin[axis]);
                boxes->half_sizes[axis][k] = (float)((own->max[axis] - own->min[axis]) / 2);
            }
        }
        node->box = box;
        node->largest_size = (float)fmin(sqrt(largest), FLT_MAX);
    }
}

// Children follow their parent, so going backward meets them first.
static void fit_tree(pose *pose, pool *pool)
{
    pose->boxes.origin = bounds_center(pose->bounds);
    pool_run_ranges(pool, pose->tree->next, PLACEMENTS_PER_JOB, fit_leaves, pose);
    for (uint32_t i = pose->tree->next; i-- > 0;) {
        placement_node *node = &pose->tree[i];
        if (node->next > i + 1) {
            const placement_node *right = &pose->tree[node[1].next];
            node->box = node[1].box;
            bounds_add_box(&node->box, right->box.min, right->box.max);
            node->largest_size = MAX(node[1].largest_size, right->largest_size);
        }
    }
}

// Placements are sorted by their centres, as a cloud's points are.
static bool build_tree(pose *pose, pool *pool)
{
    enum { PLACEMENTS_PER_LEAF = 8 };
    const size_t length = pose->placement_count + BOXES_PADDING;
    arena *arena = &pose->arena;
    float *numbers = arena_allocate(arena, 6 * length, sizeof *numbers);
    if (!clear_in_parallel(numbers, 6 * length, sizeof *numbers, pool))
        return false;
    for (size_t axis = 0; axis < 3; axis++) {
        pose->boxes.centers[axis] = numbers + axis * length;
        pose->boxes.half_sizes[axis] = numbers + (3 + axis) * length;
    }
    if (pose->placement_count <= PLACEMENTS_PER_LEAF) {
        const placement_node root = {.end = pose->placement_count, .next = 1};
        pose->tree = arena_keep(arena, memory_copy(&root, 1, sizeof root));
        pose->placement_order = arena_keep(arena, memory_sequence(pose->placement_count));
        return !arena->has_failed;
    }
    SCOPED_FREE float(*centers)[4] = memory_allocate(pose->placement_count, sizeof *centers);
    const vector middle = bounds_center(pose->bounds);
    const double scale = 1 / fmax(vector_length(bounds_size(pose->bounds)), FLT_MIN);
    for (uint32_t i = 0; centers && i < pose->placement_count; i++) {
        const vector center = bounds_center(pose->placements[i].bounds);
        vector_store_floats(centers[i], vector_scale(vector_subtract(center, middle), scale));
    }
    SCOPED(partition_free) partition sorted = {0};
    if (centers &&
        partition_points(&sorted, *centers, pose->placement_count, PLACEMENTS_PER_LEAF, pool))
        pose->tree = arena_allocate(arena, sorted.nodes.count, sizeof *pose->tree);
    for (uint32_t i = 0; pose->tree && i < sorted.nodes.count; i++) {
        const partition_node *node = &sorted.nodes.items[i];
        pose->tree[i] = (placement_node){
            .begin = node->begin, .end = node->end, .next = i + 2 * node->piece_count - 1};
    }
    pose->placement_order = arena_keep(arena, sorted.order);
    sorted.order = NULL;
    return pose->tree && pose->placement_order;
}

// Placements and their materials

static void count_geometry(pose *pose, const geometry *geometry)
{
    pose->cluster_count += geometry->cluster_count;
    pose->vertex_count += geometry->vertex_count;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        pose->element_counts[kind] += geometry->element_counts[kind];
    pose->splat_count += geometry->splats.words ? geometry->vertex_count : 0;
    pose->splat_degree = MAX(pose->splat_degree, geometry->splats.degree);
    pose->has_vertex_colors |= geometry->has_colors;
    pose->has_bare_points |= geometry->has_bare_points;
    pose->has_spaced_points |= geometry->point_spacing > 0;
    pose->has_vertex_alphas |= geometry->has_alphas;
}

static bool list_placements(pose *pose, const geometry_storage *geometries, pool *pool)
{
    const scene *scene = pose->scene;
    uint32_t first_triangle = 0;
    pose->placements =
        arena_allocate(&pose->arena, scene->instance_count, sizeof *pose->placements);
    clear_in_parallel(pose->placements, scene->instance_count, sizeof *pose->placements, pool);
    for (uint32_t i = 0; pose->placements && i < scene->instance_count; i++) {
        const instance *instance = &scene->instances[i];
        const geometry *geometry = instance->deformer
                                       ? &pose->deformed[instance->deformer - 1].bent.view
                                       : &geometries[instance->mesh].view;
        if (geometry->cluster_count == 0)
            continue;
        pose->placements[pose->placement_count++] =
            (placement){geometry,
                        .bounds = bounds_empty(),
                        .materials = pose->bindings + instance->bindings - 1,
                        .instance = i,
                        .first_part = instance->first_part,
                        .first_cluster = pose->cluster_count,
                        .first_triangle = first_triangle};
        first_triangle +=
            geometry->element_counts[TRIANGLES] + geometry->file.dropped_triangle_count;
        count_geometry(pose, geometry);
    }
    assert(pose->cluster_count <= POSE_MAX_CLUSTERS);
    assert(!pose->placements || pose->placement_count > 0);
    return pose->placements;
}

static void count_triangles(pose *pose)
{
    const metadata *metadata = &pose->scene->metadata;
    memset(pose->part_triangle_counts, 0, metadata->part_names.count * sizeof(size_t));
    memset(pose->material_triangle_counts, 0, metadata->material_names.count * sizeof(size_t));
    for (uint32_t i = 0; i < pose->placement_count; i++) {
        const placement *placement = &pose->placements[i];
        const geometry *geometry = placement->geometry;
        assert(placement->first_part + geometry->part_count <= metadata->part_names.count);
        for (uint32_t k = 0; k < geometry->surface_count; k++) {
            const surface *surface = &geometry->surfaces[k];
            const uint32_t count = surface->kind == TRIANGLES ? surface->element_count : 0;
            assert(placement->materials[surface->slot] < metadata->material_names.count);
            pose->part_triangle_counts[placement->first_part + surface->part] += count;
            pose->material_triangle_counts[placement->materials[surface->slot]] += count;
        }
    }
}

void pose_choose_variant(pose *pose, const char *name)
{
    const scene *scene = pose->scene;
    pose->variant = name;
    memcpy(pose->bindings, scene->bindings.items, scene->bindings.count * sizeof *pose->bindings);
    for (size_t i = 0; name && i < scene->variant_bindings.count; i++) {
        const variant_binding *binding = &scene->variant_bindings.items[i];
        if (strcmp(scene->metadata.variant_names.items[binding->variant], name) == 0)
            pose->bindings[binding->bindings - 1 + binding->slot] = binding->material;
    }
    count_triangles(pose);
}

bool pose_complete(pose *pose)
{
    pose->bounds = bounds_empty();
    for (placement *at = pose->placements; at < pose->placements + pose->placement_count; at++) {
        at->first_cluster = pose->cluster_count;
        count_geometry(pose, at->geometry);
        bounds_add_box(&pose->bounds, at->bounds.min, at->bounds.max);
    }
    count_triangles(pose);
    if (!build_tree(pose, NULL))
        return false;
    fit_tree(pose, NULL);
    pose->bounds = measure_all(pose);
    return true;
}

// Moving

// Makes a skin for each distinct run of joints, and gives it to the meshes that it bends.
static bool list_skins(pose *pose)
{
    const rig *rig = &pose->scene->rig;
    // Each skin is filed under its first joint.
    SCOPED_FREE skin **skin_at = memory_zeroed(rig->joints.count, sizeof(skin *));
    const bool has_memory =
        skin_at && ARENA_RESERVE(&pose->arena, pose->skins, rig->deformers.count);
    for (size_t i = 0; has_memory && i < rig->deformers.count; i++) {
        const deformer *deformer = &rig->deformers.items[i];
        if (deformer->joint_count == 0)
            continue;
        skin **found = &skin_at[deformer->first_joint];
        if (!*found) {
            *found = &pose->skins.items[pose->skins.count++];
            **found = (skin){rig->joints.items + deformer->first_joint,
                             pose->joint_matrices + deformer->first_joint, deformer->joint_count,
                             .rest_bounds = bounds_empty()};
        }
        assert((*found)->joint_count == deformer->joint_count);
        const tumble_bounds *bounds = &pose->deformed[i].source->view.bounds;
        bounds_add_box(&(*found)->rest_bounds, bounds->min, bounds->max);
        pose->deformed[i].skin = *found;
    }
    return has_memory;
}

static bool list_deformed_meshes(pose *pose, const geometry_storage *geometries)
{
    enum { CLUSTERS_PER_JOB = 32 };
    const rig *rig = &pose->scene->rig;
    pose->deformed = arena_zeroed(&pose->arena, rig->deformers.count, sizeof *pose->deformed);
    for (size_t i = 0; pose->deformed && i < rig->deformers.count; i++) {
        const geometry_storage *source = &geometries[rig->deformers.items[i].mesh];
        if (!deform_create(&pose->deformed[i], &pose->arena, source,
                           pose->values + rig->deformers.items[i].first_weight))
            return false;
        const uint32_t count = source->view.cluster_count;
        for (uint32_t first = 0; first < count; first += CLUSTERS_PER_JOB)
            ARENA_ADD(
                &pose->arena, pose->jobs,
                (deform_job){&pose->deformed[i], first, MIN(first + CLUSTERS_PER_JOB, count)});
    }
    return !pose->arena.has_failed;
}

static void run_deform_job(void *context, uint32_t number, uint32_t worker)
{
    (void)worker;
    const deform_job *job = &((const pose *)context)->jobs.items[number];
    for (uint32_t cluster = job->begin; cluster < job->end; cluster++)
        deform_cluster(job->mesh, cluster);
}

static void deform_meshes(pose *pose, pool *pool)
{
    const rig *rig = &pose->scene->rig;
    for (size_t i = 0; i < pose->skins.count; i++)
        skin_move(&pose->skins.items[i], pose->nodes);
    pool_run(pool, (uint32_t)pose->jobs.count, run_deform_job, pose);
    for (size_t i = 0; i < rig->deformers.count; i++)
        deform_end(&pose->deformed[i]);
}

static affine node_in_scene(const pose *pose, uint32_t number)
{
    const node *node = &pose->scene->nodes[number];
    if (number < pose->composed_count)
        return pose->nodes[number];
    return node->parent == NO_NODE ? node->transform
                                   : affine_multiply(&pose->nodes[node->parent], &node->transform);
}

static void place(const pose *pose, placement *placement)
{
    const instance *instance = &pose->scene->instances[placement->instance];
    const deformed_mesh *deformed =
        instance->deformer ? &pose->deformed[instance->deformer - 1] : NULL;
    const affine transform = deformed && deformed->skin
                                 ? deformed->skin->frame
                                 : transform_or_nothing(node_in_scene(pose, instance->node));
    if (!deformed && affine_equal(&transform, &placement->transform) &&
        !bounds_is_empty(placement->bounds))
        return;
    placement->transform = transform;
    placement->bounds = measure(placement);
}

static void place_range(void *context, job_range range)
{
    const pose *pose = context;
    for (size_t i = range.begin; i < range.end; i++)
        place(pose, &pose->placements[i]);
}

static void apply_drives(pose *pose, bool is_at_rest)
{
    const rig *rig = &pose->scene->rig;
    const metadata *metadata = &pose->scene->metadata;
    for (size_t i = 0; rig->drives.count && i < metadata->material_names.count; i++)
        pose->materials[i] = metadata->materials[i];
    for (size_t i = 0; i < rig->lamps.count; i++)
        pose->lamps[i] = rig->lamps.items[i];
    for (size_t i = 0; i < rig->cameras.count; i++)
        pose->cameras[i] = rig->cameras.items[i];
    for (size_t i = 0; !is_at_rest && i < rig->drives.count; i++)
        drive_apply(&rig->drives.items[i], pose->values, pose->materials, pose->lamps,
                    pose->cameras);
}

static void move_placements(pose *pose, const animation_clip *clip, double seconds, pool *pool)
{
    const scene *scene = pose->scene;
    for (size_t i = 0; i < scene->rig.values.count; i++)
        pose->values[i] = scene->rig.values.items[i];
    for (uint32_t i = 0; clip && i < scene->node_count; i++)
        pose->transforms[i] = scene->nodes[i].transform;
    if (clip)
        rig_sample(&scene->rig, clip, seconds, pose->values, pose->transforms);
    for (size_t i = 0; i < scene->rig.morphs.count; i++)
        if (!isnan(pose->held_weights[i]))
            pose->values[scene->rig.morphs.items[i]] = pose->held_weights[i];
    scene_compose(scene, pose->composed_count, clip ? pose->transforms : NULL, pose->nodes);
    deform_meshes(pose, pool);
    apply_drives(pose, !clip);
    pool_run_ranges(pool, pose->placement_count, PLACEMENTS_PER_JOB, place_range, pose);
    pose->bounds = bounds_empty();
    for (const placement *at = pose->placements; at < pose->placements + pose->placement_count;
         at++)
        bounds_add_box(&pose->bounds, at->bounds.min, at->bounds.max);
}

void pose_move(pose *pose, const animation_clip *clip, double seconds, pool *pool)
{
    assert(pose->scene->rig.clips.count + pose->scene->rig.morphs.count > 0);
    move_placements(pose, clip, seconds, pool);
    fit_tree(pose, pool);
}

static bool keeps_nodes(const rig *rig)
{
    return rig->clips.count + rig->bones.count + rig->lamps.count + rig->cameras.count > 0;
}

// Without a rig, the nodes after the last parent need no room, and a million may be leaves.
static uint32_t count_composed_nodes(const scene *scene)
{
    if (keeps_nodes(&scene->rig) || scene->rig.joints.count > 0)
        return scene->node_count;
    uint32_t count = 0;
    for (uint32_t i = 0; i < scene->node_count; i++)
        if (scene->nodes[i].parent != NO_NODE)
            count = MAX(count, scene->nodes[i].parent + 1);
    return count;
}

bool pose_create(pose *pose, const scene *scene, const geometry_storage *geometries, pool *pool)
{
    const rig *rig = &scene->rig;
    const size_t material_count = scene->metadata.material_names.count;
    *pose = (struct pose){scene, .composed_count = count_composed_nodes(scene)};
    arena *arena = &pose->arena;
    pose->bindings = arena_allocate(arena, scene->bindings.count, sizeof *pose->bindings);
    pose->part_triangle_counts =
        arena_allocate(arena, scene->metadata.part_names.count, sizeof(size_t));
    pose->material_triangle_counts = arena_allocate(arena, material_count, sizeof(size_t));
    pose->joint_matrices = arena_allocate(arena, rig->joints.count, sizeof(joint_matrix));
    pose->held_weights = arena_allocate(arena, rig->morphs.count, sizeof *pose->held_weights);
    pose->values = arena_allocate(arena, rig->values.count, sizeof *pose->values);
    pose->transforms =
        arena_allocate(arena, rig->clips.count ? scene->node_count : 0, sizeof(affine));
    pose->nodes = arena_allocate(arena, pose->composed_count, sizeof(affine));
    pose->materials = rig->drives.count ? arena_allocate(arena, material_count, sizeof(material))
                                        : scene->metadata.materials;
    pose->lamps = arena_allocate(arena, rig->lamps.count, sizeof(lamp));
    pose->cameras = arena_allocate(arena, rig->cameras.count, sizeof(viewpoint));
    if (!list_deformed_meshes(pose, geometries) || !list_skins(pose) ||
        !list_placements(pose, geometries, pool))
        return false;
    for (size_t i = 0; i < rig->morphs.count; i++)
        pose->held_weights[i] = NAN;
    pose_choose_variant(
        pose, scene->variant ? scene->metadata.variant_names.items[scene->variant - 1] : NULL);
    move_placements(pose, NULL, 0, pool);
    if (!build_tree(pose, pool))
        return false;
    fit_tree(pose, pool);
    if (!keeps_nodes(rig) && rig->morphs.count == 0) {
        arena_drop(arena, pose->nodes);
        pose->nodes = NULL;
    }
    return true;
}

void pose_free(pose *pose)
{
    arena_free(&pose->arena);
    *pose = (struct pose){0};
}
