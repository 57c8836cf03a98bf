#include "cli/overwrite_check.h"

#include "base/error.h"
#include "cli/messages.h"
#include "cli/names.h"
#include "model/info.h"
#include "os/thread.h"
#include "write/signature.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>

typedef struct survey {
    const found_models *models;
    tumble_load_options options;
    mutex lock; // It guards `check`.
    overwrite_check *check;
    atomic_bool is_out_of_memory;
} survey;

// Writing to a pipe, a device or an empty file loses nothing.
static bool has_content(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

static bool visit_outputs(const arguments *arguments, const found_model *model, path_visitor *visit,
                          const void *context, tumble_error *error)
{
    char stem[PATH_MAX];
    names_stem(stem, arguments, model->name);
    return names_visit(arguments, stem, arguments_frame_count(arguments), visit, context, error);
}

static bool is_vacant(const void *context, const char *path, tumble_error *error)
{
    (void)context;
    (void)error;
    return !has_content(path);
}

static bool replaces_files(const arguments *arguments, const found_models *models)
{
    for (size_t i = 0; i < models->count; i++)
        if (!visit_outputs(arguments, &models->items[i], is_vacant, NULL, NULL))
            return true;
    return false;
}

static void note_input(survey *survey, const char *path)
{
    char real_path[PATH_MAX];
    if (!signature_is_in_file(path) || !realpath(path, real_path))
        return;
    mutex_lock(&survey->lock);
    if (name_table_add(&survey->check->signed_inputs, real_path) == NO_NAME)
        survey->is_out_of_memory = true;
    mutex_unlock(&survey->lock);
}

// A model that cannot be loaded gets its message later, when it is to be drawn.
static void survey_model(void *context, uint32_t job, uint32_t worker)
{
    (void)worker;
    survey *survey = context;
    tumble_model *model =
        tumble_model_load(survey->models->items[job].path, &survey->options, NULL);
    for (size_t i = 0; model && i < model_source_paths(model)->count; i++)
        note_input(survey, model_source_paths(model)->items[i]);
    tumble_model_destroy(model);
    progress_show("Finding the inputs", (job + 1.0) / (double)survey->models->count);
}

bool overwrite_check_survey(overwrite_check *check, const arguments *arguments,
                            const found_models *models, pool *workers)
{
    // A model's own inputs are checked as it is drawn.
    if (models->count == 1 || !replaces_files(arguments, models))
        return true;
    double matrix[12];
    survey survey = {.models = models,
                     .options = arguments_load_options(arguments, matrix),
                     .lock = MUTEX_INITIALIZER,
                     .check = check};
    survey.options.transform = NULL; // It has no bearing on which files are read.
    pool_run(workers, (uint32_t)models->count, survey_model, &survey);
    progress_end();
    return !survey.is_out_of_memory;
}

void overwrite_check_free(overwrite_check *check)
{
    name_table_free(&check->signed_inputs);
}

static bool may_replace(const void *context, const char *path, tumble_error *error)
{
    const overwrite_check *check = context;
    if (!has_content(path))
        return true;
    if (!signature_is_in_file(path))
        return error_set(error, TUMBLE_ERROR_FILE,
                         "%s: is not tumble's own, and may be an input; not overwritten", path);
    char real_path[PATH_MAX];
    if (realpath(path, real_path) && name_table_find(&check->signed_inputs, real_path) != NO_NAME)
        return error_set(error, TUMBLE_ERROR_FILE, "%s: is an input; not overwritten", path);
    return true;
}

bool overwrite_check_model(const overwrite_check *check, const arguments *arguments,
                           const found_model *model, tumble_error *error)
{
    return visit_outputs(arguments, model, may_replace, check, error);
}
