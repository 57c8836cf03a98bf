#include "cli/names.h"

#include "base/error.h"
#include "load/formats.h"
#include "os/memory.h"
#include "os/path.h"
#include "write/output.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *flag, *format, *extensions[2];
} OUTPUTS[OUTPUT_KINDS] = {
    [PICTURE_OUTPUT] = {"--output", "PNG or GIF", {".png", ".gif"}},
    [DEPTH_OUTPUT] = {"--depth", "a NumPy array, .npy", {".npy"}},
    [NORMALS_OUTPUT] = {"--normals", "a NumPy array, .npy", {".npy"}},
    [IDS_OUTPUT] = {"--ids", "a NumPy array, .npy", {".npy"}},
    [CAMERA_OUTPUT] = {"--camera", "JSON", {".json"}},
};

const char *names_value(const arguments *arguments, output_kind kind)
{
    const char *const values[OUTPUT_KINDS] = {
        [PICTURE_OUTPUT] =
            !arguments->output && arguments->output_folder ? ".png" : arguments->output,
        [DEPTH_OUTPUT] = arguments->depth_output,
        [NORMALS_OUTPUT] = arguments->normals_output,
        [IDS_OUTPUT] = arguments->ids_output,
        [CAMERA_OUTPUT] = arguments->camera_output,
    };
    return values[kind];
}

bool names_ask_for_gif(const arguments *arguments)
{
    return arguments->output && path_has_extension(arguments->output, ".gif");
}

// Any other name is accepted, as the temporary names that thumbnailers pass must be.
static bool promises_another_format(const char *name, output_kind kind)
{
    static const char *const extensions[] = {
        ".avif", ".bmp", ".csv", ".exr", ".gif", ".h5",  ".hdr",  ".jpeg", ".jpg",  ".json",
        ".mat",  ".mkv", ".mov", ".mp4", ".npy", ".npz", ".pdf",  ".pfm",  ".pgm",  ".pkl",
        ".png",  ".ppm", ".pt",  ".svg", ".tga", ".tif", ".tiff", ".webm", ".webp", ".xml"};
    for (size_t i = 0; i < COUNT_OF(OUTPUTS[kind].extensions); i++)
        if (OUTPUTS[kind].extensions[i] && path_has_extension(name, OUTPUTS[kind].extensions[i]))
            return false;
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (path_has_extension(name, extensions[i]))
            return true;
    return false;
}

// A name, split at its first %d or %0Nd. Every other % is an ordinary character.
typedef struct pattern {
    int prefix_length, digits; // `digits` is 0 when the name has no pattern.
    const char *suffix;
} pattern;

static pattern find_pattern(const char *name)
{
    for (const char *mark = strchr(name, '%'); mark; mark = strchr(mark + 1, '%')) {
        if (mark[1] == 'd')
            return (pattern){(int)(mark - name), 1, mark + 2};
        if (mark[1] == '0' && mark[2] >= '1' && mark[2] <= '9' && mark[3] == 'd')
            return (pattern){(int)(mark - name), mark[2] - '0', mark + 4};
    }
    return (pattern){.suffix = name};
}

static bool is_numbered(const arguments *arguments, output_kind kind, const char *value)
{
    return arguments_series_flag(arguments) &&
           !(kind == PICTURE_OUTPUT && names_ask_for_gif(arguments)) && strcmp(value, "-") != 0;
}

// These are what other viewers take to choose or place a camera: 1, #2 and 0,1.5,-3.
static bool is_numeric(const char *value)
{
    return strpbrk(value, "0123456789") && !value[strspn(value, "0123456789#+-.,")];
}

