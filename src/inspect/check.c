#include "inspect/check.h"

#include "base/error.h"
#include "model/attribute.h"
#include "model/model.h"
#include "os/memory.h"

#include <assert.h>

// Of the bounds' diagonal. It is far above a double's rounding, and far below a float's.
#define DEFAULT_TOLERANCE 1e-9

// Of the same. Faces that reach no further through each other only touch, since a text file may
// round its coordinates to six digits.
#define CROSSING_DEPTH 1e-5

static bool find_overhangs(inspection *inspection, const tumble_model *model,
                           const tumble_overhang *limit)
{
    const mesh *mesh = &inspection->mesh;
    double up[3];
    vector_store(up, vector_normalize(vector_from(limit->up)));
    if (vector_length(vector_from(up)) == 0)
        tumble_model_up(model, up);
    inspection->overhangs =
        arena_allocate(&inspection->arena, mesh->elements[TRIANGLES].count, sizeof(bool));
    if (inspection->overhangs)
        inspection->report.overhang_area = overhangs_find(
            inspection->overhangs, mesh, &inspection->shells, vector_from(up), limit->max_degrees);
    return inspection->overhangs;
}

// Most checks cast no rays, and so build no tree.
static bool cast_rays(inspection *inspection, double min_wall, pool *pool)
{
    shells *shells = &inspection->shells;
    if (shells->count == 0 || (!shells->has_inward && min_wall == 0))
        return true;
    SCOPED(box_tree_free) box_tree tree;
    if (!box_tree_of_triangles(&tree, &inspection->mesh, pool))
        return false;
    if (shells->has_inward)
        shells_orient(shells, &tree, pool);
    return min_wall == 0 ||
           walls_measure(&inspection->walls, &inspection->arena, &tree, shells, min_wall, pool);
}

static void fill_report(inspection *inspection, bool is_partial)
{
    const topology *topology = &inspection->topology;
    const shells *shells = &inspection->shells;
    const size_t *counts = topology->defect_counts;
    tumble_check_report *report = &inspection->report;
    report->boundary_edges = counts[BOUNDARY_EDGE];
    report->holes = topology->hole_count;
    report->non_manifold_edges = counts[NON_MANIFOLD_EDGE];
    report->flipped_edges = counts[FLIPPED_EDGE];
    report->degenerate_faces = counts[DEGENERATE_FACE];
    report->duplicate_faces = counts[DUPLICATE_FACE];
    report->components = topology->component_count;
    report->inverted_components = shells->inverted_count;
    report->intersecting_faces = inspection->intersections.face_count;
    report->thin_area = inspection->walls.thin_area;
    report->watertight = shells->count && !counts[BOUNDARY_EDGE] && !counts[NON_MANIFOLD_EDGE] &&
                         !counts[FLIPPED_EDGE];
    double volume = 0, volume_as_given = 0;
    for (const shell *shell = shells->items; shell < shells->items + shells->count; shell++) {
        report->area += shell->area;
        volume += shell->is_reversed ? -shell->volume : shell->volume;
        volume_as_given += shell->volume;
    }
    report->inside_out = report->watertight && shells->inverted_count && volume_as_given < 0;
    report->partial = is_partial;
    report->volume = is_partial ? NAN : report->watertight ? fabs(volume) : 0;
}

bool inspection_run(inspection *inspection, const tumble_model *model,
                    const tumble_check_options *options)
{
    *inspection = (struct inspection){0};
    const tumble_check_options chosen = options ? *options : (tumble_check_options){0};
    const double diagonal = vector_length(bounds_size(tumble_model_bounds(model)));
    const double tolerance =
        chosen.tolerance == 0 ? DEFAULT_TOLERANCE * diagonal : chosen.tolerance;
    mesh *mesh = &inspection->mesh;
    topology *topology = &inspection->topology;
    pool *pool = pool_create(chosen.threads);
    const bool is_done =
        pool && pose_flatten(mesh, &model->pose) &&
        topology_examine(topology, &inspection->arena, mesh, tolerance, pool) &&
        shells_measure(&inspection->shells, &inspection->arena, mesh, topology) &&
        intersections_find(&inspection->intersections, &inspection->arena, mesh, topology,
                           &inspection->shells, fmax(tolerance, CROSSING_DEPTH * diagonal), pool) &&
        cast_rays(inspection, chosen.min_wall, pool) &&
        (!chosen.overhang || find_overhangs(inspection, model, chosen.overhang));
    pool_destroy(pool);
    if (is_done)
        fill_report(inspection, model->scene.metadata.is_shape_partial);
    else
        inspection_free(inspection);
    return is_done;
}

void inspection_free(inspection *inspection)
{
    mesh_free(&inspection->mesh);
    arena_free(&inspection->arena);
    *inspection = (struct inspection){0};
}

static face_defect defect_of(const inspection *inspection, uint32_t triangle)
{
    if (inspection->intersections.is_crossed[triangle])
        return FACE_INTERSECTING;
    if (inspection->walls.thinness && inspection->walls.thinness[triangle] == ALL_THIN)
        return FACE_THIN;
    if (inspection->overhangs && inspection->overhangs[triangle])
        return FACE_OVERHANG;
    return shells_facing(&inspection->shells, triangle) < 0 ? FACE_INVERTED : FACE_SOUND;
}

// A mirrored face was rewound for the check, which swapped its second and third corners.
static void store_piece(double (*corners)[3], const wall_piece *piece, bool is_mirrored,
                        uint32_t face)
{
    for (int i = 0; i < 3; i++) {
        corners[i][is_mirrored] = piece->corners[i].x;
        corners[i][!is_mirrored] = piece->corners[i].y;
        corners[i][2] = face;
    }
}

