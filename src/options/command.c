#include "options/command.h"

#include "base/arena.h"
#include "base/string_list.h"
#include "inspect/names.h"
#include "options/options.h"
#include "os/file.h"

#include <stdlib.h>
#include <string.h>

// This has room for a path with every character escaped.
enum { GLOB_SIZE = 2 * PART_FULL_NAME_SIZE };

// Writes the glob that matches `text` alone. Returns false when that would select one of the
// `others`.
static bool write_exact_glob(char glob[GLOB_SIZE], const char *text, const name_table *others)
{
    if (strlen(text) >= PART_FULL_NAME_SIZE)
        return false;
    char *end = glob;
    for (const char *next = text; *next; next++) {
        if (strchr("*?[\\", *next) || (next == text && *next == '#'))
            *end++ = '\\';
        *end++ = *next;
    }
    *end = '\0';
    return name_table_find(others, text) == NO_NAME && name_table_find(others, glob) == NO_NAME;
}

// Adds the first that is exact of the part's name, "object/name" and its place in the list.
static bool add_exact_glob(string_list *globs, const tumble_model *model, size_t part,
                           const name_table *others)
{
    char glob[GLOB_SIZE], path[PART_FULL_NAME_SIZE];
    const bool has_name = write_exact_glob(glob, tumble_model_part(model, part).name, others) ||
                          (write_exact_glob(glob, part_full_name(path, model, part), others) &&
                           tumble_model_part_matches(model, part, glob));
    if (!has_name)
        snprintf(glob, sizeof glob, "#%zu", part + 1);
    return string_list_add(globs, glob, strlen(glob));
}

// Names the hidden parts or the others, whichever are fewer. The names are kept in `globs`.
static bool name_parts(settings *settings, const tumble_model *model, const bool *hidden_parts,
                       string_list *globs)
{
    settings->hide = settings->only = (text_list){0};
    const size_t count = hidden_parts ? tumble_model_part_count(model) : 0;
    size_t shown_count = 0;
    for (size_t part = 0; part < count; part++)
        shown_count += !hidden_parts[part];
    const bool names_hidden = shown_count == 0 || 2 * shown_count >= count;

    SCOPED(name_table_free) name_table others = {0};
    for (size_t part = 0; part < count; part++)
        if (hidden_parts[part] != names_hidden && !part_list_aliases(&others, model, part))
            return false;
    for (size_t part = 0; part < count; part++)
        if (hidden_parts[part] == names_hidden && !add_exact_glob(globs, model, part, &others))
            return false;
    *(names_hidden ? &settings->hide : &settings->only) =
        (text_list){(const char **)globs->items, globs->count};
    return true;
}

static void write_command(arguments *view, const tumble_model *model, FILE *stream)
{
    fputs("tumble", stream);
    for (size_t i = 0; i < view->files.count; i++) {
        const char *file =
            view->settings.empty_side == MODEL_IS_EMPTY ? "/dev/null" : view->files.items[i];
        fputs(file[0] == '-' && file[1] ? " ./" : " ", stream);
        shell_write_word(stream, file);
    }
    arguments defaults = arguments_default();
    settings_take_up(&defaults.settings, model);
    for (const option *option = OPTIONS; option->name; option++) {
        const option_use use = option_in(option, view);
        if (option->write &&
            memcmp(use.field, option_in(option, &defaults).field, option->field_size) != 0)
            option->write(use, stream);
    }
}

char *command_for_view(const arguments *arguments, const tumble_camera *camera,
                       const tumble_model *model, const bool *hidden_parts)
{
    struct arguments view = *arguments;
    view.settings.view = settings_view_of(camera);
    if (arguments->settings.view.camera) {
        view.settings.view = arguments_default().settings.view;
        view.settings.view.camera = arguments->settings.view.camera;
        memcpy(view.settings.view.up, camera->up, sizeof camera->up);
        view.settings.view.is_up_automatic = false;
    }
    view.has_size = true;
    SCOPED(string_list_free) string_list globs = {0};
    memory_stream command;
    if (!name_parts(&view.settings, model, hidden_parts, &globs) || !memory_stream_open(&command))
        return NULL;
    write_command(&view, model, command.stream);
    if (memory_stream_close(&command))
        return command.bytes;
    free(command.bytes);
    return NULL;
}
