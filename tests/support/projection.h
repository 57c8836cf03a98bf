#pragma once

#include "camera/camera.h"

static inline vector camera_project(const tumble_camera *camera, double width, double height,
                                    vector point)
{
    const camera_intrinsics k = camera_get_intrinsics(camera, width, height);
    const vector seen = camera_view_point(camera, point);
    const double w = camera_is_orthographic(camera) ? 1 : seen.z;
    return (vector){k.center_x + k.focal_x * seen.x / w, k.center_y - k.focal_y * seen.y / w,
                    seen.z};
}
