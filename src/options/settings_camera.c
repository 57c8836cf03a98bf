// Turns the flags of a view into a camera, and back.
#include "options/settings.h"

#include "math/quaternion.h"

#include <string.h>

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
