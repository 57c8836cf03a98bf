// Each worker takes a whole model at a time, since loading and encoding share out poorly. Only
// when there are fewer models than cores does a worker get threads of its own.
#include "cli/batch.h"

#include "base/error.h"
#include "cli/export.h"
#include "cli/messages.h"
#include "cli/names.h"
#include "cli/overwrite_check.h"
#include "cli/walk.h"
#include "os/memory.h"
#include "os/pool.h"
#include "write/output.h"

#include <limits.h>
#include <stdatomic.h>
#include <string.h>

typedef struct batch {
    arguments arguments; // With the threads of one worker.
    found_models models;
    overwrite_check overwrites;
    offscreen *offscreens; // One for each worker.
    atomic_size_t done_count, failure_count;
} batch;

static bool export_model(offscreen *offscreen, const found_model *found, tumble_error *error)
{
    double matrix[12];
    const tumble_load_options options = arguments_load_options(offscreen->arguments, matrix);
    tumble_model *model = tumble_model_load(found->path, &options, error);
    if (!model)
        return false;
    message_print_warnings(model);
    char stem[PATH_MAX];
    names_stem(stem, offscreen->arguments, found->name);
    const bool is_done = output_make_folders(stem, error) &&
                         offscreen_set_model(offscreen, model, error) &&
                         export_frames(offscreen, stem, error);
    offscreen_remove_model(offscreen);
    tumble_model_destroy(model);
    return is_done;
}

static bool has_own_name(const found_models *models, size_t index, tumble_error *error)
{
    const found_model *found = &models->items[index];
    return index == 0 || strcmp(found[-1].name, found->name) != 0 ||
           error_set(error, TUMBLE_ERROR_FILE,
                     "%s: skipped, since its picture would have the same name as that of %s; give "
                     "a folder that holds both",
                     found->path, found[-1].path);
}

static void run_job(void *context, uint32_t job, uint32_t worker)
{
    batch *batch = context;
    const found_model *found = &batch->models.items[job];
    tumble_error error;
    if (!has_own_name(&batch->models, job, &error) ||
        !overwrite_check_model(&batch->overwrites, &batch->arguments, found, &error) ||
        !export_model(&batch->offscreens[worker], found, &error)) {
        message_print_error(found->path, &error);
        batch->failure_count++;
    }
    const size_t done_count = ++batch->done_count;
    char task[64];
    snprintf(task, sizeof task, "%zu of %zu models", done_count, batch->models.count);
    progress_show(task, (double)done_count / (double)batch->models.count);
}

static bool run_workers(batch *batch, pool *workers, tumble_error *error)
{
    const uint32_t count = pool_worker_count(workers);
    batch->offscreens = memory_zeroed(count, sizeof *batch->offscreens);
    if (!batch->offscreens)
        return error_out_of_memory(error);
    bool is_ready = true;
    for (uint32_t i = 0; i < count && is_ready; i++)
        is_ready = offscreen_open(&batch->offscreens[i], &batch->arguments, error);
    if (is_ready)
        pool_run(workers, (uint32_t)batch->models.count, run_job, batch);
    for (uint32_t i = 0; i < count; i++)
        offscreen_close(&batch->offscreens[i]);
    free(batch->offscreens);
    return is_ready;
}

static bool export_models(batch *batch, tumble_error *error)
{
    const uint32_t model_count = (uint32_t)batch->models.count;
    if (model_count == 0)
        return error_set(error, TUMBLE_ERROR_FILE, "tumble: found no models");
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/", batch->arguments.output_folder);
    if (!output_make_folders(folder, error))
        return false;

    pool *workers = pool_create(batch->arguments.renderer.threads);
    const uint32_t thread_count = workers ? pool_worker_count(workers) : 1;
    batch->arguments.renderer.threads = 1;
    if (model_count < thread_count) {
        pool_destroy(workers);
        workers = pool_create(model_count);
        batch->arguments.renderer.threads = thread_count / model_count;
    }
    if (!workers)
        return error_out_of_memory(error);
    const bool has_run =
        overwrite_check_survey(&batch->overwrites, &batch->arguments, &batch->models, workers)
            ? run_workers(batch, workers, error)
            : error_out_of_memory(error);
    pool_destroy(workers);

    const size_t failure_count = batch->failure_count + batch->models.failure_count;
    return has_run && (failure_count == 0 ||
                       error_set(error, TUMBLE_ERROR_FILE, "tumble: %zu done, %zu failed",
                                 model_count - batch->failure_count, failure_count));
}

bool batch_run(const arguments *arguments, tumble_error *error)
{
    batch batch = {.arguments = *arguments};
    const bool is_done = walk_find_models(&batch.models, &arguments->files)
                             ? export_models(&batch, error)
                             : error_out_of_memory(error);
    overwrite_check_free(&batch.overwrites);
    walk_free(&batch.models);
    return is_done;
}
