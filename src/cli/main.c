// The command: parses the flags, loads what they name, and does the job that they ask for.
#include "base/arena.h"
#include "base/error.h"
#include "cli/cameras.h"
#include "cli/export.h"
#include "cli/messages.h"
#include "cli/outputs.h"
#include "cli/report.h"
#include "cli/sample.h"
#include "load/formats.h"
#include "model/info.h"
#include "options/options.h"
#include "options/parse.h"
#include "os/file.h"
#include "os/program.h"
#include "terminal/terminal.h"
#include "window/desktop.h"
#include "window/window.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 25, LINE_LENGTH = 80 };

static void print_option(FILE *stream, const option *option)
{
    int column = fprintf(stream, "  --%s", option->name);
    if (option->value)
        column += fprintf(stream, option->is_value_optional ? "[=%s]" : " %s", option->value);
    fprintf(stream, "%*s%s\n", HELP_COLUMN - column, "", option->help);
    if (!option->choices)
        return;
    column = fprintf(stream, "%*s%s:", HELP_COLUMN, "", option->value);
    for (const char *const *choice = option->choices; *choice; choice++) {
        if (column + (int)strlen(*choice) + 2 > LINE_LENGTH)
            column = fprintf(stream, "\n%*s", HELP_COLUMN + 1, "");
        column += fprintf(stream, " %s%s", *choice, choice[1] ? "," : "\n");
    }
}

// Prints --help from the table of options. The man page and the completions are made from this
// text.
static void print_help(FILE *stream)
{
    fputs("Usage: tumble [OPTION]... [FILE]...\n"
          "View 3D models in a window, in a terminal or as pictures, without a GPU.\n"
          "\n"
          "  tumble ship.glb                                view it; H lists the keys\n"
          "  tumble ship.glb -o ship.png                    write a picture\n"
          "  tumble ship.glb --turntable 120 -o ship.mp4    write a turntable\n"
          "\n",
          stream);
    int column = fprintf(stream, "It reads");
    const char *extension;
    for (size_t i = 0; (extension = load_extension(i)); i++) {
        if (column + 1 + (int)strlen(extension) > LINE_LENGTH)
            column = fprintf(stream, "\n%8s", "");
        column += fprintf(stream, " %s", extension);
    }
    fputs("\nIt writes .png .jpg .webp .gif .mp4. Several files make one scene.\n"
          "A FILE may be a pipe, or - for standard input.\n",
          stream);
    for (const option *option = OPTIONS; option->name; option++) {
        if (option->heading)
            fprintf(stream, "\n%s:\n", option->heading);
        print_option(stream, option);
    }
    fputs("\nExit status: 0 done; 1 a file or device failed; 2 wrong usage; 3 defects found.\n",
          stream);
}

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_DEFECTS };

static bool print_version(const arguments *arguments, tumble_error *error)
{
    tumble_renderer *renderer = tumble_renderer_create(&arguments->renderer, error);
    if (!renderer)
        return false;
    printf("tumble %s\ncpu: %s\nfeatures: %s\n", VERSION,
           CPU_NAMES[tumble_renderer_cpu(renderer) - TUMBLE_CPU_BASELINE], FEATURES);
    tumble_renderer_destroy(renderer);
    return true;
}

static void warn_of_idle_classes(const bool *hidden, const tumble_model *model)
{
    const uint64_t *classes = model_point_scalars(model)->classes;
    bool has_any = false, shows_any = false;
    for (size_t i = 0; i < TUMBLE_CLASS_COUNT; i++) {
        has_any |= classes[i / 64] >> i % 64 & 1;
        shows_any |= (classes[i / 64] >> i % 64 & 1) && !hidden[i];
    }
    if (!shows_any && memchr(hidden, true, TUMBLE_CLASS_COUNT))
        message_print(
            has_any ? "tumble: the cloud has none of those --classes; --channel class lists its own"
                    : "tumble: the model has no classes, so --classes changes nothing");
}

static bool show_loading(void *context, double fraction)
{
    (void)context;
    progress_show("Loading", fraction);
    return true;
}

static tumble_model *load_and_warn(text_list files, tumble_load_options options,
                                   tumble_error *error)
{
    options.progress = show_loading;
    tumble_model *model = tumble_model_load_all(files.items, files.count, &options, error);
    progress_end();
    message_print_warnings(model);
    return model;
}

