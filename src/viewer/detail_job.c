#include "viewer/detail_job.h"

static bool goes_on(void *context, double fraction)
{
    (void)fraction;
    return !((detail_job *)context)->is_cancelled;
}

static void build(void *context)
{
    detail_job *job = context;
    const tumble_detail_options options = {job->threads, goes_on, .progress_context = job};
    job->detail = tumble_detail_create(job->model, &options, NULL);
    job->is_done = true;
}

void detail_job_start(detail_job *job, const tumble_model *model, uint32_t threads)
{
    job->model = model;
    job->threads = threads;
    job->is_cancelled = job->is_done = false;
    if (!thread_start(&job->thread, build, job))
        job->model = NULL;
}

static tumble_detail *finish(detail_job *job)
{
    thread_join(&job->thread);
    job->model = NULL;
    return job->detail;
}

tumble_detail *detail_job_take(detail_job *job)
{
    return job->model && job->is_done ? finish(job) : NULL;
}

void detail_job_cancel(detail_job *job)
{
    job->is_cancelled = true;
    if (job->model)
        tumble_detail_destroy(finish(job));
}
