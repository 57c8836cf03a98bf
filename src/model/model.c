#include "model/model.h"

#include "model/info.h"

#include <stdlib.h>

void tumble_model_destroy(tumble_model *model)
{
    if (!model)
        return;
    pose_free(&model->pose); // It borrows from the scene and the geometries.
    for (uint32_t i = 0; model->geometries && i < model->scene.mesh_count; i++)
        geometry_free(&model->geometries[i]);
    free(model->geometries);
    scene_free(&model->scene);

    free(model);
}

tumble_bounds tumble_model_bounds(const tumble_model *model)
{
    if (!model || !model->scene.metadata.is_shape_partial)
        return model ? model->pose.bounds : (tumble_bounds){0};
    tumble_bounds solid = bounds_empty();
    for (uint32_t i = 0; i < model->pose.placement_count; i++) {
        const placement *placement = &model->pose.placements[i];
        if (!model->scene.instances[placement->instance].is_ghost)
            bounds_add_box(&solid, placement->bounds.min, placement->bounds.max);
    }
    return solid.min[0] <= solid.max[0] ? solid : model->pose.bounds;
}

void tumble_model_up(const tumble_model *model, double up[3])
{
    const file_frame *frame = model ? &model->scene.metadata.frame : &(file_frame){0};
    vector_store(up, file_frame_up(frame, tumble_model_bounds(model)));
}

tumble_unit tumble_model_unit(const tumble_model *model)
{
    return model ? model->scene.metadata.frame.unit : TUMBLE_UNIT_NONE;
}

size_t tumble_model_triangle_count(const tumble_model *model)
{
    return model ? model->pose.element_counts[TRIANGLES] : 0;
}

size_t tumble_model_line_count(const tumble_model *model)
{
    return model ? model->pose.element_counts[LINES] : 0;
}

size_t tumble_model_point_count(const tumble_model *model)
{
    return model ? model->pose.element_counts[POINTS] : 0;
}

size_t tumble_model_part_count(const tumble_model *model)
{
    return model ? model->scene.metadata.part_names.count : 0;
}

tumble_group tumble_model_part(const tumble_model *model, size_t index)
{
    if (index >= tumble_model_part_count(model))
        return (tumble_group){.name = ""};
    return (tumble_group){.name = model->scene.metadata.part_names.items[index],
                          .triangle_count = model->pose.part_triangle_counts[index]};
}

size_t tumble_model_material_count(const tumble_model *model)
{
    return model ? model->scene.metadata.material_names.count : 0;
}

tumble_group tumble_model_material(const tumble_model *model, size_t index)
{
    if (index >= tumble_model_material_count(model))
        return (tumble_group){.name = ""};
    return (tumble_group){.name = model->scene.metadata.material_names.items[index],
                          .triangle_count = model->pose.material_triangle_counts[index]};
}

size_t tumble_model_variant_count(const tumble_model *model)
{
    return model ? model->scene.metadata.variant_names.count : 0;
}

const char *tumble_model_variant(const tumble_model *model, size_t index)
{
    return index < tumble_model_variant_count(model)
               ? model->scene.metadata.variant_names.items[index]
               : "";
}

size_t tumble_model_ignored_count(const tumble_model *model)
{
    return model ? model->scene.metadata.ignored.count : 0;
}

const char *tumble_model_ignored(const tumble_model *model, size_t index)
{
    return index < tumble_model_ignored_count(model) ? model->scene.metadata.ignored.items[index]
                                                     : "";
}

size_t tumble_model_warning_count(const tumble_model *model)
{
    return model ? model->scene.metadata.warnings.count : 0;
}

const char *tumble_model_warning(const tumble_model *model, size_t index)
{
    return index < tumble_model_warning_count(model) ? model->scene.metadata.warnings.items[index]
                                                     : "";
}

tumble_warning_code tumble_model_warning_code(const tumble_model *model, size_t index)
{
    if (index >= tumble_model_warning_count(model))
        return TUMBLE_WARNING_NONE;
    return ((const tumble_warning_code *)model->scene.metadata.warning_codes.items)[index];
}

size_t tumble_model_texture_count(const tumble_model *model)
{
    return model ? model->scene.metadata.texture_count : 0;
}

tumble_texture tumble_model_texture(const tumble_model *model, size_t index)
{
    if (index >= tumble_model_texture_count(model))
        return (tumble_texture){.name = ""};
    const texture *texture = model->scene.metadata.textures[index];
    return (tumble_texture){
        .name = texture->name ? texture->name : "",
        .width = texture->width,
        .height = texture->height,
        .problem = texture_problem(texture),
    };
}

const string_list *model_source_paths(const tumble_model *model)
{
    return &model->scene.metadata.source_paths;
}

const char *model_part_object(const tumble_model *model, size_t part)
{
    const metadata *metadata = &model->scene.metadata;
    return (metadata->part_objects.count ? metadata->part_objects : metadata->part_names)
        .items[part];
}

const point_scalars *model_point_scalars(const tumble_model *model)
{
    return &model->scene.metadata.scalars;
}
