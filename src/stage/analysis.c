#include "stage/analysis.h"

#include "base/error.h"
#include "os/memory.h"

#include <assert.h>

static bool pose_model(analysis *analysis, tumble_error *error)
{
    const analysis_request *request = &analysis->request;
    analysis->posed = request->model;
    if (request->clip == TUMBLE_NO_CLIP)
        return true;
    analysis->pose = tumble_pose_create(request->model,
                                        &(tumble_pose_options){.threads = request->threads}, error);
    if (!analysis->pose)
        return false;
    tumble_pose_set(analysis->pose, request->clip, request->seconds);
    analysis->posed = tumble_pose_model(analysis->pose);
    return true;
}

static bool check(analysis *analysis, tumble_error *error)
{
    const analysis_request *request = &analysis->request;
    tumble_overhang overhang;
    const tumble_check_options options =
        settings_check_options(&request->limits, request->up, request->threads, &overhang);
    if (!inspection_run(&analysis->inspection, analysis->posed, &options))
        return error_out_of_memory(error);
    const tumble_check_report *report = &analysis->inspection.report;
    if (report->inverted_components == 0 && report->intersecting_faces == 0 &&
        report->overhang_area == 0 && report->thin_area == 0)
        return true;
    analysis->attribute = inspection_map(&analysis->inspection, analysis->posed);
    return analysis->attribute || error_out_of_memory(error);
}

bool analysis_compare(comparison *result, const analysis_request *request,
                      const tumble_model *posed, comparison_maps maps, tumble_error *error)
{
    const tumble_compare_options options = {request->threads, request->limits.max_deviation.value};
    const bool is_removed = request->empty_side == MODEL_IS_EMPTY;
    return comparison_run(result, is_removed ? NULL : posed,
                          is_removed ? posed : request->reference, &options, maps, error);
}

static bool compare(analysis *analysis, tumble_error *error)
{
    comparison *result = &analysis->comparison;
    if (!analysis_compare(result, &analysis->request, analysis->posed, MAPS_OF_BOTH, error))
        return false;
    tumble_attribute **shown = result->map ? &result->map : &result->reference_map;
    analysis->attribute = *shown;
    *shown = NULL;
    return true;
}

analysis *analysis_run(const analysis_request *request, tumble_error *error)
{
    assert(request->model &&
           (request->kind == ANALYSIS_CHECK || request->reference || request->empty_side));
    analysis *analysis = memory_zeroed(1, sizeof *analysis);
    if (!analysis) {
        error_out_of_memory(error);
        return NULL;
    }
    analysis->request = *request;
    if (pose_model(analysis, error) &&
        (request->kind == ANALYSIS_CHECK ? check : compare)(analysis, error))
        return analysis;
    analysis_destroy(analysis);
    return NULL;
}

void analysis_destroy(analysis *analysis)
{
    if (!analysis)
        return;
    inspection_free(&analysis->inspection);
    comparison_free(&analysis->comparison);
    tumble_attribute_destroy(analysis->attribute);
    tumble_pose_destroy(analysis->pose);
    free(analysis);
}

static bool is_same_limit(optional_number a, optional_number b)
{
    return a.is_set == b.is_set && (!a.is_set || a.value == b.value);
}

bool analysis_answers(const analysis *analysis, const analysis_request *request)
{
    const analysis_request *answered = &analysis->request;
    assert(answered->kind == request->kind && answered->model == request->model);
    if (answered->clip != request->clip || answered->seconds != request->seconds)
        return false;
    if (request->kind == ANALYSIS_COMPARISON)
        return answered->reference == request->reference;
    const check_settings *a = &answered->limits, *b = &request->limits;
    const bool has_same_up = vector_equal(vector_from(answered->up), vector_from(request->up));
    return is_same_limit(a->tolerance, b->tolerance) && is_same_limit(a->min_wall, b->min_wall) &&
           is_same_limit(a->max_overhang, b->max_overhang) &&
           (has_same_up || !a->max_overhang.is_set);
}