static tumble_model *load_model(const arguments *arguments, tumble_error *error)
{
    tumble_load_options options = arguments_load_options(arguments);
    text_list files = arguments->files;
    const char *sample = SAMPLE_FILES[0].name;
    if (files.count == 0) {
        options.memory_files = SAMPLE_FILES;
        options.memory_file_count = SAMPLE_FILE_COUNT;
        files = (text_list){&sample, 1};
    }
    tumble_model *model = load_and_warn(files, options, error);
    if (!model)
        return NULL;
    message_print_idle_globs("tumble", "--hide", &arguments->settings.hide, model);
    message_print_idle_globs("tumble", "--only", &arguments->settings.only, model);
    warn_of_idle_classes(arguments->settings.hidden_classes, model);
    if (arguments->settings.time.is_set && !arguments->settings.animation &&
        tumble_model_clip_count(model) == 0)
        message_print("tumble: the model has no clips, so --time changes nothing");
    return model;
}

// Does the jobs that load one scene, give their results and end.
static bool run_on_model(const arguments *arguments, const assets *assets, bool *has_defects,
                         tumble_error *error)
{
    tumble_model *model = load_model(arguments, error);
    if (!model)
        return false;
    bool is_done = true;
    if (arguments->job == JOB_BENCHMARK || arguments_have_outputs(arguments))
        is_done = export_scene(arguments, assets, model, error);
    progress_end();
    if (is_done && arguments->job == JOB_REPORT)
        is_done = report_print(arguments, assets, model, NULL, has_defects, error);
    if (is_done && arguments->job == JOB_PRINT)
        is_done = terminal_print(arguments, assets, model, error);
    message_print_texture_problems(model);
    tumble_model_destroy(model);
    return is_done;
}

static bool run_viewer(const arguments *arguments, const assets *assets, tumble_error *error)
{
    if (!desktop_is_named())
        error_set(error, TUMBLE_ERROR_UNSUPPORTED,
                  "there is no display or terminal; use --output FILE.png for a picture");
    else if (window_run(arguments, assets, error))
        return true;
    // DISPLAY often outlives its display, as in a tmux session that an earlier login started.
    return error->status == TUMBLE_ERROR_UNSUPPORTED && terminal_is_available() &&
           terminal_run(arguments, assets, error);
}

static bool run(const arguments *arguments, const assets *assets, bool *has_defects,
                tumble_error *error)
{
    switch (arguments->job) {
    case JOB_HELP:
        print_help(stdout);
        return true;
    case JOB_VERSION:
        return print_version(arguments, error);
    case JOB_PICTURES:
    case JOB_BENCHMARK:
    case JOB_REPORT:
        if (report_is_for_folders(arguments))
            return report_on_folders(arguments, assets, has_defects, error);
        return names_check(arguments, error) &&
               (arguments->output_folder ? export_batch(arguments, assets, error)
                                         : run_on_model(arguments, assets, has_defects, error));
    case JOB_PRINT:
        return run_on_model(arguments, assets, has_defects, error);
    case JOB_TERMINAL:
        return terminal_run(arguments, assets, error);
    default:
        return run_viewer(arguments, assets, error);
    }
}

enum { CHUNK_SIZE = 1 << 20, MAX_GIGABYTES = 2 };

// The models that come from standard input or a pipe. A reader seeks, and a viewer may load a model
// again, so each is read whole and kept for as long as the process lasts.
static LIST_OF(tumble_memory_file) streams;

static bool read_to_end(tumble_memory_file *file, FILE *stream, tumble_error *error)
{
    LIST_OF(char) bytes = {0};
    bool is_read = true;
    while (is_read && !feof(stream)) {
        is_read = LIST_RESERVE(bytes, CHUNK_SIZE) || error_out_of_memory(error);
        if (is_read)
            bytes.count += fread(bytes.items + bytes.count, 1, CHUNK_SIZE, stream);
        if (ferror(stream))
            is_read = error_set(error, TUMBLE_ERROR_FILE, "%s: could not be read: %s", file->name,
                                strerror(errno));
        else if (bytes.count >> 30 >= MAX_GIGABYTES)
            is_read = error_set(error, TUMBLE_ERROR_LIMIT,
                                "%s: is past a pipe's limit of %d GiB; save it as a file",
                                file->name, MAX_GIGABYTES);
    }
    file->size = bytes.count;
    file->bytes = bytes.items;
    return is_read;
}

