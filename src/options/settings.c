#include "options/settings.h"

#include "options/part_glob.h"

static bool matches_any(const text_list *globs, const tumble_model *model, size_t part)
{
    for (size_t i = 0; i < globs->count; i++)
        if (part_glob_matches(globs->items[i], model, part))
            return true;
    return false;
}

void settings_hidden_parts(const settings *settings, const tumble_model *model, bool *hidden)
{
    for (size_t part = 0; part < tumble_model_part_count(model); part++) {
        hidden[part] = matches_any(&settings->hide, model, part) ||
                       (settings->only.count > 0 && !matches_any(&settings->only, model, part));
    }
}
