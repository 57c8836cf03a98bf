#include "inspect/compare.h"

#include "base/error.h"
#include "mesh/distances.h"
#include "mesh/weld.h"
#include "model/attribute.h"
#include "model/model.h"
#include "os/memory.h"

#include <assert.h>

// Shares of a model's diagonal. A face with a side longer than LARGE_FACE is measured at each
// pixel. A distance under UNCHANGED is a file's rounding, and is not coloured.
#define LARGE_FACE 3e-3
#define UNCHANGED 1e-6

// One of the two models, in the coordinates of the first.
typedef struct side {
    const tumble_model *model; // NULL for an empty side.
    affine conversion;
    mesh mesh; // Its lines and points are among its triangles.
    surface_sample sample;
    // Equal positions are one vertex, so that a seam does not count twice toward the mean.
    uint32_t *vertex_of_position;
    uint32_t
        shared_count; // Of the vertices that the sample leaves out, as the other side has them.
    bool has_memory;  // A step that runs beside the other side's leaves its result here.
} side;

// Makes each line and point a triangle with repeated corners. Returns false when out of memory.
static bool add_strokes_to_triangles(mesh *mesh)
{
    mesh_elements *triangles = &mesh->elements[TRIANGLES];
    const uint64_t total = mesh_element_count(mesh);
    if (total == triangles->count)
        return true;
    uint32_t *corners = realloc(triangles->positions, total * sizeof(uint32_t[3]));
    if (!corners)
        return false;
    triangles->positions = corners;
    corners += 3 * (size_t)triangles->count;
    for (element_kind kind = POINTS; kind < TRIANGLES; kind++)
        for (size_t i = 0; i < 3 * (size_t)mesh->elements[kind].count; i++)
            *corners++ =
                mesh->elements[kind].positions[i / 3 * corner_count(kind) + MIN(i % 3, kind)];
    triangles->count = (uint32_t)total;
    return true;
}

// The vertices are listed in the tree's order, which keeps neighbours together. Revisions often
// begin and end with the same triangles, whose vertices need no search.
static bool list_vertices(side *side, const mesh *other)
{
    const mesh *mesh = &side->mesh;
    const uint32_t *vertex_of_position = side->vertex_of_position =
        weld_doubles(mesh->positions[0], 3, mesh->position_count, NULL);
    uint32_t *vertices = side->sample.vertices =
        memory_allocate((size_t)mesh->position_count + 1, sizeof *vertices);
    SCOPED_FREE bool *is_listed = memory_zeroed(mesh->position_count, sizeof(bool));
    const bool has_memory = vertex_of_position && vertices && is_listed;
    const uint32_t *corners = mesh->elements[TRIANGLES].positions;
    const box_tree tree = side->sample.faces;
    const uint32_t growth = other->elements[TRIANGLES].count - tree.item_count;
    for (uint32_t i = 0; has_memory && i < tree.item_count; i++) {
        if (!triangles_are_equal(mesh, i, other, i) &&
            (growth == 0 || !triangles_are_equal(mesh, i, other, i + growth)))
            continue;
        for (size_t k = 3 * (size_t)i; k < 3 * (size_t)i + 3; k++) {
            side->shared_count += !is_listed[vertex_of_position[corners[k]]];
            is_listed[vertex_of_position[corners[k]]] = true;
        }
    }
    uint32_t count = 0;
    for (uint32_t i = 0; has_memory && i < tree.item_count; i++)
        for (size_t k = 0; k < 3; k++) {
            const uint32_t vertex = vertex_of_position[corners[3 * (size_t)tree.items[i] + k]];
            vertices[count] = vertex;
            count += !is_listed[vertex];
            is_listed[vertex] = true;
        }
    side->sample.vertex_count = count;
    return has_memory;
}

