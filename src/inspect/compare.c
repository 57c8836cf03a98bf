// How far one model's vertices are from another's surface.
#include "base/error.h"
#include "inspect/stand_in.h"
#include "mesh/box_tree.h"
#include "mesh/weld.h"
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
    const double scale = unit_ratio(frame->unit, model->scene.metadata.frame.unit);
    for (uint32_t i = 0; scale != 1 && i < surface->position_count; i++) {
        const vector offset = vector_subtract(vector_from(surface->positions[i]), frame->origin);
        vector_store(surface->positions[i], vector_add(frame->origin, vector_scale(offset, scale)));
    }
    return true;
}

static bool measure(comparison *comparison, const tumble_model *model,
                    const tumble_model *reference)
{
    mesh surface = {0};
    box_tree points = {0}, triangles = {0};
    comparison->distances = memory_zeroed(comparison->mesh.position_count, sizeof(double));
    const bool has_memory = comparison->distances &&
                            flatten_reference(&surface, reference, model) &&
                            box_tree_of_triangles(&triangles, &surface, comparison->pool) &&
                            box_tree_of_positions(&points, &comparison->mesh, comparison->vertices,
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

// comparison_free() follows either way.
static bool compare(comparison *comparison, const tumble_model *model,
                    const tumble_model *reference, const tumble_compare_options *options,
                    tumble_error *error)
{
    if (!model || !reference)
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "a model is NULL");
    if (tumble_model_triangle_count(reference) == 0)
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "the model to compare with has no triangles, and so no surface");
    comparison->pool = pool_create(options ? options->threads : 0);
    return (comparison->pool && pose_flatten(&comparison->mesh, &model->pose) &&
            list_vertices(comparison) && measure(comparison, model, reference)) ||
           error_out_of_memory(error);
}

static void comparison_free(comparison *comparison)
{
    pool_destroy(comparison->pool);
    mesh_free(&comparison->mesh);
    free(comparison->vertex_of_position);
    free(comparison->vertices);
    free(comparison->distances);
}

bool tumble_model_compare(const tumble_model *model, const tumble_model *reference,
                          const tumble_compare_options *options, tumble_deviation *deviation,
                          tumble_error *error)
{
    if (!deviation)
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "the deviation is NULL");
    comparison comparison = {0};
    const bool is_done = compare(&comparison, model, reference, options, error);
    if (is_done)
        *deviation = summarize(&comparison);
    comparison_free(&comparison);
    return is_done;
}

uint32_t tumble_deviation_color(double fraction)
{
    static const double behind[3] = {0x20, 0x50, 0xe0}, on[3] = {0xe4, 0xe4, 0xe4},
                        before[3] = {0xe0, 0x28, 0x20};
    const double *end = fraction < 0 ? behind : before, amount = fmin(fabs(fraction), 1);
    uint32_t color = 0;
    for (int i = 0; i < 3; i++)
        color = color << 8 | (uint32_t)lround(on[i] + (end[i] - on[i]) * amount);
    return color;
}

static tumble_model *paint(comparison *comparison, const tumble_model *model, double scale,
                           tumble_error *error)
{
    mesh *mesh = &comparison->mesh;
    mesh->colors = memory_allocate(mesh->position_count, sizeof *mesh->colors);
    if (!mesh->colors) {
        error_out_of_memory(error);
        return NULL;
    }
    for (uint32_t i = 0; i < mesh->position_count; i++) {
        const double distance = comparison->distances[comparison->vertex_of_position[i]];
        mesh->colors[i] = 0xff000000 | tumble_deviation_color(scale > 0 ? distance / scale : 0);
    }
    for (element_kind kind = 0; kind < ELEMENT_KIND_COUNT; kind++)
        for (uint32_t i = 0; i < mesh->elements[kind].run_count; i++)
            mesh->elements[kind].runs[i].material = 0;
    return stand_in_create(model, mesh, &(stand_in_material){"deviation", 0xffffff}, 1,
                           comparison->pool, error);
}

tumble_model *tumble_model_paint_deviation(const tumble_model *model, const tumble_model *reference,
                                           const tumble_compare_options *options,
                                           tumble_deviation *deviation, tumble_error *error)
{
    comparison comparison = {0};
    tumble_model *painted = NULL;
    if (compare(&comparison, model, reference, options, error)) {
        const tumble_deviation summary = summarize(&comparison);
        if (deviation)
            *deviation = summary;
        painted = paint(&comparison, model, summary.max, error);
    }
    comparison_free(&comparison);
    return painted;
}
