#include "options/parse.h"

#include "base/error.h"
#include "load/formats.h"
#include "options/options.h"
#include "os/file.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define usage_error(error, ...) error_set(error, TUMBLE_ERROR_ARGUMENT, __VA_ARGS__)

static const option *find_option(const char *name, size_t length)
{
    for (const option *option = OPTIONS; option->name; option++)
        if (strncmp(option->name, name, length) == 0 && !option->name[length])
            return option;
    return NULL;
}

enum { MAX_NAME_LENGTH = 32 };

// Counts the letters to add, drop, change or swap to turn the typed name into `name`: the optimal
// string alignment distance.
static int edit_distance(const char *typed, int length, const char *name)
{
    int costs[MAX_NAME_LENGTH + 1][MAX_NAME_LENGTH + 1] = {{0}};
    const int name_length = (int)strnlen(name, MAX_NAME_LENGTH);
    for (int i = 0; i <= length; i++) {
        for (int j = 0; j <= name_length; j++) {
            int cost = i + j;
            if (i > 0 && j > 0) {
                cost = costs[i - 1][j - 1] + (tolower((unsigned char)typed[i - 1]) != name[j - 1]);
                cost = (int)fmin(cost, fmin(costs[i - 1][j], costs[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && typed[i - 1] == name[j - 2] && typed[i - 2] == name[j - 1])
                cost = (int)fmin(cost, costs[i - 2][j - 2] + 1);
            costs[i][j] = cost;
        }
    }
    return costs[length][name_length];
}

// Suggests the option with the nearest name. A name may also be cut short, or run on.
static bool refuse_option(const char *argument, size_t length, tumble_error *error)
{
    const char *typed = argument + strspn(argument, "-");
    const int typed_length = (int)fmin((double)(argument + length - typed), MAX_NAME_LENGTH);
    const option *nearest = NULL;
    double least = typed_length > 4 ? 2.5 : typed_length > 2 ? 1.75 : 0.5;
    for (const option *option = OPTIONS; option->name; option++) {
        const size_t shared = strnlen(option->name, (size_t)typed_length);
        double distance = edit_distance(typed, typed_length, option->name);
        if (shared >= 3 && strncmp(typed, option->name, shared) == 0)
            distance = fmin(distance, 1.5);
        if (distance < least) {
            least = distance;
            nearest = option;
        }
    }
    if (nearest)
        return usage_error(error, "unknown option %.*s; did you mean --%s? --help lists them",
                           (int)length, argument, nearest->name);
    return usage_error(error, "unknown option %.*s; --help lists them", (int)length, argument);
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
                       option->choices ? choices : option->expected, text);
}

// Reads the option at `*next`, and moves past it and its value.
static bool parse_option(arguments *arguments, char *const **next, tumble_error *error)
{
    const char *argument = *(*next)++;
    if (strcmp(argument, "-h") == 0)
        argument = "--help";
    if (strcmp(argument, "-o") == 0)
        argument = "--output";
    const size_t length = strcspn(argument, "=");
    const option *option =
        strncmp(argument, "--", 2) == 0 ? find_option(argument + 2, length - 2) : NULL;
    if (!option)
        return refuse_option(argument, length, error);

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
    return !option->parse || option->parse(option_in(option, arguments), text) ||
           refuse_value(option, text, error);
}

// A viewer may be given its files later.
static bool check_side_by_side(const arguments *arguments, tumble_error *error)
{
    const size_t least = arguments->job == JOB_WINDOW || arguments->job == JOB_TERMINAL ? 0 : 2;
    if (arguments->files.count < least || arguments->files.count > 4)
        return usage_error(error, "--side-by-side takes two to four files");
    if (arguments->settings.view.is_quad || arguments->output_folder ||
        arguments->outputs[CAMERA_OUTPUT] || arguments->cameras_path)
        return usage_error(error, "--side-by-side does not go with --view quad, --output-dir, "
                                  "--camera or --cameras");
    return true;
}

// Refuses flags that are each valid, and make no sense together.
static bool check_combination(const arguments *arguments, tumble_error *error)
{
    const view_settings *view = &arguments->settings.view;
    const job job = arguments->job;
    const bool prints_report = job == JOB_REPORT || job == JOB_BENCHMARK;
    if (arguments_have_outputs(arguments) && (job == JOB_TERMINAL || job == JOB_PRINT))
        return usage_error(error, "--terminal and --print do not write files");
    // A script would take the exit status for that of a check.
    if (arguments->reports_check && job != JOB_REPORT)
        return usage_error(error,
                           "--check does not go with a later --terminal, --print or --benchmark");
    if (arguments->settings.check.max_deviation.is_set && !arguments->reference_path)
        return usage_error(error, "--max-deviation goes with --compare");
    if (arguments->is_json && !prints_report)
        return usage_error(error, "--json goes with --info or --check");
    const char *series = arguments_series_flag(arguments);
    if (series && (job == JOB_BENCHMARK || !arguments_have_outputs(arguments)))
        return usage_error(error, "%s goes with --output or --output-dir%s", series,
                           job == JOB_BENCHMARK ? ", and not with --benchmark" : "");
    if (view->camera && view_is_given(view))
        return usage_error(error,
                           "--use-camera gives the view, and so does not go with a camera's flags");
    if (arguments->cameras_path && (arguments->turntable_frames || arguments->frame_rate > 0 ||
                                    view->camera || view_is_given(view)))
        return usage_error(error, "--cameras gives every view, and so does not go with "
                                  "--turntable, --fps or a camera's flags");
    if (arguments->frame_rate > 0 && arguments->settings.time.is_set)
        return usage_error(error, "--fps does not go with --time");
    if (arguments->output_folder && prints_report)
        return usage_error(error, "--output-dir does not go with --info, --check or --benchmark");
    if (arguments->output_folder && arguments->files.count == 0)
        return usage_error(error, "--output-dir needs models, or folders of them");
    if (arguments->outputs[CAMERA_OUTPUT] && view->is_quad)
        return usage_error(error, "--camera describes one camera, and --view quad has four");
    if (arguments->settings.is_side_by_side && !check_side_by_side(arguments, error))
        return false;
    int result_count = prints_report;
    for (output_kind kind = 0; kind < OUTPUT_KINDS; kind++)
        result_count += arguments->outputs[kind] && strcmp(arguments->outputs[kind], "-") == 0;
    if (result_count > 1)
        return usage_error(error, "only one result can go to standard output");

    if (view->eye.is_set && view->target.is_set &&
        vector_equal(vector_from(view->eye.value), vector_from(view->target.value)))
        return usage_error(error, "--eye and --target are the same point");
    return true;
}

static bool is_empty_side(const char *path)
{
    return path && (strcmp(path, "/dev/null") == 0 || strcmp(path, "nul") == 0) &&
           file_kind(path) != ENTRY_FILE;
}

// Git gives /dev/null, or on Windows nul, for the missing side of a file that was added or deleted.
// Beside another model it is left out. Alone and with no reference, it fails to load.
static void take_empty_sides(arguments *arguments)
{
    text_list *files = &arguments->files;
    size_t count = 0;
    for (size_t i = 0; i < files->count; i++)
        if (!is_empty_side(files->items[i]))
            files->items[count++] = files->items[i];
    if (is_empty_side(arguments->reference_path)) {
        arguments->settings.empty_side = REFERENCE_IS_EMPTY;
    } else if (count == 0 && files->count > 0 && arguments->reference_path) {
        arguments->settings.empty_side = MODEL_IS_EMPTY;
        files->items[count++] = arguments->reference_path;
    }
    arguments->settings.is_side_by_side &= count == files->count || count > 1;
    files->count = count > 0 ? count : files->count;
}

bool arguments_parse(arguments *arguments, int word_count, char *const *words, tumble_error *error)
{
    *arguments = arguments_default();
    // No list can be longer than the command line.
    const size_t limit = (size_t)word_count;
    arguments->files.items = arena_allocate(&arguments->lists, limit, sizeof(char *));
    arguments->settings.hide.items = arena_allocate(&arguments->lists, limit, sizeof(char *));
    arguments->settings.only.items = arena_allocate(&arguments->lists, limit, sizeof(char *));
    arguments->settings.morphs.items = arena_allocate(&arguments->lists, limit, sizeof(char *));
    arguments->settings.labels = arena_allocate(&arguments->lists, limit, sizeof(label));
    arguments->colors = arena_allocate(&arguments->lists, limit, sizeof *arguments->colors);
    if (arguments->lists.has_failed)
        return error_out_of_memory(error);

    bool options_have_ended = false;
    for (char *const *next = words + 1; *next;) {
        if (options_have_ended || **next != '-' || !(*next)[1]) {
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
    if (arguments->output_folder && !arguments->outputs[PICTURE_OUTPUT])
        arguments->outputs[PICTURE_OUTPUT] = ".png";
    if (arguments->job == JOB_WINDOW && arguments_have_outputs(arguments))
        arguments->job = JOB_PICTURES;
    if (arguments->settings.check.max_deviation.is_set &&
        (arguments->job == JOB_WINDOW || arguments->job == JOB_PICTURES))
        arguments->job = JOB_REPORT;
    take_empty_sides(arguments);
    transform_find_matrix(&arguments->transform);
    // Without a report to go into, these limits can only be meant for the picture.
    settings *settings = &arguments->settings;
    if (!arguments->reports_check)
        settings->shows_defects |=
            settings->check.max_overhang.is_set || settings->check.min_wall.is_set;
    return check_combination(arguments, error);
}

// Words are parted by blanks, except inside quotes. A word that starts with # ends the line, unless
// it is a colour or a clip's number after a flag.
static bool split(string_list *words, char *line)
{
    for (bool is_value = false; *(line += strspn(line, " \t"));) {
        if (*line == '#' && !(is_value && line[1] && !strchr(" \t", line[1])))
            break;
        char *word = line, *end = line;
        for (char quote = 0; *line && (quote || !strchr(" \t", *line)); line++) {
            if (quote ? *line == quote : *line == '"' || *line == '\'')
                quote = (char)(quote ? 0 : *line);
            else
                *end++ = *line;
        }
        if (!string_list_add(words, word, (size_t)(end - word)))
            return false;
        is_value = end > word && *word == '-';
    }
    return true;
}

// Parses the words from `first` on. The word before them stands for the program's name.
static bool parse_from(arguments *arguments, string_list *words, size_t first, tumble_error *error)
{
    if (!LIST_RESERVE(*words, 1))
        return error_out_of_memory(error);
    words->items[words->count] = NULL;
    arguments_free(arguments);
    return arguments_parse(arguments, (int)(words->count - first + 1), words->items + first - 1,
                           error);
}

static bool check_line(string_list *words, size_t first, tumble_error *error)
{
    SCOPED(arguments_free) arguments trial = {0};
    if (!parse_from(&trial, words, first, error))
        return false;
    const bool ends_flags =
        words->count > first && strcmp(words->items[words->count - 1], "--") == 0;
    return (trial.job == JOB_WINDOW && trial.files.count == 0 && !ends_flags) ||
           usage_error(error, "only flags that set the view or the look belong here");
}

static bool read_words(string_list *words, const char *path, void (*warn)(const char *format, ...))
{
    tumble_error error;
    SCOPED_FREE char *text = load_whole_text(path, &error);
    if (!text)
        warn("%s; its flags are skipped", error.message);
    bool has_memory = true;
    size_t number = 1;
    for (char *rest = text, *line; has_memory && (line = strsep(&rest, "\n")); number++) {
        const size_t first = words->count;
        line[strcspn(line, "\r")] = '\0';
        has_memory = split(words, line);
        if (!has_memory || check_line(words, first, &error))
            continue;
        warn("%s:%zu: %s; skipped the line", path, number, error.message);
        while (words->count > first)
            free(words->items[--words->count]);
    }
    return has_memory;
}

bool user_flags_apply(string_list *all, arguments *arguments, int word_count, char **words,
                      void (*warn)(const char *format, ...), tumble_error *error)
{
    char path[PATH_SIZE];
    if ((arguments->job != JOB_WINDOW && arguments->job != JOB_TERMINAL) ||
        !folder_of_user(FOLDER_SETTINGS, "/tumble/flags", path) || file_kind(path) == ENTRY_MISSING)
        return true;
    const string_list given = {words + 1, .count = (size_t)word_count - 1};
    if (!string_list_add(all, *words, strlen(*words)) || !read_words(all, path, warn) ||
        !string_list_append(all, &given))
        return error_out_of_memory(error);
    return parse_from(arguments, all, 1, error);
}
