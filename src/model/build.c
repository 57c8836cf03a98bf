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
    uint32_t *fixed_bindings; // For each mesh.
    atomic_bool has_failed;
} builder;

static bool is_small(const mesh *mesh)
{
    return mesh_element_count(mesh) < SMALL_MESH;
}

static bool build_geometry(const builder *builder, uint32_t number, pool *pool)
{
    tumble_model *model = builder->model;
    return geometry_build(&model->geometries[number], &model->scene.meshes[number],
                          slot_materials_of(&model->scene, builder->fixed_bindings[number]), pool);
}

static void build_if_small(void *context, uint32_t number, uint32_t worker)
{
    (void)worker;
    builder *builder = context;
    if (!is_small(&builder->model->scene.meshes[number]))
        return;
    pool *alone = pool_create(1);
    if (!alone || !build_geometry(builder, number, alone))
        builder->has_failed = true;
    pool_destroy(alone);
}

static bool build_geometries(tumble_model *model, pool *pool)
{
    scene *scene = &model->scene;
    model->geometries = memory_zeroed(scene->mesh_count, sizeof *model->geometries);
    if (!model->geometries || !scene_bind_all(scene))
        return false;
    builder builder = {model, scene_find_fixed_bindings(scene), false};
    if (!builder.fixed_bindings)
        return false;
    pool_run(pool, scene->mesh_count, build_if_small, &builder);
    // Building a mesh empties it, so only the large ones are left.
    for (uint32_t i = 0; !builder.has_failed && i < scene->mesh_count; i++)
        builder.has_failed = !is_small(&scene->meshes[i]) && !build_geometry(&builder, i, pool);
    free(builder.fixed_bindings);
    if (builder.has_failed)
        return false;
    free(scene->meshes);
    scene->meshes = NULL;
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
    if (!pose_create(&model->pose, &model->scene, model->geometries, pool))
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
