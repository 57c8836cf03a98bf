#include "inspect/locate.h"

#include "math/bounds.h"
#include "os/memory.h"

static void add_vertex(tumble_bounds *bounds, const tumble_model *model, uint32_t vertex)
{
    double point[3];
    vector_store(point, vector_add(vector_from_floats(model->vertices[vertex].position),
                                   vector_from(model->origin)));
    bounds_add_point(bounds, point);
}

static void add_cluster(tumble_bounds *parts, const tumble_model *model, const cluster *cluster)
{
    if (cluster->surface != MIXED_SURFACES) {
        tumble_bounds *part = &parts[model_surface(model, cluster, 0)->part];
        for (uint32_t i = 0; i < cluster->vertex_count; i++)
            add_vertex(part, model, cluster->first_vertex + i);
        return;
    }
    for (uint32_t i = 0; i < cluster->element_count; i++) {
        const uint32_t element = model->elements[cluster->first_element + i];
        tumble_bounds *part = &parts[model_surface(model, cluster, i)->part];
        for (uint32_t corner = 0; corner < 3; corner++)
            add_vertex(part, model, cluster->first_vertex + element_corner(element, corner));
    }
}

tumble_bounds *locate_parts(const tumble_model *model)
{
    const size_t part_count = tumble_model_part_count(model);
    tumble_bounds *parts = memory_allocate(part_count, sizeof *parts);
    if (!parts)
        return NULL;
    for (size_t i = 0; i < part_count; i++)
        parts[i] = bounds_empty();
    for (uint32_t i = 0; i < model->cluster_count; i++)
        add_cluster(parts, model, &model->clusters[i]);
    return parts;
}

vector locate_in_source(const tumble_model *model, vector rounded)
{
    const double *origin = model->origin;
    for (uint32_t i = 0; i < model->source.position_count; i++) {
        const double *position = model->source.positions[i];
        if ((float)(position[0] - origin[0]) + origin[0] == rounded.x &&
            (float)(position[1] - origin[1]) + origin[1] == rounded.y &&
            (float)(position[2] - origin[2]) + origin[2] == rounded.z)
            return vector_from(position);
    }
    return rounded;
}
