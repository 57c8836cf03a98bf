#include "camera/camera.h"
#include "math/quaternion.h"

// Zooming stays within these, so that it can always be undone.
static const double NEAREST = 1e-15, FARTHEST = 1e18;
// Nor may the eye come so close to a far-off target that their coordinates round to the same.
static const double NEAREST_PART_OF_TARGET = 1e-12;

static void move_target(tumble_camera *camera, vector direction, double distance)
{
    vector_store(camera->target,
                 vector_add(vector_from(camera->target), vector_scale(direction, distance)));
}

void tumble_camera_orbit(tumble_camera *camera, double azimuth, double elevation)
{
    camera_angles angles = camera_get_angles(camera);
    angles.azimuth += azimuth;
    angles.elevation = fmax(-90, fmin(90, angles.elevation + elevation));
    camera_set_angles(camera, angles);
}

void camera_trackball(tumble_camera *camera, double right, double up)
{
    const quaternion turn = quaternion_about((vector){-up, right, 0}, hypot(right, up));
    quaternion_store(camera->orientation,
                     quaternion_multiply(quaternion_from(camera->orientation), turn));
}

void camera_look_around(tumble_camera *camera, double right, double up)
{
    const vector eye = camera_eye(camera);
    tumble_camera_orbit(camera, -right, -up);
    move_target(camera, vector_subtract(eye, camera_eye(camera)), 1);
}

void tumble_camera_pan(tumble_camera *camera, double right, double up)
{
    vector right_axis, up_axis, back;
    camera_axes(camera, &right_axis, &up_axis, &back);
    const double height = camera_view_height(camera, camera->distance);
    move_target(camera, right_axis, right * height);
    move_target(camera, up_axis, up * height);
}

void camera_fly(tumble_camera *camera, double right, double up, double forward)
{
    vector right_axis, up_axis, back;
    camera_axes(camera, &right_axis, &up_axis, &back);
    move_target(camera, right_axis, right);
    move_target(camera, vector_from(camera->up), up);
    move_target(camera, back, -forward);
}

// Zooming scales the whole camera about the point. An orthographic eye stays at its depth, where
// the model is in front of it.
void camera_zoom_toward(tumble_camera *camera, double factor, vector point)
{
    const vector target = vector_from(camera->target);
    double *size = &camera->distance;
    vector offset = vector_subtract(point, target);
    if (camera_is_orthographic(camera)) {
        vector right, up, back;
        camera_axes(camera, &right, &up, &back);
        size = &camera->orthographic_height;
        offset = vector_subtract(offset, vector_scale(back, vector_dot(offset, back)));
    }
    const double nearest = fmax(NEAREST, vector_length(target) * NEAREST_PART_OF_TARGET);
    const double zoomed = fmax(nearest, fmin(FARTHEST, *size / factor));
    move_target(camera, offset, 1 - zoomed / *size);
    *size = zoomed;
}

void tumble_camera_zoom(tumble_camera *camera, double factor)
{
    camera_zoom_toward(camera, factor, vector_from(camera->target));
}

void camera_set_orthographic(tumble_camera *camera, bool is_orthographic)
{
    if (is_orthographic == camera_is_orthographic(camera))
        return;
    const double height = camera_view_height(camera, camera->distance);
    camera->orthographic_height = is_orthographic ? height : 0;
    if (!is_orthographic)
        camera->distance = height / camera_view_height(camera, 1);
}

// Sizes change by equal ratios, which the eye takes for a steady zoom.
static double between_sizes(double from, double to, double fraction)
{
    return from * pow(to / from, fraction);
}

tumble_camera camera_interpolate(const tumble_camera *from, const tumble_camera *to,
                                 double fraction)
{
    tumble_camera start = *from, camera = *to;
    if (fraction >= 1)
        return camera;
    camera_set_orthographic(&start, camera_is_orthographic(to));
    quaternion_store(camera.orientation,
                     quaternion_slerp(quaternion_from(start.orientation),
                                      quaternion_from(to->orientation), fraction));
    move_target(&camera, vector_subtract(vector_from(start.target), vector_from(to->target)),
                1 - fraction);
    camera.distance = between_sizes(start.distance, to->distance, fraction);
    camera.field_of_view = between_sizes(start.field_of_view, to->field_of_view, fraction);
    if (camera_is_orthographic(to))
        camera.orthographic_height =
            between_sizes(start.orthographic_height, to->orthographic_height, fraction);
    return camera;
}
