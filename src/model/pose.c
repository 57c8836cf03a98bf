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
    pose->has_vertex_alphas |= geometry->has_alphas;
}

static void place_instances(pose *pose, const geometry *geometries, const affine *in_scene)
{
    const scene *scene = pose->scene;
    uint32_t first_triangle = 0;
    for (const instance *instance = scene->instances;
         instance < scene->instances + scene->instance_count; instance++) {
        const geometry *geometry = &geometries[instance->mesh];
        if (geometry->cluster_count == 0)
            continue;
        placement *placement = &pose->placements[pose->placement_count++];
        *placement = (struct placement){
            geometry, in_scene[instance->node], .first_part = instance->first_part,
            .first_cluster = pose->cluster_count, .first_triangle = first_triangle};
        first_triangle += geometry->element_counts[TRIANGLES] + geometry->dropped_triangle_count;
        placement->bounds = measure(placement);
        bounds_add_box(&pose->bounds, placement->bounds.min, placement->bounds.max);
        count_geometry(pose, geometry);
    }
}

bool pose_create(pose *pose, const scene *scene, const geometry *geometries,
                 const affine *transforms)
{
    *pose = (struct pose){.scene = scene, .bounds = bounds_empty()};
    pose->placements = memory_allocate(scene->instance_count, sizeof *pose->placements);
    affine *in_scene = memory_allocate(scene->node_count, sizeof *in_scene);
    const bool has_memory = pose->placements && in_scene;
    if (has_memory) {
        scene_compose(scene, transforms, in_scene);
        place_instances(pose, geometries, in_scene);
        assert(pose->cluster_count <= POSE_MAX_CLUSTERS);
    }
    free(in_scene);
    return has_memory;
}

void pose_free(pose *pose)
{
    free(pose->placements);
    *pose = (struct pose){0};
}
