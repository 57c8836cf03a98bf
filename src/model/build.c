// From a scene to a model: each mesh becomes a geometry, and the instances are placed at rest.
#include "base/error.h"
#include "model/geometry_build.h"
#include "model/model.h"
#include "os/memory.h"

#include <assert.h>
#include <stdatomic.h>

// A mesh with fewer elements cannot keep every thread busy, so each thread takes a whole one.
enum { SMALL_MESH = 1 << 16 };

typedef struct builder {
    tumble_model *model;
    atomic_bool has_failed;
} builder;

static bool is_small(const mesh *mesh)
{
    return mesh_element_count(mesh) < SMALL_MESH;
}

static bool build_geometry(tumble_model *model, uint32_t number, pool *pool)
{
    return geometry_build(&model->geometries[number], &model->scene.meshes[number],
                          model->scene.metadata.materials, pool);
}

static void build_if_small(void *context, uint32_t number, uint32_t worker)
{
    (void)worker;
    builder *builder = context;
    if (!is_small(&builder->model->scene.meshes[number]))
        return;
    pool *alone = pool_create(1);
    if (!alone || !build_geometry(builder->model, number, alone))
        builder->has_failed = true;
    pool_destroy(alone);
}

static bool build_geometries(tumble_model *model, pool *pool)
{
    scene *scene = &model->scene;
    model->geometries = memory_zeroed(scene->mesh_count, sizeof *model->geometries);
    if (!model->geometries)
        return false;
    builder builder = {model, false};
    pool_run(pool, scene->mesh_count, build_if_small, &builder);
    // Building a mesh empties it, so only the large ones are left.
    for (uint32_t i = 0; i < scene->mesh_count; i++)
        if (builder.has_failed || (!is_small(&scene->meshes[i]) && !build_geometry(model, i, pool)))
            return false;
    free(scene->meshes);
    scene->meshes = NULL;
    return true;
}

static void count_instance(tumble_model *model, const instance *instance)
{
    const geometry *geometry = &model->geometries[instance->mesh];
    const metadata *metadata = &model->scene.metadata;
    assert(instance->first_part + geometry->part_count <= metadata->part_names.count);
    for (uint32_t i = 0; i < geometry->surface_count; i++) {
        const surface *surface = &geometry->surfaces[i];
        const uint32_t triangle_count = surface->kind == TRIANGLES ? surface->element_count : 0;
        assert(surface->material < metadata->material_names.count);
        model->part_triangle_counts[instance->first_part + surface->part] += triangle_count;
        model->material_triangle_counts[surface->material] += triangle_count;
    }
}

static bool count_instances(tumble_model *model)
{
    const scene *scene = &model->scene;
    model->part_triangle_counts = memory_zeroed(scene->metadata.part_names.count, sizeof(size_t));
    model->material_triangle_counts =
        memory_zeroed(scene->metadata.material_names.count, sizeof(size_t));
    if (!model->part_triangle_counts || !model->material_triangle_counts)
        return false;
    for (uint32_t i = 0; i < scene->instance_count; i++)
        count_instance(model, &scene->instances[i]);
    return true;
}

static bool is_within_limit(const tumble_model *model)
{
    uint64_t cluster_count = 0;
    for (uint32_t i = 0; i < model->scene.instance_count; i++)
        cluster_count += model->geometries[model->scene.instances[i].mesh].cluster_count;
    return cluster_count <= POSE_MAX_CLUSTERS;
}

static bool build(tumble_model *model, pool *pool, tumble_error *error)
{
    if (!build_geometries(model, pool))
        return error_out_of_memory(error);
    if (!is_within_limit(model))
        return error_set(error, TUMBLE_ERROR_LIMIT, "the scene has too many elements to draw");
    if (!count_instances(model) ||
        !pose_create(&model->pose, &model->scene, model->geometries, pool))
        return error_out_of_memory(error);
    assert(model->pose.placement_count > 0);
    return true;
}

tumble_model *model_build(scene *scene, pool *pool, tumble_error *error)
{
    tumble_model *model = memory_zeroed(1, sizeof *model);
    if (!model) {
        scene_free(scene);
        error_out_of_memory(error);
        return NULL;
    }
    model->scene = *scene;
    *scene = (struct scene){0};
    if (build(model, pool, error))
        return model;
    tumble_model_destroy(model);
    return NULL;
}