static void flatten_job(void *sides, uint32_t number, uint32_t worker)
{
    (void)worker;
    side *own = (side *)sides + number;
    mesh *mesh = &own->mesh;
    own->has_memory =
        !own->model || (pose_flatten(mesh, &own->model->pose) && add_strokes_to_triangles(mesh));
    const affine *map = &own->conversion;
    const bool is_same = map->x.x == 1 && map->y.y == 1 && vector_equal(map->origin, (vector){0});
    for (uint32_t i = 0; !is_same && i < mesh->position_count; i++)
        vector_store(mesh->positions[i], affine_point(map, vector_from(mesh->positions[i])));
}

static void listing_job(void *sides, uint32_t number, uint32_t worker)
{
    (void)worker;
    side *own = (side *)sides + number, *other = (side *)sides + !number;
    own->has_memory = !own->model || list_vertices(own, &other->mesh);
}

static bool prepare_sides(side sides[2], pool *pool)
{
    pool_run(pool, 2, flatten_job, sides);
    for (side *side = sides; side < sides + 2; side++)
        if (!side->has_memory ||
            (side->model && !box_tree_of_triangles(&side->sample.faces, &side->mesh, pool)))
            return false;
    pool_run(pool, 2, listing_job, sides);
    return sides[0].has_memory && sides[1].has_memory;
}

static void side_free(side *side)
{
    box_tree_free(&side->sample.faces);
    mesh_free(&side->mesh);
    free(side->vertex_of_position);
    free(side->sample.vertices);
    free(side->sample.distances);
}

static bool measure_vertices(side *side, const struct side *other, pool *pool)
{
    surface_sample *sample = &side->sample;
    sample->distances = memory_zeroed(side->mesh.position_count, sizeof(double));
    if (sample->distances && other->model)
        distances_measure(sample, &other->sample.faces, pool);
    for (uint32_t i = 0; sample->distances && !other->model && i < sample->vertex_count; i++)
        sample->distances[sample->vertices[i]] = INFINITY;
    return sample->distances;
}

static bool summarize(tumble_deviation *deviation, const side *model, const side *reference,
                      pool *pool)
{
    *deviation = (tumble_deviation){.reverse_max = model->model ? 0 : INFINITY};
    for (uint32_t i = 0; i < model->sample.vertex_count; i++) {
        const double distance = model->sample.distances[model->sample.vertices[i]] + 0.0;
        const bool is_first = i + model->shared_count == 0;
        deviation->lowest = is_first ? distance : MIN(deviation->lowest, distance);
        deviation->highest = is_first ? distance : MAX(deviation->highest, distance);
        deviation->mean += fabs(distance);
    }
    deviation->mean /= MAX(model->sample.vertex_count + model->shared_count, 1);
    double farthest = deviation->highest;
    if (model->model && reference->model &&
        !(distances_find_farthest(&farthest, &model->sample, &reference->sample.faces, pool) &&
          distances_find_farthest(&deviation->reverse_max, &reference->sample, &model->sample.faces,
                                  pool)))
        return false;
    deviation->lowest = fmin(deviation->lowest, farthest);
    deviation->highest = fmax(deviation->highest, farthest);
    deviation->max = fmax(fabs(deviation->lowest), fabs(deviation->highest));
    deviation->reverse_max = fabs(deviation->reverse_max);
    return true;
}

