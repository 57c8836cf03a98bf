#include "options/part_glob.h"

#include "model/info.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *part_path(char path[PART_PATH_SIZE], const tumble_model *model, size_t part)
{
    snprintf(path, PART_PATH_SIZE, "%s/%s", model_part_object(model, part),
             tumble_model_part(model, part).name);
    return path;
}

typedef bool alias_test(void *context, const char *alias);

static bool any_word(const char *name, alias_test *test, void *context)
{
    while (*name) {
        char word[PART_PATH_SIZE];
        const size_t length = strcspn(name, " \t");
        snprintf(word, sizeof word, "%.*s", (int)length, name);
        if (test(context, word))
            return true;
        name += length + strspn(name + length, " \t");
    }
    return false;
}

// Tries each text that a part goes by, until one passes the test.
static bool any_alias(const tumble_model *model, size_t part, bool includes_path, alias_test *test,
                      void *context)
{
    const char *name = tumble_model_part(model, part).name,
               *object = model_part_object(model, part);
    if (test(context, name))
        return true;
    if (strcmp(name, object) == 0)
        return false;
    if (strpbrk(name, " \t") && any_word(name, test, context))
        return true;
    char path[PART_PATH_SIZE];
    return *object && (test(context, object) ||
                       (includes_path && test(context, part_path(path, model, part))));
}

// A name such as "wheel[1]" also matches itself.
static bool matches(void *glob, const char *alias)
{
    return strcmp(glob, alias) == 0 || fnmatch(glob, alias, 0) == 0;
}

static bool is_place(const char *glob)
{
    return glob[0] == '#' && glob[1] && !glob[1 + strspn(glob + 1, "0123456789")];
}

bool part_glob_matches(const char *glob, const tumble_model *model, size_t part)
{
    if (is_place(glob))
        return strtoull(glob + 1, NULL, 10) == part + 1;
    // Without a slash of its own, "C*l" would match "Car/wheel".
    return any_alias(model, part, strchr(glob, '/'), matches, (char *)glob);
}

static bool fails_to_add(void *aliases, const char *alias)
{
    return name_table_add(aliases, alias) == NO_NAME;
}

bool part_add_aliases(name_table *aliases, const tumble_model *model, size_t part)
{
    return !any_alias(model, part, true, fails_to_add, aliases);
}
