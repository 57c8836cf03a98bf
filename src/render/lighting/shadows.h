// A still's shadows. They are drawn at its first step, from cameras of their own.
#pragma once

#include "model/pose.h"
#include "render/lighting/lighting.h"

// Zero has no memory yet.
typedef struct shadows {
    shadow_map map;
    ground *ground;
    bool has_map, has_ground;
} shadows;

// Draws the pose's depth alone. False is a failure, which it has reported.
typedef bool depth_pass(void *context, const tumble_camera *camera, const tumble_image *image,
                        bool skips_translucent);

typedef struct shadow_job {
    const pose *pose;
    const tumble_look *look;
    const tumble_camera *eye; // Its `up` is a unit vector.
    const lighting *lighting;
    size_t pixel_count;
    depth_pass *draw;
    void *context;
    pool *pool;
    tumble_error *error;
} shadow_job;

// Draws those that the look asks for. False is a failure, and then the job's error says why.
bool shadows_draw(shadows *shadows, const shadow_job *job);

// Lends them to one step of the still.
void shadows_apply(shadows *shadows, lighting *lighting, uint32_t step, uint32_t step_count);

void shadows_free(shadows *shadows);