// Gives each large triangle that may have changed its number among the field's. Returns false when
// out of memory.
static bool list_large_faces(deviation_field *field, float *numbers, const placement *placement,
                             const side *side, const box_tree *surface)
{
    uint32_t guess = 0;
    const geometry *geometry = placement->geometry;
    const affine map = affine_multiply(&side->conversion, &placement->transform);
    const double limit = pow(LARGE_FACE * box_tree_diagonal(&side->sample.faces), 2);
    for (const cluster *cluster = geometry->clusters;
         cluster < geometry->clusters + geometry->cluster_count; cluster++)
        for (uint32_t i = 0; cluster->kind == TRIANGLES && i < cluster->element_count; i++) {
            const uint32_t element = geometry_elements(geometry, cluster)[i];
            vector corners[3];
            for (uint32_t k = 0; k < 3; k++)
                corners[k] = affine_point(
                    &map, geometry_position(geometry, cluster, element_corner(element, k)));
            const triangle_frame frame = {
                corners[0],
                {vector_subtract(corners[1], corners[0]), vector_subtract(corners[2], corners[0])}};
            if (fmax(vector_dot(frame.sides[0], frame.sides[0]),
                     vector_dot(frame.sides[1], frame.sides[1])) <= limit ||
                field->faces.count == MAX_NUMBERED_FACES ||
                face_is_near(&frame, surface, field->tolerance, &guess))
                continue;
            if (!LIST_ADD(field->faces, frame))
                return false;
            numbers[cluster->first_element + i] = (float)field->faces.count;
        }
    return true;
}

// The map lacks the other side's surface until give_surface(). Returns NULL when out of memory.
static tumble_attribute *map_distances(const side *side, const struct side *other,
                                       deviation_field field)
{
    const pose *pose = &side->model->pose;
    tumble_attribute *map = attribute_create(pose, side->model->geometries, ATTRIBUTE_DEVIATION);
    if (!map)
        return NULL;
    map->field = field;
    const bool has_scale = other->model && field.scale > field.tolerance;
    const uint32_t *vertex_of_position = side->vertex_of_position;
    for (uint32_t i = 0; i < pose->placement_count; i++) {
        const placement *placement = &pose->placements[i];
        const geometry *geometry = placement->geometry;
        float *values = map->instance_values[placement->instance];
        if (!values)
            continue;
        for (uint32_t k = 0; k < geometry->vertex_count; k++)
            values[k] = deviation_field_value(
                &field,
                side->sample.distances[vertex_of_position[geometry_vertex_source(geometry, k)]]);
        vertex_of_position += geometry->file.position_count;
        if (has_scale && !list_large_faces(&map->field, values + geometry->vertex_count, placement,
                                           side, &other->sample.faces)) {
            tumble_attribute_destroy(map);
            return NULL;
        }
    }
    return map;
}

// A map with large faces takes over the surface that they are measured to.
static void give_surface(tumble_attribute *map, side *other)
{
    if (!map || map->field.faces.count == 0)
        return;
    map->field.surface = other->mesh;
    map->field.tree = other->sample.faces;
    map->field.tree.mesh = &map->field.surface;
    other->mesh = (mesh){0};
    other->sample.faces = (box_tree){0};
}

static deviation_field field_of(const comparison *comparison)
{
    return (deviation_field){comparison->scale, comparison->tolerance,
                             .is_stepped = comparison->is_stepped};
}

static bool make_maps(comparison *result, side sides[2], double tolerance, comparison_maps maps,
                      pool *pool)
{
    const double diagonal = box_tree_diagonal(&sides[!sides[0].model].sample.faces);
    result->scale = fmax(result->deviation.max, result->deviation.reverse_max);
    result->tolerance = fmax(tolerance, UNCHANGED * diagonal);
    result->is_stepped = tolerance > 0;
    deviation_field field = field_of(result);
    if (sides[0].model && !(result->map = map_distances(&sides[0], &sides[1], field)))
        return false;
    field.is_removed = true;
    if (maps == MAPS_OF_BOTH && sides[1].model && result->deviation.reverse_max > field.tolerance &&
        !(measure_vertices(&sides[1], &sides[0], pool) &&
          (result->reference_map = map_distances(&sides[1], &sides[0], field))))
        return false;
    give_surface(result->map, &sides[1]);
    give_surface(result->reference_map, &sides[0]);
    return true;
}

