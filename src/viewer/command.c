#include "viewer/command.h"

#include "base/memory.h"
#include "base/string_list.h"
#include "viewer/options.h"
#include "viewer/part_glob.h"
#include "viewer/shell.h"

#include <string.h>

// Writes the glob that matches `name` alone, and gives its end.
static char *escape(char *glob, const char *name)
{
    if (*name == '#')
        *glob++ = '\\';
    for (; *name; name++) {
        if (strchr("*?[\\", *name))
            *glob++ = '\\';
        *glob++ = *name;
    }
    *glob = '\0';
    return glob;
}

// Whether the glob selects the part, and none that is shown when it is hidden or the reverse.
static bool is_exact(const char *glob, const tumble_model *model, const bool *hidden_parts,
                     size_t part)
{
    for (size_t other = 0; other < tumble_model_part_count(model); other++)
        if (hidden_parts[other] != hidden_parts[part] && part_glob_matches(glob, model, other))
            return false;
    return part_glob_matches(glob, model, part);
}

// Adds the first that is exact of the part's name, "object/name" and its place in the list.
static bool add_exact_glob(string_list *globs, const tumble_model *model, const bool *hidden_parts,
                           size_t part)
{
    const char *name = tumble_model_part(model, part).name, *object = part_object(model, part);
    const size_t size = 2 * (strlen(object) + strlen(name)) + sizeof "#18446744073709551615";
    char *glob = memory_allocate(size, 1);
    if (!glob)
        return false;
    escape(glob, name);
    if (!is_exact(glob, model, hidden_parts, part)) {
        escape(escape(escape(glob, object), "/"), name);
        if (!is_exact(glob, model, hidden_parts, part))
            snprintf(glob, size, "#%zu", part + 1);
    }
    const bool is_added = string_list_add(globs, glob, strlen(glob));
    free(glob);
    return is_added;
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
    for (size_t part = 0; part < count; part++)
        if (hidden_parts[part] == names_hidden && !add_exact_glob(globs, model, hidden_parts, part))
            return false;
    *(names_hidden ? &settings->hide : &settings->only) =
        (text_list){(const char **)globs->items, globs->count};
    return true;
}

static void write_command(settings *view, FILE *stream)
{
    fputs("tumble", stream);
    for (size_t i = 0; i < view->files.count; i++) {
        fputs(view->files.items[i][0] == '-' ? " ./" : " ", stream);
        shell_write_word(stream, view->files.items[i]);
    }
    settings defaults = settings_default();
    for (const option *option = OPTIONS; option->name; option++) {
        const option_use use = option_in(option, view);
        if (option->type && option->type->write &&
            memcmp(use.field, option_in(option, &defaults).field, option->field_size) != 0)
            option->type->write(use, stream);
    }
}

static char *format_command(settings *view)
{
    char *command = NULL;
    size_t length;
    FILE *stream = open_memstream(&command, &length);
    if (!stream)
        return NULL;
    write_command(view, stream);
    const bool has_failed = ferror(stream);
    if (fclose(stream) == 0 && !has_failed)
        return command;
    free(command);
    return NULL;
}

char *command_for_view(const settings *settings, const tumble_camera *camera,
                       const tumble_model *model, const bool *hidden_parts)
{
    struct settings view = *settings;
    view.view = settings_view_of(camera);
    view.has_size = true;
    string_list globs = {0};
    char *command = name_parts(&view, model, hidden_parts, &globs) ? format_command(&view) : NULL;
    string_list_free(&globs);
    return command;
}
