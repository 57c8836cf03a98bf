// Each worker takes a whole model at a time, since loading and encoding share out poorly. Only
// when there are fewer models than cores does a worker get threads of its own.
#include "cli/batch.h"

#include "base/error.h"
#include "cli/export.h"
#include "cli/messages.h"

#include <assert.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>

typedef struct batch {
    const arguments *arguments;
    const assets *assets;
    uint32_t threads_per_worker;
    found_models models;
    overwrite_check overwrites;
    tumble_folder_cache *folder_cache;
    replacements *replacements; // One list for each model.
    offscreen *offscreens;      // One for each worker.
    atomic_size_t done_count, failure_count;
} batch;

static bool has_own_name(const found_models *models, size_t index, tumble_error *error)
{
    const found_model *found = &models->items[index];
    return index == 0 || strcmp(found[-1].name, found->name) != 0 ||
           error_set(error, TUMBLE_ERROR_FILE,
                     "%s: skipped, since its picture would have the same name as that of %s; give "
                     "a folder that holds both",
                     found->path, found[-1].path);
}

static bool export_model(batch *batch, uint32_t job, offscreen *offscreen, tumble_error *error)
{
    const found_model *found = &batch->models.items[job];
    double matrix[12];
    tumble_load_options options = arguments_load_options(batch->arguments, matrix);
    options.threads = batch->threads_per_worker;
    options.folder_cache = batch->folder_cache;
    // Even a model that will be refused is loaded, since its textures must be kept too.
    tumble_model *model = tumble_model_load(found->path, &options, error);
    if (!model)
        return false;
    overwrite_check_note_inputs(&batch->overwrites, model);
    message_print_warnings(model);
    // Some models of a folder will lack what --hide names, but --only would leave a blank picture.
    message_print_idle_globs(found->path, "--only", &batch->arguments->settings.only, model);
    char stem[PATH_SIZE];
    names_stem(stem, batch->arguments, found->name);
    replacements *replacements = batch->overwrites.is_rerun ? &batch->replacements[job] : NULL;
    const bool is_done =
        has_own_name(&batch->models, job, error) &&
        offscreen_set_model(offscreen, model, found->path, error) &&
        overwrite_check_outputs(batch->arguments, found, offscreen->frame_count, error) &&
        output_make_folders(stem, error) && export_frames(offscreen, stem, replacements, error);
    if (!is_done && replacements)
        replacements_discard(replacements);
    offscreen_remove_model(offscreen);
    message_print_texture_problems(model);
    tumble_model_destroy(model);
    return is_done;
}

static void note_failure(batch *batch, size_t job, const tumble_error *error)
{
    message_print_error(batch->models.items[job].path, error);
    batch->failure_count++;
}

static void run_job(void *context, uint32_t job, uint32_t worker)
{
    batch *batch = context;
    tumble_error error;
    if (!export_model(batch, job, &batch->offscreens[worker], &error))
        note_failure(batch, job, &error);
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
        is_ready = offscreen_open(&batch->offscreens[i], batch->arguments, batch->assets,
                                  batch->threads_per_worker, error);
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
    assert(model_count > 0);
    char folder[PATH_SIZE];
    snprintf(folder, sizeof folder, "%s/", batch->arguments->output_folder);
    if (!output_make_folders(folder, error) ||
        !overwrite_check_begin(&batch->overwrites, batch->arguments, batch->assets, &batch->models,
                               error))
        return false;

    pool *workers = pool_create(batch->arguments->renderer.threads);
    const uint32_t thread_count = workers ? pool_worker_count(workers) : 1;
    batch->threads_per_worker = 1;
    if (model_count < thread_count) {
        pool_destroy(workers);
        workers = pool_create(model_count);
        batch->threads_per_worker = thread_count / model_count;
    }
    if (!workers)
        return error_out_of_memory(error);
    batch->replacements = memory_zeroed(model_count, sizeof *batch->replacements);
    const bool has_run =
        batch->replacements ? run_workers(batch, workers, error) : error_out_of_memory(error);
    for (size_t job = 0; has_run && job < model_count; job++)
        if (!replacements_finish(&batch->replacements[job], &batch->overwrites, error))
            note_failure(batch, job, error);
    free(batch->replacements);
    pool_destroy(workers);

    return has_run && walk_conclude(&batch->models, model_count - batch->failure_count, error);
}

bool batch_run(const arguments *arguments, const assets *assets, tumble_error *error)
{
    batch batch = {arguments, assets, .folder_cache = tumble_folder_cache_create()};
    const bool is_done =
        walk_find_models(&batch.models, &arguments->files, error) && export_models(&batch, error);
    overwrite_check_free(&batch.overwrites);
    tumble_folder_cache_destroy(batch.folder_cache);
    walk_free(&batch.models);
    return is_done;
}