static bool read_if_stream(const char *path, tumble_error *error)
{
    const bool is_standard = strcmp(path, "-") == 0;
    const file_state state = file_state_of(path);
    if (!is_standard && (state.kind != ENTRY_SPECIAL || state.is_device))
        return true;
    for (size_t i = 0; i < streams.count; i++)
        if (strcmp(streams.items[i].name, path) == 0)
            return true;
    if (is_standard && stream_is_terminal(stdin))
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "- reads a model from standard input, which is the terminal");
    if (!LIST_ADD(streams, (tumble_memory_file){.name = path}))
        return error_out_of_memory(error);
    FILE *stream = is_standard ? stdin : fopen(path, "rb");
    if (!stream)
        return error_set(error, TUMBLE_ERROR_FILE, "%s: could not be opened: %s", path,
                         strerror(errno));
    const bool is_read = read_to_end(&streams.items[streams.count - 1], stream, error);
    if (!is_standard)
        fclose(stream);
    return is_read;
}

// Reads each of the models and the reference that is "-" or a pipe.
static bool streams_read(arguments *arguments, tumble_error *error)
{
    for (size_t i = 0; i < arguments->files.count; i++)
        if (!read_if_stream(arguments->files.items[i], error))
            return false;
    if (arguments->reference_path && !read_if_stream(arguments->reference_path, error))
        return false;
    arguments->streams = streams.items;
    arguments->stream_count = streams.count;
    return true;
}

// The reference is loaded without the model transform, so that the transform can line the two up.
static tumble_model *load_reference(const arguments *arguments, tumble_error *error)
{
    const char *path = arguments->reference_path;
    tumble_load_options options = arguments_load_options(arguments);
    options.transform = NULL;
    options.flags = TUMBLE_LOAD_SKIP_TEXTURES | TUMBLE_LOAD_OTHERS_FROM_DISK |
                    (options.flags & (TUMBLE_LOAD_FACES_ONLY | TUMBLE_LOAD_ROUGH_NORMALS));
    return load_and_warn((text_list){&path, 1}, options, error);
}

static bool load_assets(assets *assets, arguments *arguments, tumble_error *error)
{
    if (arguments->job == JOB_HELP || arguments->job == JOB_VERSION)
        return true;
    if (!streams_read(arguments, error))
        return false;
    if (arguments->cameras_path && !cameras_read(&assets->cameras, arguments, error))
        return false;
    if (arguments->environment_path) {
        assets->environment = tumble_environment_load(arguments->environment_path, error);
        if (!assets->environment)
            return false;
    }
    if (!arguments->reference_path || arguments->settings.empty_side)
        return true;
    assets->reference = load_reference(arguments, error);
    return assets->reference;
}

static bool flush_results(tumble_error *error)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           error_set(error, TUMBLE_ERROR_FILE, "standard output: cannot write: %s",
                     strerror(errno));
}

int main(int word_count, char **words)
{
    program_begin();

    // The assets go with the process, since a viewer may leave a comparison running on them.
    static assets assets;
    assets.sample_files = SAMPLE_FILES;
    assets.sample_file_count = SAMPLE_FILE_COUNT;
    SCOPED(arguments_free) arguments arguments = {0};
    SCOPED(string_list_free) string_list all_words = {0};
    tumble_error error;
    bool has_defects = false;
    const bool is_done =
        arguments_parse(&arguments, word_count, words, &error) &&
        user_flags_apply(&all_words, &arguments, word_count, words, message_print, &error) &&
        load_assets(&assets, &arguments, &error) &&
        run(&arguments, &assets, &has_defects, &error) && flush_results(&error);
    progress_end();
    if (is_done)
        return has_defects ? EXIT_DEFECTS : EXIT_DONE;
    message_print_error("tumble", &error);
    return error.status == TUMBLE_ERROR_ARGUMENT ? EXIT_USAGE : EXIT_FAILED;
}