// A reference is brought to the model's unit, and scaled about its file's origin.
affine comparison_conversion(const tumble_model *model, const tumble_model *reference)
{
    if (!reference || !model)
        return affine_identity();
    const file_frame *frame = &reference->scene.metadata.frame;
    affine map = file_frame_conversion(frame, &model->scene.metadata.frame);
    map.origin = vector_add(map.origin,
                            vector_subtract(frame->origin, affine_direction(&map, frame->origin)));
    return map;
}

// A scene may have nothing in it, and a slicer's project only ghosts.
static bool has_nothing_solid(const tumble_model *model)
{
    for (uint32_t i = 0; model && i < model->pose.placement_count; i++)
        if (!placement_is_ghost(&model->pose, &model->pose.placements[i]))
            return false;
    return model != NULL;
}

bool comparison_run(comparison *result, const tumble_model *model, const tumble_model *reference,
                    const tumble_compare_options *options, comparison_maps maps,
                    tumble_error *error)
{
    assert(model || reference);
    *result = (comparison){.conversion = comparison_conversion(model, reference)};
    const tumble_compare_options chosen = options ? *options : (tumble_compare_options){0};
    if (!(chosen.tolerance >= 0))
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "the tolerance is not 0 or more");
    if (has_nothing_solid(model) || has_nothing_solid(reference))
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "the model%s has only negative parts or none, and so nothing to measure",
                         has_nothing_solid(model) ? "" : " to compare with");
    side sides[2] = {{model, .conversion = affine_identity()},
                     {reference, .conversion = result->conversion}};
    pool *pool = pool_create(chosen.threads);
    const bool is_done =
        pool && prepare_sides(sides, pool) &&
        (!model || measure_vertices(&sides[0], &sides[1], pool)) &&
        summarize(&result->deviation, &sides[0], &sides[1], pool) &&
        (maps == NO_MAPS || make_maps(result, sides, chosen.tolerance, maps, pool));
    pool_destroy(pool);
    side_free(&sides[0]);
    side_free(&sides[1]);
    if (!is_done)
        comparison_free(result);
    return is_done || error_out_of_memory(error);
}

uint32_t comparison_color(const comparison *comparison, double distance)
{
    const deviation_field field = field_of(comparison);
    return tumble_channel_color(TUMBLE_CHANNEL_DEVIATION, deviation_field_value(&field, distance));
}

void comparison_free(comparison *comparison)
{
    tumble_attribute_destroy(comparison->map);
    tumble_attribute_destroy(comparison->reference_map);
    *comparison = (struct comparison){0};
}

// `map` and `removed` get the attributes, unless they are NULL.
static tumble_status compare(const tumble_model *model, const tumble_model *reference,
                             const tumble_compare_options *options, tumble_deviation *deviation,
                             tumble_attribute **map, tumble_attribute **removed,
                             tumble_error *error)
{
    tumble_error own;
    error = error ? error : &own;
    if (!model || !reference || !deviation)
        return error_refuse(error, "a model or the deviation is NULL");
    comparison result;
    if (!comparison_run(&result, model, reference, options,
                        removed ? MAPS_OF_BOTH
                        : map   ? MAP_OF_MODEL
                                : NO_MAPS,
                        error))
        return error->status;
    *deviation = result.deviation;
    if (map)
        *map = result.map;
    if (removed)
        *removed = result.reference_map;
    return TUMBLE_OK;
}

tumble_status tumble_model_measure_deviation(const tumble_model *model,
                                             const tumble_model *reference,
                                             const tumble_compare_options *options,
                                             tumble_deviation *deviation, tumble_error *error)
{
    return compare(model, reference, options, deviation, NULL, NULL, error);
}

tumble_attribute *tumble_model_map_deviation(const tumble_model *model,
                                             const tumble_model *reference,
                                             const tumble_compare_options *options,
                                             tumble_deviation *deviation,
                                             tumble_attribute **removed, tumble_error *error)
{
    tumble_attribute *map = NULL;
    compare(model, reference, options, deviation ? deviation : &(tumble_deviation){0}, &map,
            removed, error);
    return map;
}
