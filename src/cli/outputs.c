#include "cli/outputs.h"

#include "base/arena.h"
#include "base/error.h"
#include "load/formats.h"
#include "model/info.h"
#include "os/file.h"

static const struct {
    const char *flag, *format, *extensions[6];
} OUTPUTS[OUTPUT_KINDS] = {
    [PICTURE_OUTPUT] = {"--output",
                        "PNG, JPEG, WebP, GIF or MP4",
                        {".png", ".jpg", ".jpeg", ".webp", ".gif", ".mp4"}},
    [DEPTH_OUTPUT] = {"--depth", "a NumPy array, .npy", {".npy"}},
    [NORMALS_OUTPUT] = {"--normals", "a NumPy array, .npy", {".npy"}},
    [IDS_OUTPUT] = {"--ids", "a NumPy array, .npy", {".npy"}},
    [CAMERA_OUTPUT] = {"--camera", "JSON", {".json"}},
};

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

picture_format names_picture_format(const arguments *arguments)
{
    const char *name = arguments->outputs[PICTURE_OUTPUT];
    return name ? picture_format_of(name) : FORMAT_PNG;
}

// A WebP holds a whole series, unless its name has a place for the frames' numbers.
bool names_ask_for_animation(const arguments *arguments)
{
    const picture_format format = names_picture_format(arguments);
    return format == FORMAT_GIF || format == FORMAT_MP4 ||
           (format == FORMAT_WEBP && arguments_series_flag(arguments) &&
            !find_pattern(arguments->outputs[PICTURE_OUTPUT]).digits);
}

static bool is_numbered(const arguments *arguments, output_kind kind, const char *value)
{
    return arguments_series_flag(arguments) &&
           !(kind == PICTURE_OUTPUT && names_ask_for_animation(arguments)) &&
           strcmp(value, "-") != 0;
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
    if (arguments->output_folder && (strpbrk(value, PATH_SEPARATORS) || strcmp(value, "-") == 0))
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "with --output-dir, %s is a suffix, not '%s'", OUTPUTS[kind].flag, value);
    if (!arguments->output_folder && is_numbered(arguments, kind, value) &&
        !find_pattern(value).digits)
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "with %s, %s needs %%03d in '%s'%s",
                         arguments_series_flag(arguments), OUTPUTS[kind].flag, value,
                         kind == PICTURE_OUTPUT ? ", or a .gif, .webp or .mp4" : "");
    for (output_kind other = 0; other < kind; other++) {
        const char *other_value = arguments->outputs[other];
        if (other_value && strcmp(other_value, value) == 0 && !file_state_of(value).is_device)
            return error_set(error, TUMBLE_ERROR_ARGUMENT, "%s and %s are both '%s'",
                             OUTPUTS[other].flag, OUTPUTS[kind].flag, value);
    }
    if (kind != CAMERA_OUTPUT && strcmp(value, "-") == 0 && stream_is_terminal(stdout))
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
    const picture_format format = names_picture_format(arguments);
    if (!picture_format_has_alpha(format) && arguments->settings.look.background >> 24 == 0)
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "'%s' cannot be transparent; a PNG, a WebP or a GIF can",
                         arguments->outputs[PICTURE_OUTPUT]);
    if (format == FORMAT_MP4 && !arguments_series_flag(arguments))
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "an MP4 needs --turntable, --fps or --cameras");
    if (format == FORMAT_GIF && arguments->frame_rate > 50)
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "a GIF plays at most 50 frames a second, and --fps is %g",
                         arguments->frame_rate);
    for (output_kind kind = 0; kind < OUTPUT_KINDS; kind++) {
        const char *value = arguments->outputs[kind];
        if (value && !check_value(arguments, kind, value, error))
            return false;
    }
    return true;
}

void names_stem(char stem[PATH_SIZE], const arguments *arguments, const char *model_name)
{
    snprintf(stem, PATH_SIZE, "%s/%s", arguments->output_folder, model_name);
}

bool names_format(char path[PATH_SIZE], const arguments *arguments, const char *stem,
                  output_kind kind, uint32_t frame, tumble_error *error)
{
    const char *value = arguments->outputs[kind];
    int length;
    if (!is_numbered(arguments, kind, value)) {
        length = snprintf(path, PATH_SIZE, "%s%s", stem, value);
    } else if (*stem) {
        length = snprintf(path, PATH_SIZE, "%s.%03u%s", stem, frame, value);
    } else {
        const pattern pattern = find_pattern(value);
        length = snprintf(path, PATH_SIZE, "%.*s%0*u%s", pattern.prefix_length, value,
                          pattern.digits, frame, pattern.suffix);
    }
    return length < PATH_SIZE ||
           error_set(error, TUMBLE_ERROR_FILE, "%.200s...: the name is too long", path);
}

// Goes through the path of each wanted output of each frame.
typedef struct path_walk {
    const arguments *arguments;
    const char *stem;
    uint32_t frame_count;
    tumble_error *error;
    bool has_failed; // A path was too long, which ended the walk.
    size_t step;
    output_kind kind;
    char path[PATH_SIZE];
} path_walk;

static bool next_path(path_walk *walk)
{
    while (walk->step < (size_t)walk->frame_count * OUTPUT_KINDS) {
        const uint32_t frame = (uint32_t)(walk->step / OUTPUT_KINDS);
        walk->kind = (output_kind)(walk->step++ % OUTPUT_KINDS);
        if (walk->arguments->outputs[walk->kind]) {
            walk->has_failed = !names_format(walk->path, walk->arguments, walk->stem, walk->kind,
                                             frame, walk->error);
            return !walk->has_failed;
        }
    }
    return false;
}

