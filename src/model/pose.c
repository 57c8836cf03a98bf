#include "model/pose.h"

#include "os/memory.h"

#include <assert.h>
#include <float.h>

typedef struct walk {
    const placement *placement;
    affine from_floats;
    box_test *test;
    cluster_visitor *visit;
    void *context;
} walk;

// It is widened to hold the file's positions too, which the floats were rounded from.
static tumble_bounds box_in_scene(const walk *walk, const bvh_node *node)
{
    const tumble_bounds box = bvh_bounds(node);
    const vector center = bounds_center(box), half_size = vector_scale(bounds_size(box), 0.5);
    const vector rounding =
        vector_scale(vector_add(vector_absolute(center), half_size), FLT_EPSILON);
    return affine_bounds(&walk->from_floats,
                         bounds_around(center, vector_add(half_size, rounding)));
}

static void walk_from(const walk *walk, const bvh_node *node)
{
    if (!walk->test(walk->context, box_in_scene(walk, node)))
        return;
    if (node->cluster_count == 1) {
        const placement *placement = walk->placement;
        walk->visit(walk->context, placement, &placement->geometry->clusters[node->first_cluster]);
        return;
    }
    walk_from(walk, bvh_left(node));
    walk_from(walk, bvh_right(node));
}

void placement_walk(const placement *placement, box_test *test, cluster_visitor *visit,
                    void *context)
{
    const walk walk = {placement, placement_from_floats(placement), test, visit, context};
    walk_from(&walk, placement->geometry->bvh);
}

void pose_walk(const pose *pose, box_test *test, cluster_visitor *visit, void *context)
{
    for (uint32_t i = 0; i < pose->placement_count; i++)
        if (test(context, pose->placements[i].bounds))
            placement_walk(&pose->placements[i], test, visit, context);
}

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
        placement_walk(placement, may_widen, widen, &bounds);
    }
    return bounds;
}

static void count_geometry(pose *pose, const geometry *geometry)
{
    pose->cluster_count += geometry->cluster_count;
    pose->vertex_count += geometry->vertex_count;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        pose->element_counts[kind] += geometry->element_counts[kind];
    pose->has_vertex_colors |= geometry->has_colors;
    pose->has_bare_points |= geometry->has_bare_points;
    pose->has_spaced_points |= geometry->point_spacing > 0;
    pose->has_vertex_alphas |= geometry->has_alphas;
}

static bool list_placements(pose *pose, const geometry *geometries)
{
    const scene *scene = pose->scene;
    uint32_t first_triangle = 0;
    pose->placements = memory_allocate(scene->instance_count, sizeof *pose->placements);
    for (uint32_t i = 0; pose->placements && i < scene->instance_count; i++) {
        const instance *instance = &scene->instances[i];
        const geometry *geometry = instance->deformer
                                       ? &pose->deformed[instance->deformer - 1].geometry
                                       : &geometries[instance->mesh];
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
        first_triangle += geometry->element_counts[TRIANGLES] + geometry->dropped_triangle_count;
        count_geometry(pose, geometry);
    }
    assert(pose->cluster_count <= POSE_MAX_CLUSTERS);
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
    memcpy(pose->bindings, scene->bindings.items, scene->bindings.count * sizeof *pose->bindings);
    for (size_t i = 0; name && i < scene->variant_bindings.count; i++) {
        const variant_binding *binding = &scene->variant_bindings.items[i];
        if (strcmp(scene->metadata.variant_names.items[binding->variant], name) == 0)
            pose->bindings[binding->bindings - 1 + binding->slot] = binding->material;
    }
    count_triangles(pose);
}

// Makes a skin for each distinct run of joints, and gives it to the meshes that it bends.
static bool list_skins(pose *pose)
{
    const rig *rig = &pose->scene->rig;
    skin **skin_at = memory_zeroed(rig->joints.count, sizeof(skin *)); // By its first joint.
    const bool has_memory = skin_at && LIST_RESERVE(pose->skins, rig->deformers.count);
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
        const tumble_bounds *bounds = &pose->deformed[i].source->bounds;
        bounds_add_box(&(*found)->rest_bounds, bounds->min, bounds->max);
        pose->deformed[i].skin = *found;
    }
    free(skin_at);
    return has_memory;
}

static bool list_deformed_meshes(pose *pose, const geometry *geometries)
{
    enum { CLUSTERS_PER_JOB = 32 };
    const rig *rig = &pose->scene->rig;
    size_t job_count = 0;
    for (size_t i = 0; i < rig->deformers.count; i++)
        job_count +=
            job_count_for(geometries[rig->deformers.items[i].mesh].cluster_count, CLUSTERS_PER_JOB);
    pose->deformed = memory_zeroed(rig->deformers.count, sizeof *pose->deformed);
    pose->jobs = memory_allocate(job_count, sizeof *pose->jobs);
    if (!pose->deformed || !pose->jobs)
        return false;
    for (size_t i = 0; i < rig->deformers.count; i++) {
        const geometry *source = &geometries[rig->deformers.items[i].mesh];
        if (!deform_create(&pose->deformed[i], source,
                           pose->values + rig->deformers.items[i].first_weight))
            return false;
        for (uint32_t job = 0; job < job_count_for(source->cluster_count, CLUSTERS_PER_JOB);
             job++) {
            const job_range range = job_range_of(job, CLUSTERS_PER_JOB, source->cluster_count);
            pose->jobs[pose->job_count++] =
                (deform_job){&pose->deformed[i], (uint32_t)range.begin, (uint32_t)range.end};
        }
    }
    return true;
}

