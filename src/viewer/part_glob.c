#include "viewer/part_glob.h"

#include "model/model.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *part_object(const tumble_model *model, size_t part)
{
    const catalog *catalog = &model->catalog;
    return (catalog->part_objects.count ? catalog->part_objects : catalog->part_names).items[part];
}

const char *part_path(char path[PART_PATH_SIZE], const tumble_model *model, size_t part)
{
    snprintf(path, PART_PATH_SIZE, "%s/%s", part_object(model, part),
             tumble_model_part(model, part).name);
    return path;
}

// A name such as "wheel[1]" also matches itself.
static bool matches(const char *glob, const char *text)
{
    return strcmp(glob, text) == 0 || fnmatch(glob, text, 0) == 0;
}

static bool matches_word(const char *glob, const char *name)
{
    while (*name) {
        char word[PART_PATH_SIZE];
        const size_t length = strcspn(name, " \t");
        snprintf(word, sizeof word, "%.*s", (int)length, name);
        if (matches(glob, word))
            return true;
        name += length + strspn(name + length, " \t");
    }
    return false;
}

// Without a slash of its own, "C*l" would match "Car/wheel".
static bool matches_path(const char *glob, const tumble_model *model, size_t part)
{
    char path[PART_PATH_SIZE];
    return strchr(glob, '/') && matches(glob, part_path(path, model, part));
}

static bool is_place(const char *glob)
{
    return glob[0] == '#' && glob[1] && !glob[1 + strspn(glob + 1, "0123456789")];
}

bool part_glob_matches(const char *glob, const tumble_model *model, size_t part)
{
    if (is_place(glob))
        return strtoull(glob + 1, NULL, 10) == part + 1;
    const char *name = tumble_model_part(model, part).name, *object = part_object(model, part);
    if (matches(glob, name))
        return true;
    if (strcmp(name, object) == 0)
        return false;
    return (strpbrk(name, " \t") && matches_word(glob, name)) ||
           (*object && (matches(glob, object) || matches_path(glob, model, part)));
}