// The files that a run will write, kept to find two outputs with one file. Zero is empty.
typedef struct claims {
    name_table files;   // What output_identify() gives for each file.
    string_list labels; // The flag and the path that claimed each file.
} claims;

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

static bool claim_all(claims *claims, path_walk walk)
{
    for (char label[PATH_SIZE + 16]; next_path(&walk);) {
        snprintf(label, sizeof label, "%s '%s'", OUTPUTS[walk.kind].flag, walk.path);
        if (!claim(claims, label, walk.path, walk.error))
            return false;
    }
    return !walk.has_failed;
}

static void claims_free(claims *claims)
{
    name_table_free(&claims->files);
    string_list_free(&claims->labels);
}

// Writing to a pipe, a device or an empty file loses nothing.
static bool has_content(const char *path)
{
    const file_state state = file_state_of(path);
    return state.kind == ENTRY_FILE && state.size > 0;
}

bool names_check_paths(const arguments *arguments, const char *stem, uint32_t frame_count,
                       const string_list *const *inputs, tumble_error *error)
{
    SCOPED(claims_free) claims claims = {0};
    path_walk walk = {arguments, stem, frame_count, .error = error};
    if ((arguments->job != JOB_PICTURES &&
         !claim(&claims, "the report on standard output", "-", error)) ||
        !claim_all(&claims, walk))
        return false;
    while (next_path(&walk)) {
        if (arguments->output_folder && has_content(walk.path) && !signature_is_in_file(walk.path))
            return error_set(error, TUMBLE_ERROR_FILE,
                             "%s: was not written by tumble; not overwritten", walk.path);
        for (size_t i = 0; inputs[i]; i++)
            if (!output_check(walk.path, inputs[i], error))
                return false;
    }
    return true;
}

bool overwrite_check_begin(overwrite_check *check, const arguments *arguments, const assets *assets,
                           const found_models *models, tumble_error *error)
{
    char stem[PATH_SIZE];
    const path_walk start = {arguments, stem, arguments_frame_count(arguments, assets),
                             .error = error};
    bool has_files = false, has_links = false;
    for (size_t i = 0; i < models->count; i++) {
        names_stem(stem, arguments, models->items[i].name);
        for (path_walk walk = start; next_path(&walk);) {
            has_links |= file_is_link(walk.path) || file_state_of(walk.path).name_count > 1;
            has_files = has_files || has_content(walk.path);
        }
    }
    // A model's own inputs are checked as it is drawn. How many pictures a clip makes is not known
    // yet, so any of them may exist.
    *check = (overwrite_check){
        .is_rerun = models->count > 1 && (has_files || arguments->frame_rate > 0),
        .lock = MUTEX_INITIALIZER,
    };
    // Only a link can lead two models' outputs to one file, so only then are they all listed.
    SCOPED(claims_free) claims claims = {0};
    for (size_t i = 0; has_links && i < models->count; i++) {
        names_stem(stem, arguments, models->items[i].name);
        if (!claim_all(&claims, start))
            return false;
    }
    return true;
}

void overwrite_check_note_inputs(overwrite_check *check, const tumble_model *model)
{
    const string_list *paths = model_source_paths(model);
    for (size_t i = 0; check->is_rerun && i < paths->count; i++) {
        char real_path[PATH_SIZE];
        // No output is named like a model, so those need not be opened again.
        if (load_knows_extension(paths->items[i]) || !signature_is_in_file(paths->items[i]) ||
            !file_real_path(paths->items[i], real_path))
            continue;
        mutex_lock(&check->lock);
        check->is_out_of_memory |= name_table_add(&check->signed_inputs, real_path) == NO_NAME;
        mutex_unlock(&check->lock);
    }
}

const char *replacements_divert(replacements *replacements, const char *path, tumble_error *error)
{
    if (!has_content(path))
        return path;
    char real_path[PATH_SIZE]; // A symbolic link stays a link.
    FILE *stream;
    char *copy = LIST_RESERVE(*replacements, 1) ? strdup(path) : NULL;
    temporary *file =
        copy && file_real_path(path, real_path) ? temporary_create(real_path, &stream) : NULL;
    if (!file) {
        output_fail(path, error);
        free(copy);
        return NULL;
    }
    fclose(stream);
    replacements->items[replacements->count++] = (replacement){file, copy};
    return file->path;
}

bool replacements_finish(replacements *replacements, const overwrite_check *check,
                         tumble_error *error)
{
    bool is_wanted = check && (!check->is_out_of_memory || replacements->count == 0 ||
                               error_out_of_memory(error));
    for (size_t i = 0; i < replacements->count && is_wanted; i++) {
        const replacement *item = &replacements->items[i];
        if (name_table_find(&check->signed_inputs, item->file->destination) != NO_NAME)
            is_wanted =
                error_set(error, TUMBLE_ERROR_FILE, "%s: is an input; not overwritten", item->path);
    }
    for (size_t i = 0; i < replacements->count; i++) {
        const replacement *item = &replacements->items[i];
        if (!temporary_finish(item->file, is_wanted) && is_wanted)
            is_wanted = output_fail(item->path, error);
        free(item->path);
    }
    LIST_FREE(*replacements);
    return is_wanted;
}
