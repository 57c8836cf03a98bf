#include "viewer/settings.h"

#include "camera/quaternion.h"
#include "viewer/part_glob.h"

#include <stdlib.h>
#include <string.h>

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

static double value_or(optional_number number, double otherwise)
{
    return number.is_set ? number.value : otherwise;
}

// Gives the camera its direction. True when --eye has settled its distance too.
static bool aim(tumble_camera *camera, const view_settings *view)
{
    const vector offset =
        vector_subtract(vector_from(view->eye.value), vector_from(camera->target));
    const bool has_eye = view->eye.is_set && vector_length(offset) > 0;
    camera_angles angles = camera_view_angles(VIEW_THREE_QUARTER);
    if (has_eye) {
        tumble_camera_look_at(camera, view->eye.value, camera->target);
        angles = camera_get_angles(camera);
    } else if (fabs(value_or(view->elevation, 0)) == 90) {
        angles.azimuth = 0;
    }
    if (view->has_named_view)
        angles = camera_view_angles(view->named_view);
    camera_set_angles(camera,
                      (camera_angles){value_or(view->azimuth, angles.azimuth),
                                      value_or(view->elevation, angles.elevation), view->roll});
    return has_eye;
}

tumble_camera settings_camera(const settings *settings, const tumble_model *model, double aspect)
{
    const view_settings *view = &settings->view;
    tumble_camera camera = tumble_camera_framing(tumble_model_bounds(model), aspect);
    tumble_camera_set_up(&camera, view->up);
    camera.field_of_view = view->field_of_view;
    camera_set_orthographic(&camera, view->is_orthographic);
    if (view->target.is_set)
        memcpy(camera.target, view->target.value, sizeof camera.target);

    const bool has_distance = aim(&camera, view);
    const double distance = camera.distance;
    if (!has_distance || (view->is_orthographic && !view->orthographic_height.is_set)) {
        const bool is_turning =
            settings->is_spinning || settings->turntable_frames || settings->benchmark_frames;
        camera_fit_model(&camera, model, aspect, is_turning);
    }
    if (has_distance)
        camera.distance = distance;
    else if (view->eye.is_set) // It is at the default target, so the target gives way.
        camera_fly(&camera, 0, 0, camera.distance);
    if (view->is_orthographic)
        camera.orthographic_height =
            value_or(view->orthographic_height, camera.orthographic_height);
    return camera;
}

view_settings settings_view_of(const tumble_camera *camera)
{
    view_settings view = {
        .eye.is_set = true,
        .target.is_set = true,
        .field_of_view = camera->field_of_view,
        .is_orthographic = camera_is_orthographic(camera),
        .orthographic_height = {camera_is_orthographic(camera), camera->orthographic_height},
    };
    memcpy(view.up, camera->up, sizeof view.up);
    memcpy(view.target.value, camera->target, sizeof view.target.value);
    tumble_camera_eye(camera, view.eye.value);

    // The roll is whatever turn those two points leave to be made.
    tumble_camera level = *camera;
    tumble_camera_look_at(&level, view.eye.value, view.target.value);
    vector right, level_right, up, back;
    camera_axes(camera, &right, &up, &back);
    camera_axes(&level, &level_right, &up, &back);
    const double roll = degrees(atan2(-vector_dot(right, up), vector_dot(right, level_right)));
    view.roll = fabs(roll) > 1e-9 ? roll : 0;
    return view;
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
    bool is_identity = true;
    for (int row = 0; row < 3; row++) {
        const vector linear = {columns[0][row], columns[1][row], columns[2][row]};
        vector_store(&matrix[4 * row], linear);
        matrix[4 * row + 3] = transform->pivot[row] -
                              vector_dot(linear, vector_from(transform->pivot)) +
                              transform->translation[row];
        for (int column = 0; column < 4; column++)
            is_identity &= matrix[4 * row + column] == (row == column);
    }
    return (tumble_load_options){.threads = settings->renderer.threads,
                                 .transform = is_identity ? NULL : matrix};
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