static bool allocate_pieces(face_pieces *pieces, size_t count)
{
    mesh_elements *triangles = &pieces->mesh.elements[TRIANGLES];
    triangles->count = (uint32_t)count;
    triangles->positions = memory_sequence(3 * count);
    pieces->mesh.position_count = 3 * triangles->count;
    pieces->mesh.positions = memory_allocate(3 * count, sizeof(double[3]));
    pieces->is_thin = memory_allocate(count, sizeof(bool));
    return triangles->positions && pieces->mesh.positions && pieces->is_thin;
}

// Takes defects from the checked mesh's order to each geometry's.
typedef struct defect_mapper {
    const inspection *inspection;
    face_pieces *pieces;
    uint32_t *first_pieces; // For each partly thin triangle, the index of its first piece.
    uint32_t first_triangle, partly_thin_count;
} defect_mapper;

static void map_placement(defect_mapper *mapper, const placement *placement, float *values)
{
    const walls *walls = &mapper->inspection->walls;
    const geometry *geometry = placement->geometry;
    for (uint32_t i = 0; i < geometry->element_counts[TRIANGLES]; i++) {
        const uint32_t triangle = mapper->first_triangle + geometry->file.element_sources[i];
        uint32_t value = defect_of(mapper->inspection, triangle);
        if (walls->thinness && walls->thinness[triangle] == PARTLY_THIN) {
            for (size_t k = mapper->first_pieces[triangle];
                 k < walls->pieces.count && walls->pieces.items[k].triangle == triangle; k++) {
                store_piece(mapper->pieces->mesh.positions + 3 * k, &walls->pieces.items[k],
                            placement_is_mirrored(placement), mapper->partly_thin_count);
                mapper->pieces->is_thin[k] = walls->pieces.items[k].is_thin;
            }
            value += FACE_DEFECT_COUNT * ++mapper->partly_thin_count;
        }
        assert((uint32_t)(float)value == value); // Only large faces are cut into pieces.
        values[i] = (float)value;
    }
    mapper->first_triangle += geometry->element_counts[TRIANGLES];
}

tumble_attribute *inspection_map(const inspection *inspection, const tumble_model *model)
{
    const walls *walls = &inspection->walls;
    tumble_attribute *defects = attribute_create(&model->pose, model->geometries, ATTRIBUTE_DEFECT);
    if (!defects)
        return NULL;
    const uint32_t count = walls->pieces.count ? inspection->mesh.elements[TRIANGLES].count : 0;
    SCOPED_FREE uint32_t *first_pieces = memory_allocate(count, sizeof *first_pieces);
    defect_mapper mapper = {inspection, &defects->pieces, .first_pieces = first_pieces};
    bool is_done = mapper.first_pieces && allocate_pieces(&defects->pieces, walls->pieces.count);
    for (size_t i = walls->pieces.count; is_done && i-- > 0;)
        mapper.first_pieces[walls->pieces.items[i].triangle] = (uint32_t)i;
    for (uint32_t i = 0; is_done && i < model->pose.placement_count; i++) {
        const placement *placement = &model->pose.placements[i];
        if (!placement_is_ghost(&model->pose, placement))
            map_placement(&mapper, placement, defects->instance_values[placement->instance]);
    }
    is_done =
        is_done && (walls->pieces.count == 0 ||
                    box_tree_of_triangles(&defects->pieces.tree, &defects->pieces.mesh, NULL));
    if (!is_done)
        tumble_attribute_destroy(defects);
    return is_done ? defects : NULL;
}

static bool check_options_are_valid(const tumble_check_options *options)
{
    if (!options)
        return true;
    const tumble_overhang *overhang = options->overhang;
    return isfinite(options->tolerance) && options->min_wall >= 0 &&
           (!overhang || (overhang->max_degrees >= 0 && overhang->max_degrees <= 90 &&
                          isfinite(vector_length(vector_from(overhang->up)))));
}

// `defects` gets the attribute, unless it is NULL.
static tumble_status check(const tumble_model *model, const tumble_check_options *options,
                           tumble_check_report *report, tumble_attribute **defects,
                           tumble_error *error)
{
    if (!model || !report || !check_options_are_valid(options))
        return error_refuse(error, "the model or the report is NULL, or a limit is out of range");
    SCOPED(inspection_free) inspection inspection;
    const bool is_done = inspection_run(&inspection, model, options) &&
                         (!defects || (*defects = inspection_map(&inspection, model)));
    *report = inspection.report;
    return is_done ? TUMBLE_OK : error_refuse(error, NULL);
}

tumble_status tumble_model_check(const tumble_model *model, const tumble_check_options *options,
                                 tumble_check_report *report, tumble_error *error)
{
    return check(model, options, report, NULL, error);
}

tumble_attribute *tumble_model_map_defects(const tumble_model *model,
                                           const tumble_check_options *options,
                                           tumble_check_report *report, tumble_error *error)
{
    tumble_attribute *defects = NULL;
    check(model, options, report ? report : &(tumble_check_report){0}, &defects, error);
    return defects;
}

bool tumble_check_has_defects(const tumble_check_report *report)
{
    return !report->watertight || report->degenerate_faces || report->duplicate_faces ||
           report->inverted_components || report->intersecting_faces || report->overhang_area > 0 ||
           report->thin_area > 0;
}
