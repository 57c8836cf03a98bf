#include "camera/camera.h"
#include "math/quaternion.h"

double camera_view_height(const tumble_camera *camera, double depth)
{
    if (camera_is_orthographic(camera))
        return camera->orthographic_height;
    return 2 * depth * tan(radians(camera->field_of_view) / 2);
}

camera_intrinsics camera_get_intrinsics(const tumble_camera *camera, double width, double height)
{
    const double focal = height / camera_view_height(camera, 1);
    return (camera_intrinsics){focal * camera_focal_ratio(camera), focal,
                               width / 2 + camera->principal_offset[0] * height,
                               height / 2 + camera->principal_offset[1] * height};
}

// Measured from the target first: the eye itself may be too far out to keep a tiny model's digits.
vector camera_view_point(const tumble_camera *camera, vector point)
{
    vector right, up, back;
    camera_axes(camera, &right, &up, &back);
    const vector offset = vector_subtract(point, vector_from(camera->target));
    return (vector){vector_dot(offset, right), vector_dot(offset, up),
                    camera->distance - vector_dot(offset, back)};
}

vector camera_project_view_point(const tumble_camera *camera, double width, double height,
                                 vector point)
{
    const camera_intrinsics k = camera_get_intrinsics(camera, width, height);
    const double w = camera_is_orthographic(camera) ? 1 : point.z;
    return (vector){k.center_x + k.focal_x * point.x / w, k.center_y - k.focal_y * point.y / w,
                    point.z};
}

camera_ray camera_pixel_ray(const tumble_camera *camera, double width, double height, double x,
                            double y)
{
    vector right, up, back;
    camera_axes(camera, &right, &up, &back);
    const camera_intrinsics k = camera_get_intrinsics(camera, width, height);
    const vector across = vector_add(vector_scale(right, (x - k.center_x) / k.focal_x),
                                     vector_scale(up, (k.center_y - y) / k.focal_y));
    if (camera_is_orthographic(camera))
        return (camera_ray){vector_add(camera_eye(camera), across), vector_scale(back, -1)};
    return (camera_ray){camera_eye(camera), vector_subtract(across, back)};
}

vector camera_unproject(const tumble_camera *camera, double width, double height, vector projected)
{
    const camera_ray ray = camera_pixel_ray(camera, width, height, projected.x, projected.y);
    return vector_add(ray.origin, vector_scale(ray.direction, projected.z));
}
