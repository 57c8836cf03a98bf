// How far one model's vertices are from another's surface.
#include "base/error.h"
#include "mesh/box_tree.h"
#include "mesh/weld.h"
#include "model/attribute.h"
#include "model/flatten.h"
#include "model/model.h"
#include "os/memory.h"

#include <tumble/inspect.h>

typedef struct comparison {
    pool *pool;
    mesh mesh;
    // Equal positions are one vertex, so that a seam does not count twice toward the mean.
    uint32_t *vertex_of_position, *vertices, vertex_count;
    double *distances; // For each position that is in `vertices`; the others have zero.
} comparison;

static bool list_vertices(comparison *comparison)
{
    const mesh *mesh = &comparison->mesh;
    comparison->vertex_of_position =
        weld_doubles(mesh->positions[0], 3, mesh->position_count, comparison->pool);
    uint32_t *used = comparison->vertices = memory_zeroed(mesh->position_count, sizeof *used);
    if (!comparison->vertex_of_position || !used)
        return false;
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        for (size_t i = 0; i < (size_t)mesh->elements[kind].count * corner_count(kind); i++)
            used[comparison->vertex_of_position[mesh->elements[kind].positions[i]]] = true;
    for (uint32_t i = 0; i < mesh->position_count; i++)
        if (used[i])
            used[comparison->vertex_count++] = i;
    return true;
}

// Gives the reference's surface in the model's unit, scaled about its file's origin.
static bool flatten_reference(mesh *surface, const tumble_model *reference,
                              const tumble_model *model)
{
    if (!pose_flatten(surface, &reference->pose))
        return false;
    const file_frame *frame = &reference->scene.metadata.frame;
    const affine map = file_frame_conversion(frame, &model->scene.metadata.frame);
    const bool is_same = map.x.x == 1 && map.y.y == 1 && vector_equal(map.origin, (vector){0});
    for (uint32_t i = 0; !is_same && i < surface->position_count; i++) {
        const vector offset = vector_subtract(vector_from(surface->positions[i]), frame->origin);
        vector_store(surface->positions[i], vector_add(frame->origin, affine_point(&map, offset)));
    }
    return true;
}

static bool measure(comparison *comparison, const tumble_model *model,
                    const tumble_model *reference)
{
    mesh surface = {0};
    box_tree points = {0}, triangles = {0};
    comparison->distances = memory_zeroed(comparison->mesh.position_count, sizeof(double));
    const bool has_memory =
        comparison->distances && flatten_reference(&surface, reference, model) &&
        box_tree_of_triangles(&triangles, &surface, comparison->pool) &&
        box_tree_create(&points, &comparison->mesh, POINTS, comparison->vertices,
                        comparison->vertex_count, comparison->pool);
    if (has_memory)
        distances_measure(comparison->distances, &points, &triangles, comparison->pool);
    box_tree_free(&points);
    box_tree_free(&triangles);
    mesh_free(&surface);
    return has_memory;
}

static tumble_deviation summarize(const comparison *comparison)
{
    tumble_deviation deviation = {.lowest = INFINITY, .highest = -INFINITY};
    for (uint32_t i = 0; i < comparison->vertex_count; i++) {
        const double distance = comparison->distances[comparison->vertices[i]] + 0.0;
        deviation.lowest = fmin(deviation.lowest, distance);
        deviation.highest = fmax(deviation.highest, distance);
        deviation.mean += fabs(distance);
    }
    deviation.mean /= comparison->vertex_count;
    deviation.max = fmax(fabs(deviation.lowest), fabs(deviation.highest));
    return deviation;
}

// Each vertex gets its signed distance divided by `scale`. Returns NULL when out of memory.
static tumble_attribute *map_distances(const comparison *comparison, const tumble_model *model,
                                       double scale)
{
    tumble_attribute *map = attribute_create(&model->pose, model->geometries, ATTRIBUTE_DEVIATION);
    const uint32_t *vertex_of_position = comparison->vertex_of_position;
    for (uint32_t i = 0; map && scale > 0 && i < model->pose.placement_count; i++) {
        const geometry *geometry = model->pose.placements[i].geometry;
        float *values = map->instance_values[model->pose.placements[i].instance];
        for (uint32_t k = 0; values && k < geometry->vertex_count; k++)
            values[k] =
                (float)(comparison
                            ->distances[vertex_of_position[geometry_vertex_source(geometry, k)]] /
                        scale);
        vertex_of_position += values ? geometry->file.position_count : 0;
    }
    return map;
}

// Whether some instance that is no ghost has elements of that kind, or with more corners.
static bool has_solid_elements(const tumble_model *model, element_kind least)
{
    const pose *pose = &model->pose;
    for (uint32_t i = 0; i < pose->placement_count; i++)
        for (element_kind kind = least; kind < ELEMENT_KIND_COUNT; kind++)
            if (pose->placements[i].geometry->element_counts[kind] &&
                !placement_is_ghost(pose, &pose->placements[i]))
                return true;
    return false;
}

// `map` gets the attribute, unless it is NULL.
static tumble_status compare(const tumble_model *model, const tumble_model *reference,
                             const tumble_compare_options *options, tumble_deviation *deviation,
                             tumble_attribute **map, tumble_error *error)
{
    const char *fault = !model || !reference || !deviation ? "a model or the deviation is NULL"
                        : !has_solid_elements(reference, TRIANGLES)
                            ? "the model to compare with has no triangles, and so no surface"
                        : !has_solid_elements(model, POINTS)
                            ? "the model has only negative parts, and so nothing to measure"
                            : NULL;
    if (fault) {
        error_set(error, TUMBLE_ERROR_ARGUMENT, "%s", fault);
        return TUMBLE_ERROR_ARGUMENT;
    }
    comparison comparison = {.pool = pool_create(options ? options->threads : 0)};
    bool is_done = comparison.pool && pose_flatten(&comparison.mesh, &model->pose) &&
                   list_vertices(&comparison) && measure(&comparison, model, reference);
    if (is_done)
        *deviation = summarize(&comparison);
    is_done = is_done && (!map || (*map = map_distances(&comparison, model, deviation->max)));
    pool_destroy(comparison.pool);
    mesh_free(&comparison.mesh);
    free(comparison.vertex_of_position);
    free(comparison.vertices);
    free(comparison.distances);
    return is_done || error_out_of_memory(error) ? TUMBLE_OK : TUMBLE_ERROR_MEMORY;
}

tumble_status tumble_model_measure_deviation(const tumble_model *model,
                                             const tumble_model *reference,
                                             const tumble_compare_options *options,
                                             tumble_deviation *deviation, tumble_error *error)
{
    return compare(model, reference, options, deviation, NULL, error);
}

tumble_attribute *tumble_model_map_deviation(const tumble_model *model,
                                             const tumble_model *reference,
                                             const tumble_compare_options *options,
                                             tumble_deviation *deviation, tumble_error *error)
{
    tumble_attribute *map = NULL;
    compare(model, reference, options, deviation ? deviation : &(tumble_deviation){0}, &map, error);
    return map;
}
