#include "options/parse.h"

#include "base/error.h"
#include "options/options.h"
#include "os/memory.h"

#include <string.h>

#define usage_error(error, ...) error_set(error, TUMBLE_ERROR_ARGUMENT, __VA_ARGS__)

static const option *find_option(const char *name, size_t length)
{
    for (const option *option = OPTIONS; option->name; option++)
        if (strncmp(option->name, name, length) == 0 && !option->name[length])
            return option;
    return NULL;
}

static bool refuse_value(const option *option, const char *text, tumble_error *error)
{
    char choices[128] = "";
    for (size_t i = 0; option->choices && option->choices[i]; i++) {
        const char *separator = i == 0 ? "" : option->choices[i + 1] ? ", " : " or ";
        const size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, "%s%s", separator, option->choices[i]);
    }
    return usage_error(error, "--%s takes %s, not '%s'", option->name,
                       option->choices ? choices : option->type->expected, text);
}

// Reads the option at `*next`, and moves past it and its value.
static bool parse_option(arguments *arguments, char *const **next, tumble_error *error)
{
    const char *argument = *(*next)++;
    if (strcmp(argument, "-h") == 0)
        argument = "--help";
    const size_t length = strcspn(argument, "=");
    const option *option =
        strncmp(argument, "--", 2) == 0 ? find_option(argument + 2, length - 2) : NULL;
    if (!option)
        return usage_error(error, "unknown option %.*s; --help lists them", (int)length, argument);

    const char *text;
    if (argument[length] && !option->value)
        return usage_error(error, "--%s takes no value", option->name);
    if (argument[length])
        text = argument + length + 1;
    else if (!option->value)
        text = "";
    else if (option->is_value_optional)
        text = option->choices[0];
    else if (**next)
        text = *(*next)++;
    else
        return usage_error(error, "--%s needs a value, %s", option->name, option->value);

    if (option->job != JOB_WINDOW && arguments->job != JOB_HELP && arguments->job != JOB_VERSION)
        arguments->job = option->job;
    return !option->type || option->type->parse(option_in(option, arguments), text) ||
           refuse_value(option, text, error);
}

static bool is_standard_output(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static bool has_view(const view_settings *view)
{
    return view->eye.is_set || view->target.is_set || view->azimuth.is_set ||
           view->elevation.is_set || view->roll != 0 || view->has_named_view ||
           view->is_orthographic || view->is_quad ||
           view->field_of_view != arguments_default().settings.view.field_of_view;
}

// Refuses flags that are each valid, and make no sense together.
static bool check_combination(const arguments *arguments, tumble_error *error)
{
    const job job = arguments->job;
    const bool prints_report = job == JOB_REPORT || job == JOB_BENCHMARK;
    if (arguments_have_outputs(arguments) && (job == JOB_TERMINAL || job == JOB_PRINT))
        return usage_error(error, "--terminal and --print do not write files");
    // A script would take the exit status for that of a check.
    if (arguments->reports_check && job != JOB_REPORT)
        return usage_error(error,
                           "--check does not go with a later --terminal, --print or --benchmark");
    if (arguments->is_json && !prints_report)
        return usage_error(error, "--json goes with --info or --check");
    const char *series = arguments_series_flag(arguments);
    if (series && (job == JOB_BENCHMARK || !arguments_have_outputs(arguments)))
        return usage_error(error, "%s goes with --output or --output-dir%s", series,
                           job == JOB_BENCHMARK ? ", and not with --benchmark" : "");
    if (arguments->cameras_path && (arguments->turntable_frames || arguments->frame_rate > 0 ||
                                    has_view(&arguments->settings.view)))
        return usage_error(error, "--cameras gives every view, and so does not go with "
                                  "--turntable, --fps or a camera's flags");
    if (arguments->frame_rate > 0 &&
        (arguments->turntable_frames || arguments->settings.time.is_set))
        return usage_error(error, "--fps does not go with --time or --turntable");
    if (arguments->output_folder && prints_report)
        return usage_error(error, "--output-dir does not go with --info, --check or --benchmark");
    if (arguments->output_folder && arguments->files.count == 0)
        return usage_error(error, "--output-dir needs models, or folders of them");
    if (arguments->camera_output && arguments->settings.view.is_quad)
        return usage_error(error, "--camera describes one camera, and --view quad has four");
    if (prints_report + is_standard_output(arguments->output) +
            is_standard_output(arguments->depth_output) +
            is_standard_output(arguments->normals_output) +
            is_standard_output(arguments->ids_output) +
            is_standard_output(arguments->camera_output) >
        1)
        return usage_error(error, "only one result can go to standard output");

    const double *eye = arguments->settings.view.eye.value,
                 *target = arguments->settings.view.target.value;
    if (arguments->settings.view.eye.is_set && arguments->settings.view.target.is_set &&
        eye[0] == target[0] && eye[1] == target[1] && eye[2] == target[2])
        return usage_error(error, "--eye and --target are the same point");
    return true;
}

bool arguments_parse(arguments *arguments, int word_count, char *const *words, tumble_error *error)
{
    *arguments = arguments_default();
    // No list can be longer than the command line.
    const size_t limit = (size_t)word_count;
    arguments->files.items = memory_allocate(limit, sizeof(char *));
    arguments->settings.hide.items = memory_allocate(limit, sizeof(char *));
    arguments->settings.only.items = memory_allocate(limit, sizeof(char *));
    arguments->settings.labels = memory_allocate(limit, sizeof(label));
    arguments->colors = memory_allocate(limit, sizeof *arguments->colors);
    if (!arguments->files.items || !arguments->colors || !arguments->settings.hide.items ||
        !arguments->settings.only.items || !arguments->settings.labels)
        return error_out_of_memory(error);

    bool options_have_ended = false;
    for (char *const *next = words + 1; *next;) {
        if (options_have_ended || **next != '-') {
            arguments->files.items[arguments->files.count++] = *next++;
        } else if (strcmp(*next, "--") == 0) {
            options_have_ended = true;
            next++;
        } else if (!parse_option(arguments, &next, error)) {
            return false;
        }
    }
    if (arguments->job == JOB_HELP || arguments->job == JOB_VERSION)
        return true;
    if (arguments->job == JOB_WINDOW && arguments_have_outputs(arguments))
        arguments->job = JOB_PICTURES;
    // Without a report to go into, these limits can only be meant for the picture.
    settings *settings = &arguments->settings;
    if (!arguments->reports_check)
        settings->shows_defects |=
            settings->check.max_overhang.is_set || settings->check.min_wall.is_set;
    if (arguments->frame_rate > 0 && !settings->animation)
        settings->animation = "#1";
    return check_combination(arguments, error);
}
