// The renderer's functions beyond the public ones.
#pragma once

#include "model/pose.h"

#include <tumble/render.h>

// tumble_render_step() for any pose of a model. No argument may be NULL.
tumble_status renderer_draw_pose(tumble_renderer *renderer, const pose *pose,
                                 const tumble_camera *camera, const tumble_look *look,
                                 const tumble_image *image, uint32_t *step);
