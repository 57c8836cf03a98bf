#include "inspect/locate.h"

#include "model/model.h"
#include "os/memory.h"

static void add_cluster(tumble_bounds *parts, const placement *placement, const cluster *cluster)
{
    if (cluster->surface != MIXED_SURFACES) {
        tumble_bounds *part = &parts[placement_part(placement, cluster, 0)];
        for (uint32_t i = 0; i < cluster->vertex_count; i++)
            bounds_add_vector(part, placement_position(placement, cluster, i));
        return;
    }
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        const uint32_t element = geometry_elements(placement->geometry, cluster)[i];
        tumble_bounds *part = &parts[placement_part(placement, cluster, i)];
        for (uint32_t corner = 0; corner < 3; corner++)
            bounds_add_vector(
                part, placement_position(placement, cluster, element_corner(element, corner)));
    }
}

static void add_instance(tumble_bounds *parts, const placement *placement)
{
    const geometry *geometry = placement->geometry;
    if (geometry->part_count == 1) {
        bounds_add_box(&parts[placement->first_part], placement->bounds.min, placement->bounds.max);
        return;
    }
    for (uint32_t i = 0; i < geometry->cluster_count; i++)
        add_cluster(parts, placement, &geometry->clusters[i]);
}

tumble_bounds *locate_parts(const tumble_model *model)
{
    const size_t part_count = tumble_model_part_count(model);
    tumble_bounds *parts = memory_allocate(part_count, sizeof *parts);
    if (!parts)
        return NULL;
    for (size_t i = 0; i < part_count; i++)
        parts[i] = bounds_empty();
    for (uint32_t i = 0; i < model->pose.placement_count; i++)
        add_instance(parts, &model->pose.placements[i]);
    return parts;
}

section_plane locate_section(const tumble_model *model, const double coefficients[4])
{
    return section_plane_of(&model->pose, coefficients);
}
