#include "viewer/choices.h"

#include "options/options.h"
#include "os/memory.h"
#include "viewer/playback.h"

#include <string.h>

// The three functions for a field of the look, whose values have these names.
#define LOOK_CHOICES(list, title, field, names)                                                    \
    static const char *field##_name(const viewer *viewer, size_t index)                            \
    {                                                                                              \
        (void)viewer;                                                                              \
        return (names)[index];                                                                     \
    }                                                                                              \
    static size_t current_##field(const viewer *viewer)                                            \
    {                                                                                              \
        return viewer->workspace.stage.settings.look.field;                                        \
    }                                                                                              \
    static void choose_##field(viewer *viewer, size_t index)                                       \
    {                                                                                              \
        viewer->workspace.stage.settings.look.field = (unsigned)index;                             \
    }                                                                                              \
    const choice_list list = {title, field##_name, current_##field, choose_##field}

LOOK_CHOICES(STYLE_CHOICES, "Style", style, STYLE_NAMES);
LOOK_CHOICES(SHADING_CHOICES, "Shading", shading, SHADING_NAMES);
LOOK_CHOICES(CHANNEL_CHOICES, "Channel", channel, CHANNEL_NAMES);

static const struct {
    const char *name;
    uint32_t color;
} BACKGROUNDS[] = {
    {"grey", DEFAULT_BACKGROUND}, {"dark", 0xff24262b},  {"black", 0xff000000},
    {"white", 0xffffffff},        {"light", 0xffc9ccd2},
};

static const char *background_name(const viewer *viewer, size_t index)
{
    (void)viewer;
    return index < COUNT_OF(BACKGROUNDS) ? BACKGROUNDS[index].name : NULL;
}

// One that a flag gave counts as the last.
static size_t current_background(const viewer *viewer)
{
    size_t index = 0;
    while (index + 1 < COUNT_OF(BACKGROUNDS) &&
           BACKGROUNDS[index].color != viewer->workspace.stage.settings.look.background)
        index++;
    return index;
}

static void choose_background(viewer *viewer, size_t index)
{
    viewer->workspace.stage.settings.look.background = BACKGROUNDS[index].color;
}

const choice_list BACKGROUND_CHOICES = {"Background", background_name, current_background,
                                        choose_background};

// The first choice is the rest pose, and TUMBLE_NO_CLIP is one less than 0.
static const char *clip_name(const viewer *viewer, size_t index)
{
    const tumble_model *model = viewer->workspace.stage.model;
    const char *name = index ? tumble_model_clip(model, index - 1).name : "at rest";
    return index > tumble_model_clip_count(model) ? NULL : *name ? name : "(unnamed)";
}

static size_t current_clip(const viewer *viewer)
{
    return viewer->workspace.stage.clip + 1;
}

static void choose_clip(viewer *viewer, size_t index)
{
    playback_choose(&viewer->workspace, index - 1);
}

const choice_list CLIP_CHOICES = {"Clip", clip_name, current_clip, choose_clip};

static const char *variant_name(const viewer *viewer, size_t index)
{
    const tumble_model *model = viewer->workspace.stage.model;
    if (index > tumble_model_variant_count(model))
        return NULL;
    return index ? tumble_model_variant(model, index - 1) : "none";
}

static size_t current_variant(const viewer *viewer)
{
    const char *wanted = viewer->arguments.variant;
    size_t index = wanted ? tumble_model_variant_count(viewer->workspace.stage.model) : 0;
    while (index > 0 && strcmp(variant_name(viewer, index), wanted) != 0)
        index--;
    return index;
}

// A variant is chosen at loading. Its name is kept, since a load that is under way may be using it.
static void choose_variant(viewer *viewer, size_t index)
{
    const uint32_t number = name_table_add(&viewer->variant_names, variant_name(viewer, index));
    if (number != NO_NAME)
        viewer->arguments.variant = index ? viewer->variant_names.names.items[number] : NULL;
    if (number == NO_NAME || !files_reload(&viewer->files))
        notices_announce(&viewer->workspace.notices, "Out of memory");
}

const choice_list VARIANT_CHOICES = {"Variant", variant_name, current_variant, choose_variant};

size_t choices_count(const choice_list *list, const viewer *viewer)
{
    size_t count = 1;
    while (list->name(viewer, count))
        count++;
    return count;
}

void choices_step(const choice_list *list, viewer *viewer)
{
    const size_t count = choices_count(list, viewer);
    const size_t step = viewer->workspace.motion.is_shift_held ? count - 1 : 1;
    const size_t index = (list->current(viewer) + step) % count;
    notices_announce(&viewer->workspace.notices, count > 1 ? "%s: %s" : "%s: there are none",
                     list->title, list->name(viewer, index));
    if (count > 1)
        list->choose(viewer, index);
}
