#include "options/settings.h"

#include "base/error.h"
#include "math/quaternion.h"

#include <stdio.h>
#include <stdlib.h>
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
    const int axis = nearest_axis(vector_from(direction));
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

// Turns the flags of a view into a camera, and back.

static double value_or(optional_number number, double otherwise)
{
    return number.is_set ? number.value : otherwise;
}

// Gives the camera its direction. Returns true when --eye has settled its distance too.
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

tumble_camera settings_camera(const settings *settings, const tumble_model *model,
                              const bool *hidden_parts, tumble_pose *playing, double aspect)
{
    const view_settings *view = &settings->view;
    tumble_camera camera =
        tumble_camera_framing(playing ? camera_clip_bounds(playing, hidden_parts)
                                      : camera_subject_bounds(model, hidden_parts),
                              aspect);
    tumble_camera_set_up(&camera, view->up);
    camera.field_of_view = view->field_of_view;
    camera_set_orthographic(&camera, view->is_orthographic);
    if (view->target.is_set)
        memcpy(camera.target, view->target.value, sizeof camera.target);

    const bool has_distance = aim(&camera, view);
    const double distance = camera.distance;
    if (!has_distance || (view->is_orthographic && !view->orthographic_height.is_set)) {
        if (playing)
            camera_fit_clip(&camera, playing, hidden_parts, aspect, settings->is_spinning);
        else
            camera_fit_shown(&camera, model, hidden_parts, aspect, settings->is_spinning);
    }
    if (has_distance)
        camera.distance = distance;
    else if (view->eye.is_set) // The eye is at the default target, so the target gives way.
        camera_fly(&camera, 0, 0, camera.distance);
    if (view->is_orthographic)
        camera.orthographic_height =
            value_or(view->orthographic_height, camera.orthographic_height);
    else if (!view_is_given(view))
        camera_enter_place(&camera, model);
    return camera;
}

bool view_is_given(const view_settings *view)
{
    return view->eye.is_set || view->target.is_set || view->azimuth.is_set ||
           view->elevation.is_set || view->roll != 0 || view->has_named_view ||
           view->is_orthographic || view->is_quad || view->field_of_view != DEFAULT_VIEW_ANGLE;
}

bool settings_find_camera(const settings *settings, const tumble_model *model, size_t *number,
                          tumble_error *error)
{
    const char *name = settings->view.camera;
    const size_t count = tumble_model_camera_count(model),
                 index = tumble_model_find_camera(model, name);
    if (name)
        *number = index < count ? index + 1 : 0;
    else
        *number = !view_is_given(&settings->view) &&
                  settings->hide.count + settings->only.count == 0 && camera_is_in_sky_box(model);
    return !name || index < count ||
           error_set(error, TUMBLE_ERROR_ARGUMENT,
                     "--use-camera '%.200s' matches no camera; --info lists the model's %zu", name,
                     count);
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

// Turns the name of a clip into its index, and back.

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

// A name holds every target that has it, since a face's meshes often share their targets' names.
bool settings_hold_morphs(const settings *settings, tumble_pose *pose, tumble_error *error)
{
    const tumble_model *model = tumble_pose_model(pose);
    const size_t count = tumble_model_morph_count(model);
    for (size_t flag = 0; flag < settings->morphs.count; flag++) {
        const char *text = settings->morphs.items[flag], *equals = strrchr(text, '=');
        const size_t length = (size_t)(equals - text);
        bool is_found = false;
        for (size_t i = 0; i < count; i++) {
            char number[CLIP_NUMBER_SIZE];
            snprintf(number, sizeof number, "#%zu", i + 1);
            const char *name = *text == '#' ? number : tumble_model_morph(model, i).name;
            if (strncmp(name, text, length) == 0 && !name[length])
                is_found = tumble_pose_set_morph(pose, i, strtod(equals + 1, NULL)) == TUMBLE_OK;
        }
        if (!is_found)
            return error_set(error, TUMBLE_ERROR_ARGUMENT,
                             "--morph '%.200s' matches none of the model's %zu morph targets", text,
                             count);
    }
    return true;
}

const char *settings_name_clip(const tumble_model *model, size_t clip,
                               char number[CLIP_NUMBER_SIZE])
{
    const char *name = tumble_model_clip(model, clip).name;
    snprintf(number, CLIP_NUMBER_SIZE, "#%zu", clip + 1);
    return *name && tumble_model_find_clip(model, name) == clip ? name : number;
}
