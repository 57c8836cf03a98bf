// Finds parts and clips by what a user calls them, for C, the command and Python alike.
#include "inspect/names.h"

#include "base/text.h"
#include "model/info.h"
#include "model/model.h"
#include "os/path.h"

#include <stdio.h>
#include <tumble/inspect.h>
#include <tumble/pose.h>

const char *part_full_name(char full_name[PART_FULL_NAME_SIZE], const tumble_model *model,
                           size_t part)
{
    snprintf(full_name, PART_FULL_NAME_SIZE, "%s/%s", model_part_object(model, part),
             tumble_model_part(model, part).name);
    return full_name;
}

// The number in "#3", or 0 for any other text.
static uint64_t place_in(const char *text)
{
    const bool is_place = text[0] == '#' && !text[1 + strspn(text + 1, "0123456789")];
    return is_place ? strtoull(text + 1, NULL, 10) : 0;
}

// A report spells a byte that is not UTF-8 as "\xNN", and a user may copy that spelling.
static bool is_spelling_of(const char *text, const char *name)
{
    char printable[PART_FULL_NAME_SIZE];
    return strcmp(text, name) == 0 ||
           (strstr(text, "\\x") &&
            strcmp(text, text_printable(printable, sizeof printable, name)) == 0);
}

typedef bool alias_test(void *context, const char *alias);

static bool any_word(const char *name, alias_test *test, void *context)
{
    while (*name) {
        char word[PART_FULL_NAME_SIZE];
        const size_t length = strcspn(name, " \t");
        snprintf(word, sizeof word, "%.*s", (int)length, name);
        if (test(context, word))
            return true;
        name += length + strspn(name + length, " \t");
    }
    return false;
}

// Tries each text that a part goes by, until one passes the test.
static bool any_alias(const tumble_model *model, size_t part, bool includes_full_name,
                      alias_test *test, void *context)
{
    const char *name = tumble_model_part(model, part).name,
               *object = model_part_object(model, part);
    if (test(context, name))
        return true;
    if (strcmp(name, object) == 0)
        return false;
    if (strpbrk(name, " \t") && any_word(name, test, context))
        return true;
    char full_name[PART_FULL_NAME_SIZE];
    return *object &&
           (test(context, object) ||
            (includes_full_name && test(context, part_full_name(full_name, model, part))));
}

// A name such as "wheel[1]" also matches itself.
static bool matches(void *glob, const char *alias)
{
    return is_spelling_of(glob, alias) || glob_matches(glob, alias);
}

bool tumble_model_part_matches(const tumble_model *model, size_t part, const char *glob)
{
    if (!glob || part >= tumble_model_part_count(model))
        return false;
    if (place_in(glob))
        return place_in(glob) == part + 1;
    // A glob without a slash is not tried on "Car/wheel", which "C*l" would match.
    return any_alias(model, part, strchr(glob, '/'), matches, (char *)glob);
}

static bool fails_to_add(void *aliases, const char *alias)
{
    return name_table_add(aliases, alias) == NO_NAME;
}

bool part_list_aliases(name_table *aliases, const tumble_model *model, size_t part)
{
    return !any_alias(model, part, true, fails_to_add, aliases);
}

size_t tumble_model_find_clip(const tumble_model *model, const char *name)
{
    const size_t count = name ? tumble_model_clip_count(model) : 0;
    if (count > 0 && place_in(name) - 1 < count)
        return place_in(name) - 1;
    for (size_t clip = 0; clip < count; clip++)
        if (is_spelling_of(name, tumble_model_clip(model, clip).name))
            return clip;
    // Blender exports the action "Walk" to FBX as "Armature|Walk".
    for (size_t clip = 0; clip < count; clip++) {
        const char *bar = strrchr(tumble_model_clip(model, clip).name, '|');
        if (bar && is_spelling_of(name, bar + 1))
            return clip;
    }
    return TUMBLE_NO_CLIP;
}

size_t tumble_model_find_camera(const tumble_model *model, const char *name)
{
    const size_t count = tumble_model_camera_count(model);
    if (!name || count == 0)
        return count;
    if (place_in(name) - 1 < count)
        return place_in(name) - 1;
    for (size_t camera = 0; camera < count; camera++)
        if (is_spelling_of(name, tumble_model_camera(model, camera)))
            return camera;
    const scene *scene = &model->scene;
    for (size_t camera = 0; camera < count; camera++) {
        const uint32_t number = scene->nodes[scene->rig.cameras.items[camera].node].name;
        if (number && is_spelling_of(name, scene->metadata.node_names.items[number - 1]))
            return camera;
    }
    return count;
}
