#include "inspect/check.h"

#include "base/error.h"
#include "mesh/check/shells.h"
#include "model/flatten.h"
#include "model/model.h"
#include "os/memory.h"

// Of the bounds' diagonal. It is far above a double's rounding, and far below a float's.
#define DEFAULT_TOLERANCE 1e-9

static bool find_overhangs(inspection *inspection, const tumble_model *model,
                           const tumble_overhang *limit)
{
    const mesh *mesh = &inspection->mesh;
    double up[3];
    vector_store(up, vector_normalize(vector_from(limit->up)));
    if (vector_length(vector_from(up)) == 0)
        tumble_model_up(model, up);
    inspection->overhangs = memory_allocate(mesh->elements[TRIANGLES].count, sizeof(bool));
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
    box_tree tree;
    bool is_done = box_tree_of_triangles(&tree, &inspection->mesh, pool);
    if (is_done && shells->has_inward)
        shells_orient(shells, &tree, pool);
    is_done = is_done &&
              (min_wall == 0 || walls_measure(&inspection->walls, &tree, shells, min_wall, pool));
    box_tree_free(&tree);
    return is_done;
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
    pool *pool = pool_create(chosen.threads);
    const bool is_done =
        pool && pose_flatten(&inspection->mesh, &model->pose) &&
        topology_examine(&inspection->topology, &inspection->mesh, tolerance, pool) &&
        shells_measure(&inspection->shells, &inspection->mesh, &inspection->topology) &&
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
    topology_free(&inspection->topology);
    free(inspection->shells.items);
    free(inspection->overhangs);
    walls_free(&inspection->walls);
    *inspection = (struct inspection){0};
}

bool check_options_are_valid(const tumble_check_options *options)
{
    if (!options)
        return true;
    const tumble_overhang *overhang = options->overhang;
    return isfinite(options->tolerance) && options->min_wall >= 0 &&
           (!overhang || (overhang->max_degrees >= 0 && overhang->max_degrees <= 90 &&
                          isfinite(vector_length(vector_from(overhang->up)))));
}

tumble_status tumble_model_check(const tumble_model *model, const tumble_check_options *options,
                                 tumble_check_report *report)
{
    if (!model || !report || !check_options_are_valid(options))
        return TUMBLE_ERROR_ARGUMENT;
    inspection inspection;
    if (!inspection_run(&inspection, model, options))
        return TUMBLE_ERROR_MEMORY;
    *report = inspection.report;
    inspection_free(&inspection);
    return TUMBLE_OK;
}

bool tumble_check_has_defects(const tumble_check_report *report)
{
    return !report->watertight || report->degenerate_faces || report->duplicate_faces ||
           report->inverted_components || report->overhang_area > 0 || report->thin_area > 0;
}