static void run_deform_job(void *context, uint32_t number, uint32_t worker)
{
    (void)worker;
    const deform_job *job = &((const pose *)context)->jobs[number];
    for (uint32_t cluster = job->begin; cluster < job->end; cluster++)
        deform_cluster(job->mesh, cluster);
}

static void deform_meshes(pose *pose, pool *pool)
{
    const rig *rig = &pose->scene->rig;
    for (size_t i = 0; i < pose->skins.count; i++)
        skin_move(&pose->skins.items[i], pose->nodes);
    pool_run(pool, pose->job_count, run_deform_job, pose);
    for (size_t i = 0; i < rig->deformers.count; i++)
        deform_end(&pose->deformed[i]);
}

static bool are_equal(const affine *a, const affine *b)
{
    return vector_equal(a->x, b->x) && vector_equal(a->y, b->y) && vector_equal(a->z, b->z) &&
           vector_equal(a->origin, b->origin);
}

static void place(const pose *pose, placement *placement)
{
    const instance *instance = &pose->scene->instances[placement->instance];
    const deformed_mesh *deformed =
        instance->deformer ? &pose->deformed[instance->deformer - 1] : NULL;
    const affine transform = deformed && deformed->skin
                                 ? deformed->skin->frame
                                 : transform_or_nothing(pose->nodes[instance->node]);
    if (!deformed && are_equal(&transform, &placement->transform) &&
        !bounds_is_empty(placement->bounds))
        return;
    placement->transform = transform;
    placement->bounds = measure(placement);
}

void pose_move(pose *pose, const animation_clip *clip, double seconds, pool *pool)
{
    const scene *scene = pose->scene;
    for (size_t i = 0; i < scene->rig.values.count; i++)
        pose->values[i] = scene->rig.values.items[i];
    for (uint32_t i = 0; clip && i < scene->node_count; i++)
        pose->transforms[i] = scene->nodes[i].transform;
    if (clip)
        rig_sample(&scene->rig, clip, seconds, pose->values, pose->transforms);
    scene_compose(scene, clip ? pose->transforms : NULL, pose->nodes);
    deform_meshes(pose, pool);
    pose->bounds = bounds_empty();
    for (placement *placement = pose->placements;
         placement < pose->placements + pose->placement_count; placement++) {
        place(pose, placement);
        bounds_add_box(&pose->bounds, placement->bounds.min, placement->bounds.max);
    }
}

bool pose_create(pose *pose, const scene *scene, const geometry *geometries, pool *pool)
{
    const rig *rig = &scene->rig;
    *pose = (struct pose){
        .scene = scene,
        .bindings = memory_allocate(scene->bindings.count, sizeof *pose->bindings),
        .part_triangle_counts = memory_allocate(scene->metadata.part_names.count, sizeof(size_t)),
        .material_triangle_counts =
            memory_allocate(scene->metadata.material_names.count, sizeof(size_t)),
        .joint_matrices = memory_allocate(rig->joints.count, sizeof(joint_matrix)),
        .values = memory_allocate(rig->values.count, sizeof *pose->values),
        .transforms = memory_allocate(rig->clips.count ? scene->node_count : 0, sizeof(affine)),
        .nodes = memory_allocate(scene->node_count, sizeof(affine)),
    };
    if (!pose->bindings || !pose->part_triangle_counts || !pose->material_triangle_counts ||
        !pose->joint_matrices || !pose->values || !pose->transforms || !pose->nodes ||
        !list_deformed_meshes(pose, geometries) || !list_skins(pose) ||
        !list_placements(pose, geometries))
        return false;
    pose_choose_variant(
        pose, scene->variant ? scene->metadata.variant_names.items[scene->variant - 1] : NULL);
    pose_move(pose, NULL, 0, pool);
    if (rig->clips.count == 0 && rig->bones.count == 0) {
        free(pose->nodes);
        pose->nodes = NULL;
    }
    return true;
}

void pose_free(pose *pose)
{
    for (size_t i = 0; pose->deformed && i < pose->scene->rig.deformers.count; i++)
        deform_free(&pose->deformed[i]);
    free(pose->placements);
    free(pose->bindings);
    free(pose->part_triangle_counts);
    free(pose->material_triangle_counts);
    free(pose->skins.items);
    free(pose->joint_matrices);
    free(pose->values);
    free(pose->transforms);
    free(pose->nodes);
    free(pose->deformed);
    free(pose->jobs);
    *pose = (struct pose){0};
}
