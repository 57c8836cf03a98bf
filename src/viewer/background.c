#include "viewer/background.h"

#include "os/memory.h"

#include <assert.h>

static const double POLL_SECONDS = 0.01;
// A quicker analysis shows no status, and so no flicker.
static const double SLOW_SECONDS = 0.15;

typedef struct analysis_job {
    task task;
    analysis_request request;
    analysis *result; // NULL after a failure, which `error` describes.
    tumble_error error;
    tumble_model *retired_model; // Owned. The request's model, once it has left the stage.
} analysis_job;

static void build_detail(void *context)
{
    background *background = context;
    const stage *stage = background->detail_stage;
    const tumble_detail_options options = {stage->threads, task_note_progress,
                                           .progress_context = &background->detail_task};
    background->detail = tumble_detail_create(stage->rest_model, &options, NULL);
}

void background_build_detail(background *background, const stage *stage)
{
    background->detail_stage = stage;
    background->is_detail_due = true;
}

static void analyze(void *context)
{
    analysis_job *job = context;
    job->result = analysis_run(&job->request, &job->error);
}

static void discard_job(void *context)
{
    analysis_job *job = context;
    analysis_destroy(job->result);
    tumble_model_destroy(job->retired_model);
    free(job);
}

// The setting is turned off, or else the same analysis would fail again and again.
static void give_up(workspace *workspace, analysis_kind kind, const char *cause)
{
    settings *settings = &workspace->stage.settings;
    if (kind == ANALYSIS_CHECK) {
        settings->shows_defects = false;
    } else {
        settings->reference = NULL;
        settings->empty_side = NEITHER_IS_EMPTY;
    }
    notices_warn(&workspace->notices, "%s; left out the %s", cause,
                 kind == ANALYSIS_CHECK ? "check" : "comparison");
}

static void finish_analysis(background *background, workspace *workspace)
{
    analysis_job *job = background->analysis;
    if (!job->retired_model && job->result) {
        stage_accept_analysis(&workspace->stage, job->result);
        job->result = NULL;
    } else if (!job->retired_model) {
        give_up(workspace, job->request.kind, job->error.message);
    }
    discard_job(job);
    background->analysis = NULL;
    workspace->wants_frame = true;
}

static analysis_job *start_analysis(workspace *workspace, const analysis_request *request)
{
    analysis_job *job = memory_zeroed(1, sizeof *job);
    if (job)
        job->request = *request;
    if (job && task_start(&job->task, analyze, job))
        return job;
    free(job);
    give_up(workspace, request->kind, "out of memory or threads");
    return NULL;
}

void background_advance(background *background, workspace *workspace, double now)
{
    stage *stage = &workspace->stage;
    // The levels would take most of the cores from the model's first frame, and so wait for it.
    if (background->is_detail_due && !workspace->wants_frame) {
        background->is_detail_due = false;
        task_start(&background->detail_task, build_detail, background);
    }
    if (task_poll(&background->detail_task))
        stage->detail = background->detail;
    if (background->analysis && task_poll(&background->analysis->task))
        finish_analysis(background, workspace);
    analysis_request request;
    const bool is_wanted = stage->model && stage_wants_analysis(stage, &request);
    if (is_wanted && !background->analysis) {
        background->analysis = start_analysis(workspace, &request);
        background->analysis_start = now;
    }
    const bool is_slow =
        is_wanted && background->analysis && now >= background->analysis_start + SLOW_SECONDS;
    workspace->wants_frame |= is_slow != background->is_analysis_slow;
    background->is_analysis_slow = is_slow;
}

double background_next_time(const background *background, const stage *stage, double now)
{
    if (background->analysis || background->is_detail_due)
        return now + POLL_SECONDS;
    return stage->model && stage_wants_analysis(stage, &(analysis_request){0}) ? now : INFINITY;
}

void background_draw_status(const background *background, overlay *overlay)
{
    if (!background->is_analysis_slow)
        return;
    const bool is_check = background->analysis->request.kind == ANALYSIS_CHECK;
    const panel_row row = {is_check ? "Checking..." : "Comparing...",
                           .color = OVERLAY_ACCENT_COLOR};
    overlay_panel(overlay, OVERLAY_TOP_RIGHT, &row, 1);
}

void background_retire(background *background, stage *stage, tumble_model *model)
{
    background->is_detail_due = false;
    if (background->detail_task.is_under_way) {
        task_cancel(&background->detail_task);
        tumble_detail_destroy(background->detail);
    }
    stage_close(stage);
    analysis_job *job = background->analysis;
    if (job && job->request.model == model)
        job->retired_model = model;
    else
        tumble_model_destroy(model);
}

void background_close(background *background)
{
    assert(!background->analysis || background->analysis->retired_model);
    if (background->analysis)
        task_abandon(&background->analysis->task, discard_job);
}
