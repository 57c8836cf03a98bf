#include "camera/camera.h"
#include "math/quaternion.h"

#include <float.h>
#include <string.h>

double camera_view_height(const tumble_camera *camera, double depth)
{
    if (camera_is_orthographic(camera))
        return camera->orthographic_height;
    return 2 * depth * tan(radians(camera->field_of_view) / 2);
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
    const double pixel_size = camera_view_height(camera, point.z) / height;
    return (vector){width / 2 + point.x / pixel_size, height / 2 - point.y / pixel_size, point.z};
}

camera_ray camera_pixel_ray(const tumble_camera *camera, double width, double height, double x,
                            double y)
{
    vector right, up, back;
    camera_axes(camera, &right, &up, &back);
    const double units_a_pixel = camera_view_height(camera, 1) / height;
    const vector across = vector_add(vector_scale(right, (x - width / 2) * units_a_pixel),
                                     vector_scale(up, (height / 2 - y) * units_a_pixel));
    if (camera_is_orthographic(camera))
        return (camera_ray){vector_add(camera_eye(camera), across), vector_scale(back, -1)};
    return (camera_ray){camera_eye(camera), vector_subtract(across, back)};
}

vector camera_unproject(const tumble_camera *camera, double width, double height, vector projected)
{
    const camera_ray ray = camera_pixel_ray(camera, width, height, projected.x, projected.y);
    return vector_add(ray.origin, vector_scale(ray.direction, projected.z));
}

void camera_intrinsics(const tumble_camera *camera, double width, double height, double k[3][3])
{
    const double focal = height / camera_view_height(camera, 1);
    const double rows[3][3] = {{focal, 0, width / 2}, {0, focal, height / 2}, {0, 0, 1}};
    memcpy(k, rows, sizeof rows);
}

// The quaternion leaves about 1e-17 where a level camera's axes have zeros.
static double without_residue(double cosine)
{
    return fabs(cosine) < 4 * DBL_EPSILON ? 0 : cosine;
}

void camera_extrinsics(const tumble_camera *camera, double world_to_camera[4][4])
{
    vector right, up, back;
    camera_axes(camera, &right, &up, &back);
    const vector axes[3] = {right, vector_scale(up, -1), vector_scale(back, -1)};
    // Going by the eye would leave the distance's rounding in all three rows.
    const double target_in_camera[3] = {0, 0, camera->distance};
    for (int row = 0; row < 3; row++) {
        const vector axis = {without_residue(axes[row].x), without_residue(axes[row].y),
                             without_residue(axes[row].z)};
        vector_store(world_to_camera[row], axis);
        world_to_camera[row][3] =
            target_in_camera[row] - vector_dot(axis, vector_from(camera->target));
        world_to_camera[3][row] = 0;
    }
    world_to_camera[3][3] = 1;
}
