#include "cli/overwrite_check.h"

#include "base/error.h"
#include "cli/names.h"
#include "load/formats.h"
#include "model/info.h"
#include "os/memory.h"
#include "write/signature.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Writing to a pipe, a device or an empty file loses nothing.
static bool has_content(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

static bool visit_outputs(const arguments *arguments, const found_model *model,
                          uint32_t frame_count, path_visitor *visit, void *context,
                          tumble_error *error)
{
    char stem[PATH_MAX];
    names_stem(stem, arguments, model->name);
    return names_visit(arguments, stem, frame_count, visit, context, error);
}

// What is already at the outputs' paths.
typedef struct survey {
    bool has_content, has_links;
} survey;

static bool survey_path(void *context, output_kind kind, const char *path, tumble_error *error)
{
    (void)kind, (void)error;
    survey *survey = context;
    struct stat status;
    if (lstat(path, &status) == 0) {
        survey->has_links |= S_ISLNK(status.st_mode) || status.st_nlink > 1;
        survey->has_content = survey->has_content || has_content(path);
    }
    return true;
}

bool overwrite_check_begin(overwrite_check *check, const arguments *arguments, const assets *assets,
                           const found_models *models, tumble_error *error)
{
    const uint32_t frame_count = arguments_frame_count(arguments, assets);
    survey survey = {0};
    for (size_t i = 0; i < models->count; i++)
        visit_outputs(arguments, &models->items[i], frame_count, survey_path, &survey, NULL);
    // A model's own inputs are checked as it is drawn. How many pictures a clip makes is not known
    // yet, so any of them may exist.
    *check = (overwrite_check){
        .is_rerun = models->count > 1 && (survey.has_content || arguments->frame_rate > 0),
        .lock = MUTEX_INITIALIZER,
    };
    // Only a link can lead two models' outputs to one file, so only then are they all listed.
    claims claims = {0};
    bool are_distinct = true;
    for (size_t i = 0; survey.has_links && are_distinct && i < models->count; i++)
        are_distinct =
            visit_outputs(arguments, &models->items[i], frame_count, claims_add, &claims, error);
    claims_free(&claims);
    return are_distinct;
}

void overwrite_check_free(overwrite_check *check)
{
    name_table_free(&check->signed_inputs);
}

void overwrite_check_note_inputs(overwrite_check *check, const tumble_model *model)
{
    const string_list *paths = model_source_paths(model);
    for (size_t i = 0; check->is_rerun && i < paths->count; i++) {
        char real_path[PATH_MAX];
        // No output is named like a model, so those need not be opened again.
        if (load_knows_extension(paths->items[i]) || !signature_is_in_file(paths->items[i]) ||
            !realpath(paths->items[i], real_path))
            continue;
        mutex_lock(&check->lock);
        check->is_out_of_memory |= name_table_add(&check->signed_inputs, real_path) == NO_NAME;
        mutex_unlock(&check->lock);
    }
}

static bool is_vacant_or_ours(void *context, output_kind kind, const char *path,
                              tumble_error *error)
{
    (void)context, (void)kind;
    return !has_content(path) || signature_is_in_file(path) ||
           error_set(error, TUMBLE_ERROR_FILE, "%s: was not written by tumble; not overwritten",
                     path);
}

bool overwrite_check_outputs(const arguments *arguments, const found_model *model,
                             uint32_t frame_count, tumble_error *error)
{
    return visit_outputs(arguments, model, frame_count, is_vacant_or_ours, NULL, error);
}

static bool cannot_write(const char *path, tumble_error *error)
{
    return error_set(error, TUMBLE_ERROR_FILE, "%s: cannot write: %s", path, strerror(errno));
}

const char *replacements_divert(replacements *replacements, const char *path, tumble_error *error)
{
    if (!has_content(path))
        return path;
    const size_t count = replacements->paths.count;
    temporary **files =
        memory_grow(replacements->files, &replacements->capacity, count + 1, sizeof(temporary *));
    if (!files) {
        error_out_of_memory(error);
        return NULL;
    }
    replacements->files = files;
    char real_path[PATH_MAX]; // A symbolic link stays one.
    int descriptor;
    files[count] = realpath(path, real_path) ? temporary_create(real_path, &descriptor) : NULL;
    if (!files[count]) {
        cannot_write(path, error);
        return NULL;
    }
    close(descriptor);
    if (string_list_add(&replacements->paths, path, strlen(path)))
        return temporary_path(files[count]);
    temporary_finish(files[count], false);
    error_out_of_memory(error);
    return NULL;
}

static bool is_no_input(const overwrite_check *check, const char *path, tumble_error *error)
{
    if (check->is_out_of_memory)
        return error_out_of_memory(error);
    char real_path[PATH_MAX];
    return !realpath(path, real_path) ||
           name_table_find(&check->signed_inputs, real_path) == NO_NAME ||
           error_set(error, TUMBLE_ERROR_FILE, "%s: is an input; not overwritten", path);
}

static bool finish(replacements *replacements, bool is_wanted, tumble_error *error)
{
    for (size_t i = 0; i < replacements->paths.count; i++)
        if (!temporary_finish(replacements->files[i], is_wanted) && is_wanted)
            is_wanted = cannot_write(replacements->paths.items[i], error);
    string_list_free(&replacements->paths);
    free(replacements->files);
    *replacements = (struct replacements){0};
    return is_wanted;
}

bool replacements_finish(replacements *replacements, const overwrite_check *check,
                         tumble_error *error)
{
    bool is_safe = true;
    for (size_t i = 0; i < replacements->paths.count && is_safe; i++)
        is_safe = is_no_input(check, replacements->paths.items[i], error);
    return finish(replacements, is_safe, error);
}

void replacements_discard(replacements *replacements)
{
    finish(replacements, false, NULL);
}
