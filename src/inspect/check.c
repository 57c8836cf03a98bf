#include "inspect/check.h"

#include "base/error.h"
#include "model/flatten.h"
#include "model/model.h"

#include <math.h>
#include <tumble/inspect.h>

// A two-sided sheet has no volume but what rounding leaves, of either sign.
static const double ROUNDING = 1e-12;

bool inspection_run(inspection *inspection, const tumble_model *model, uint32_t threads)
{
    *inspection = (struct inspection){0};
    pool *pool = pool_create(threads);
    const bool is_done = pool && pose_flatten(&inspection->mesh, &model->rest_pose) &&
                         topology_examine(&inspection->topology, &inspection->mesh, pool);
    pool_destroy(pool);
    if (!is_done)
        mesh_free(&inspection->mesh);
    return is_done;
}

void inspection_free(inspection *inspection)
{
    mesh_free(&inspection->mesh);
    topology_free(&inspection->topology);
}

tumble_status tumble_model_check(const tumble_model *model, const tumble_check_options *options,
                                 tumble_check_report *report)
{
    if (!model || !report || (options && !IS_ZEROED(options->reserved)))
        return TUMBLE_ERROR_ARGUMENT;
    inspection inspection;
    if (!inspection_run(&inspection, model, options ? options->threads : 0))
        return TUMBLE_ERROR_MEMORY;
    const topology topology = inspection.topology;
    const size_t *counts = topology.defect_counts;
    const bool is_watertight =
        !counts[BOUNDARY_EDGE] && !counts[NON_MANIFOLD_EDGE] && !counts[FLIPPED_EDGE];
    *report = (tumble_check_report){
        .boundary_edges = counts[BOUNDARY_EDGE],
        .holes = topology.hole_count,
        .non_manifold_edges = counts[NON_MANIFOLD_EDGE],
        .flipped_edges = counts[FLIPPED_EDGE],
        .degenerate_faces = counts[DEGENERATE_FACE],
        .duplicate_faces = counts[DUPLICATE_FACE],
        .components = topology.component_count,
        .area = topology.area,
        .watertight = is_watertight,
        .inside_out = is_watertight && topology.volume < -ROUNDING * pow(topology.area, 1.5),
        .volume = is_watertight ? fabs(topology.volume) : 0,
    };
    inspection_free(&inspection);
    return TUMBLE_OK;
}
