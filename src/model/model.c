#include "model/model.h"

#include "model/info.h"

#include <stdlib.h>

void tumble_model_destroy(tumble_model *model)
{
    if (!model)
        return;
    for (uint32_t i = 0; model->geometries && i < model->scene.mesh_count; i++)
        geometry_free(&model->geometries[i]);
    free(model->geometries);
    scene_free(&model->scene);
    pose_free(&model->rest_pose);
    free(model->part_triangle_counts);
    free(model->material_triangle_counts);
    free(model);
}

tumble_bounds tumble_model_bounds(const tumble_model *model)
{
    return model->rest_pose.bounds;
}

void tumble_model_up(const tumble_model *model, double up[3])
{
    vector_store(up, file_frame_up(&model->scene.catalog.frame, tumble_model_bounds(model)));
}

tumble_unit tumble_model_unit(const tumble_model *model)
{
    return model->scene.catalog.frame.unit;
}

size_t tumble_model_triangle_count(const tumble_model *model)
{
    return model->rest_pose.element_counts[TRIANGLES];
}

size_t tumble_model_line_count(const tumble_model *model)
{
    return model->rest_pose.element_counts[LINES];
}

size_t tumble_model_point_count(const tumble_model *model)
{
    return model->rest_pose.element_counts[POINTS];
}

size_t tumble_model_part_count(const tumble_model *model)
{
    return model->scene.catalog.part_names.count;
}

tumble_group tumble_model_part(const tumble_model *model, size_t index)
{
    return (tumble_group){.name = model->scene.catalog.part_names.items[index],
                          .triangle_count = model->part_triangle_counts[index]};
}

size_t tumble_model_material_count(const tumble_model *model)
{
    return model->scene.catalog.material_names.count;
}

tumble_group tumble_model_material(const tumble_model *model, size_t index)
{
    return (tumble_group){.name = model->scene.catalog.material_names.items[index],
                          .triangle_count = model->material_triangle_counts[index]};
}

size_t tumble_model_variant_count(const tumble_model *model)
{
    return model->scene.catalog.variant_names.count;
}

const char *tumble_model_variant(const tumble_model *model, size_t index)
{
    return model->scene.catalog.variant_names.items[index];
}

size_t tumble_model_warning_count(const tumble_model *model)
{
    return model->scene.catalog.warnings.count;
}

const char *tumble_model_warning(const tumble_model *model, size_t index)
{
    return model->scene.catalog.warnings.items[index];
}

size_t model_texture_count(const tumble_model *model)
{
    return model->scene.catalog.texture_count;
}

const string_list *model_source_paths(const tumble_model *model)
{
    return &model->scene.catalog.source_paths;
}

const char *model_part_object(const tumble_model *model, size_t part)
{
    const catalog *catalog = &model->scene.catalog;
    return (catalog->part_objects.count ? catalog->part_objects : catalog->part_names).items[part];
}
