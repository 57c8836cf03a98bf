#include "options/settings.h"

#include "math/quaternion.h"
#include "options/part_glob.h"

#include <stdlib.h>

settings settings_default(void)
{
    return (settings){
        .view = {.up = {0, 1, 0}, .field_of_view = 45},
        .transform.scale = {1, 1, 1},
        .width = 1280,
        .height = 720,
        .look.background = 0xff24262b,
    };
}

void settings_free(settings *settings)
{
    free(settings->files.items);
    free(settings->hide.items);
    free(settings->only.items);
    free(settings->labels);
}

static vector rotate(const transform_settings *transform, vector point)
{
    const double *rotation = transform->rotation;
    if (transform->rotates_about_axis)
        return quaternion_rotate(quaternion_about(vector_from(rotation), rotation[3]), point);
    point = quaternion_rotate(quaternion_about((vector){1, 0, 0}, rotation[0]), point);
    point = quaternion_rotate(quaternion_about((vector){0, 1, 0}, rotation[1]), point);
    return quaternion_rotate(quaternion_about((vector){0, 0, 1}, rotation[2]), point);
}

tumble_load_options settings_load_options(const settings *settings, double matrix[12])
{
    const transform_settings *transform = &settings->transform;
    double columns[3][3];
    for (int column = 0; column < 3; column++) {
        double axis[3] = {0, 0, 0};
        axis[column] = transform->scale[column];
        vector_store(columns[column], rotate(transform, vector_from(axis)));
    }
    for (int row = 0; row < 3; row++) {
        const vector linear = {columns[0][row], columns[1][row], columns[2][row]};
        vector_store(&matrix[4 * row], linear);
        matrix[4 * row + 3] = transform->pivot[row] -
                              vector_dot(linear, vector_from(transform->pivot)) +
                              transform->translation[row];
    }
    return (tumble_load_options){
        .threads = settings->renderer.threads, .transform = matrix, .fork_for_assimp = true};
}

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
