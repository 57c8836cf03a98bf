#include "model/model.h"

#include "model/info.h"

#include <stdlib.h>

void tumble_model_destroy(tumble_model *model)
{
    if (!model)
        return;
    free(model->clusters);
    free(model->cluster_bounds);
    free(model->vertices);
    free(model->paints);
    free(model->elements);
    free(model->element_surfaces);
    free(model->surfaces);
    free(model->part_triangle_counts);
    free(model->material_triangle_counts);
    mesh_free(&model->source);
    catalog_free(&model->catalog);
    free(model);
}

tumble_bounds tumble_model_bounds(const tumble_model *model)
{
    return model->bounds;
}

size_t tumble_model_triangle_count(const tumble_model *model)
{
    return model->element_counts[TRIANGLES];
}

size_t tumble_model_line_count(const tumble_model *model)
{
    return model->element_counts[LINES];
}

size_t tumble_model_point_count(const tumble_model *model)
{
    return model->element_counts[POINTS];
}

size_t tumble_model_part_count(const tumble_model *model)
{
    return model->catalog.part_names.count;
}

tumble_group tumble_model_part(const tumble_model *model, size_t index)
{
    return (tumble_group){.name = model->catalog.part_names.items[index],
                          .triangle_count = model->part_triangle_counts[index]};
}

size_t tumble_model_material_count(const tumble_model *model)
{
    return model->catalog.material_names.count;
}

tumble_group tumble_model_material(const tumble_model *model, size_t index)
{
    return (tumble_group){.name = model->catalog.material_names.items[index],
                          .triangle_count = model->material_triangle_counts[index]};
}

size_t tumble_model_warning_count(const tumble_model *model)
{
    return model->catalog.warnings.count;
}

const char *tumble_model_warning(const tumble_model *model, size_t index)
{
    return model->catalog.warnings.items[index];
}

size_t model_texture_count(const tumble_model *model)
{
    return model->catalog.texture_count;
}

const string_list *model_source_paths(const tumble_model *model)
{
    return &model->catalog.source_paths;
}

const char *model_part_object(const tumble_model *model, size_t part)
{
    const catalog *catalog = &model->catalog;
    return (catalog->part_objects.count ? catalog->part_objects : catalog->part_names).items[part];
}
