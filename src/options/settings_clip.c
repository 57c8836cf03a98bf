// Turns the name of a clip into its index, and back.
#include "base/error.h"
#include "options/settings.h"

#include <stdio.h>

bool settings_find_clip(const settings *settings, const tumble_model *model, size_t *clip,
                        tumble_error *error)
{
    const size_t count = tumble_model_clip_count(model);
    if (!settings->animation) {
        *clip = settings->time.is_set && count > 0 ? 0 : TUMBLE_NO_CLIP;
        return true;
    }
    *clip = tumble_model_find_clip(model, settings->animation);
    if (count == 0)
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "the model has no clips to play");
    return *clip != TUMBLE_NO_CLIP ||
           error_set(error, TUMBLE_ERROR_ARGUMENT,
                     "--animation '%.200s' matches no clip; --info lists the model's %zu",
                     settings->animation, count);
}

const char *settings_name_clip(const tumble_model *model, size_t clip,
                               char number[CLIP_NUMBER_SIZE])
{
    const char *name = tumble_model_clip(model, clip).name;
    snprintf(number, CLIP_NUMBER_SIZE, "#%zu", clip + 1);
    return *name && tumble_model_find_clip(model, name) == clip ? name : number;
}
