#pragma once

#include "camera/camera.h"

static inline vector camera_project(const tumble_camera *camera, double width, double height,
                                    vector point)
{
    return camera_project_view_point(camera, width, height, camera_view_point(camera, point));
}