static bool check_value(const arguments *arguments, output_kind kind, const char *value,
                        tumble_error *error)
{
    if (promises_another_format(value, kind))
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "%s writes %s, not '%s'", OUTPUTS[kind].flag,
                         OUTPUTS[kind].format, value);
    if (kind == CAMERA_OUTPUT && is_numeric(value))
        return error_set(
            error, TUMBLE_ERROR_ARGUMENT,
            "--camera names a JSON file to write, not '%s'; --view and --eye choose a view", value);
    if (arguments->output_folder && (strchr(value, '/') || strcmp(value, "-") == 0))
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "with --output-dir, %s is a suffix, not '%s'", OUTPUTS[kind].flag, value);
    if (!arguments->output_folder && is_numbered(arguments, kind, value) &&
        !find_pattern(value).digits)
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "with %s, %s needs %%03d in '%s'%s",
                         arguments_series_flag(arguments), OUTPUTS[kind].flag, value,
                         kind == PICTURE_OUTPUT ? ", or a .gif" : "");
    for (output_kind other = 0; other < kind; other++) {
        const char *other_value = names_value(arguments, other);
        if (other_value && strcmp(other_value, value) == 0 && strcmp(value, "/dev/null") != 0)
            return error_set(error, TUMBLE_ERROR_ARGUMENT, "%s and %s are both '%s'",
                             OUTPUTS[other].flag, OUTPUTS[kind].flag, value);
    }
    if (kind != CAMERA_OUTPUT && strcmp(value, "-") == 0 && isatty(STDOUT_FILENO))
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "%s - would write to the terminal; redirect it, or use --print",
                         OUTPUTS[kind].flag);
    // This is what `tumble --output *.obj` would ask for.
    if (load_knows_extension(value) || path_has_extension(value, ".mtl"))
        return error_set(error, TUMBLE_ERROR_FILE, "%s: is named like an input; not overwritten",
                         value);
    return true;
}

bool names_check(const arguments *arguments, tumble_error *error)
{
    if (names_ask_for_gif(arguments) && arguments->frame_rate > 50)
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "a GIF plays at most 50 frames a second, and --fps is %g",
                         arguments->frame_rate);
    for (output_kind kind = 0; kind < OUTPUT_KINDS; kind++) {
        const char *value = names_value(arguments, kind);
        if (value && !check_value(arguments, kind, value, error))
            return false;
    }
    return true;
}

void names_stem(char stem[PATH_MAX], const arguments *arguments, const char *model_name)
{
    snprintf(stem, PATH_MAX, "%s/%s", arguments->output_folder, model_name);
}

bool names_format(char path[PATH_MAX], const arguments *arguments, const char *stem,
                  output_kind kind, uint32_t frame, tumble_error *error)
{
    const char *value = names_value(arguments, kind);
    int length;
    if (!is_numbered(arguments, kind, value)) {
        length = snprintf(path, PATH_MAX, "%s%s", stem ? stem : "", value);
    } else if (stem) {
        length = snprintf(path, PATH_MAX, "%s.%03u%s", stem, frame, value);
    } else {
        const pattern pattern = find_pattern(value);
        length = snprintf(path, PATH_MAX, "%.*s%0*u%s", pattern.prefix_length, value,
                          pattern.digits, frame, pattern.suffix);
    }
    return length < PATH_MAX ||
           error_set(error, TUMBLE_ERROR_FILE, "%.200s...: the name is too long", path);
}

bool names_visit(const arguments *arguments, const char *stem, uint32_t frame_count,
                 path_visitor *visit, void *context, tumble_error *error)
{
    char path[PATH_MAX];
    for (uint32_t frame = 0; frame < frame_count; frame++)
        for (output_kind kind = 0; kind < OUTPUT_KINDS; kind++)
            if (names_value(arguments, kind) &&
                !(names_format(path, arguments, stem, kind, frame, error) &&
                  visit(context, kind, path, error)))
                return false;
    return true;
}

// `label` is the flag and its path. One label may repeat, as every frame of a GIF does.
static bool claim(claims *claims, const char *label, const char *path, tumble_error *error)
{
    char identity[OUTPUT_IDENTITY_SIZE];
    if (!output_identify(identity, path))
        return true;
    const uint32_t file = name_table_add(&claims->files, identity);
    if (file == NO_NAME ||
        (file == claims->labels.count && !string_list_add(&claims->labels, label, strlen(label))))
        return error_out_of_memory(error);
    return strcmp(claims->labels.items[file], label) == 0 ||
           error_set(error, TUMBLE_ERROR_ARGUMENT, "%s and %s are one file",
                     claims->labels.items[file], label);
}

bool claims_add(void *claims, output_kind kind, const char *path, tumble_error *error)
{
    char label[PATH_MAX + 16];
    snprintf(label, sizeof label, "%s '%s'", OUTPUTS[kind].flag, path);
    return claim(claims, label, path, error);
}

bool claims_add_report(claims *claims, tumble_error *error)
{
    return claim(claims, "the report on standard output", "-", error);
}

void claims_free(claims *claims)
{
    name_table_free(&claims->files);
    string_list_free(&claims->labels);
}
