#include "cli/report.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/check.h"
#include "cli/info.h"
#include "cli/messages.h"
#include "cli/walk.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

static bool print_on_pose(const arguments *arguments, const assets *assets,
                          const tumble_model *model, const char *file, bool *has_defects,
                          tumble_error *error)
{
    findings findings;
    if (arguments->reports_check) {
        if (!check_run(&findings, arguments, assets, model, error))
            return false;
        *has_defects |= tumble_check_has_defects(&findings.report);
    }
    if (arguments->is_json) {
        json json = json_begin();
        if (file)
            json_add_text(&json, json.root, "file", file);
        if (arguments->reports_info)
            info_add_to_json(&json, model);
        if (arguments->reports_check)
            check_add_to_json(&json, &findings);
        return json_save(&json, "-", error);
    }
    char printable[PATH_MAX];
    if (file)
        printf("%s:\n", text_printable(printable, sizeof printable, file));
    if (arguments->reports_info)
        info_print(model);
    if (arguments->reports_check)
        check_print(&findings);
    if (file)
        putchar('\n');
    // Each report then stays beside its own warnings when both streams go to one place.
    fflush(stdout);
    return true;
}

bool report_print(const arguments *arguments, const assets *assets, const tumble_model *model,
                  const char *file, bool *has_defects, tumble_error *error)
{
    size_t clip;
    if (!settings_find_clip(&arguments->settings, model, &clip, error))
        return false;
    if (clip == TUMBLE_NO_CLIP)
        return print_on_pose(arguments, assets, model, file, has_defects, error);
    const tumble_pose_options options = {.threads = arguments->renderer.threads};
    tumble_pose *pose = tumble_pose_create(model, &options, error);
    if (!pose)
        return false;
    tumble_pose_set(pose, clip, arguments->settings.time.value);
    const bool is_done =
        print_on_pose(arguments, assets, tumble_pose_model(pose), file, has_defects, error);
    tumble_pose_destroy(pose);
    return is_done;
}

bool report_is_for_folders(const arguments *arguments)
{
    if (arguments->job != JOB_REPORT || arguments_have_outputs(arguments))
        return false;
    struct stat status;
    for (size_t i = 0; i < arguments->files.count; i++)
        if (stat(arguments->files.items[i], &status) == 0 && S_ISDIR(status.st_mode))
            return true;
    return false;
}

static bool report_on_models(const arguments *arguments, const assets *assets,
                             const found_models *models, bool *has_defects, tumble_error *error)
{
    if (models->count == 0)
        return error_set(error, TUMBLE_ERROR_FILE, "tumble: found no models");
    double matrix[12];
    tumble_load_options options = arguments_load_options(arguments, matrix);
    options.folder_cache = tumble_folder_cache_create();
    size_t done_count = 0;
    for (size_t i = 0; i < models->count; i++) {
        const char *path = models->items[i].path;
        tumble_model *model = tumble_model_load(path, &options, error);
        if (model)
            message_print_warnings(model);
        if (model && report_print(arguments, assets, model, path, has_defects, error))
            done_count++;
        else
            message_print_error(path, error);
        tumble_model_destroy(model);
    }
    tumble_folder_cache_destroy(options.folder_cache);
    return walk_conclude(models, done_count, error);
}

bool report_on_folders(const arguments *arguments, const assets *assets, bool *has_defects,
                       tumble_error *error)
{
    found_models models;
    const bool is_done = walk_find_models(&models, &arguments->files)
                             ? report_on_models(arguments, assets, &models, has_defects, error)
                             : error_out_of_memory(error);
    walk_free(&models);
    return is_done;
}
