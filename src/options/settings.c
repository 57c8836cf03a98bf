#include "options/settings.h"

#include <string.h>

void settings_take_up(settings *settings, const tumble_model *model)
{
    if (settings->view.is_up_automatic)
        tumble_model_up(model, settings->view.up);
}

tumble_check_options settings_check_options(const check_settings *check, const double up[3],
                                            uint32_t threads, tumble_overhang *overhang)
{
    tumble_check_options options = {.threads = threads};
    if (check->tolerance.is_set)
        options.tolerance =
            check->tolerance.value > 0 ? check->tolerance.value : TUMBLE_TOLERANCE_EXACT;
    if (check->min_wall.is_set)
        options.min_wall = check->min_wall.value;
    *overhang = (tumble_overhang){0};
    if (check->max_overhang.is_set) {
        overhang->max_degrees = check->max_overhang.value;
        memcpy(overhang->up, up, sizeof overhang->up);
        options.overhang = overhang;
    }
    return options;
}

const char *settings_axis_name(const double direction[3])
{
    static const char *const names[3][2] = {{"x", "-x"}, {"y", "-y"}, {"z", "-z"}};
    int axis = 0;
    for (int i = 1; i < 3; i++)
        axis = fabs(direction[i]) > fabs(direction[axis]) ? i : axis;
    return names[axis][direction[axis] < 0];
}

static bool matches_any(const text_list *globs, const tumble_model *model, size_t part)
{
    for (size_t i = 0; i < globs->count; i++)
        if (tumble_model_part_matches(model, part, globs->items[i]))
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
