#include "render/lighting/shadows.h"

#include "base/error.h"
#include "camera/camera.h"
#include "camera/subject.h"
#include "os/memory.h"

static bool draw_map(shadows *shadows, const shadow_job *job, tumble_bounds bounds)
{
    tumble_camera camera;
    tumble_image image;
    if (!shadow_map_aim(&shadows->map, bounds, job->lighting->to_key_in_scene,
                        job->lighting->environment->key.spread, job->eye, job->pixel_count, &camera,
                        &image))
        return error_out_of_memory(job->error);
    return shadows->has_map = job->draw(job->context, &camera, &image, true);
}

static bool draw_ground(shadows *shadows, const shadow_job *job, const subject *subject,
                        tumble_bounds bounds)
{
    ground *ground = shadows->ground =
        shadows->ground ? shadows->ground : memory_allocate(1, sizeof *ground);
    if (!ground)
        return error_out_of_memory(job->error);
    ground_aim(ground, bounds, job->eye);
    for (ground_view view = FROM_ABOVE; view <= FROM_BELOW; view++) {
        const tumble_image image = {
            .depth = (float *)ground->distances[view], .width = GROUND_SIZE, .height = GROUND_SIZE};
        if (!job->draw(job->context, &ground->cameras[view], &image, false))
            return false;
    }
    const double level = -subject_reach_along(subject, vector_scale(vector_from(job->eye->up), -1));
    shadows->has_ground = ground_shade(ground, level, job->eye, job->pool);
    return true;
}

// Lines and points have no shadows. Nor has a room that is seen from inside by the built-in light,
// which follows the camera and so would always be behind a wall.
bool shadows_draw(shadows *shadows, const shadow_job *job)
{
    const tumble_look *look = job->look;
    shadows->has_map = shadows->has_ground = false;
    if (job->pose->element_counts[TRIANGLES] == 0 || (look->no_shadows && !look->ground_shadow))
        return true;
    const subject subject = subject_find(job->pose, look->hidden_parts);
    const tumble_bounds bounds = subject_bounds(&subject);
    if (vector_length(bounds_size(bounds)) < 1e-20)
        return true;
    const vector eye = camera_eye(job->eye);
    const bool is_indoors = !look->environment && vector_equal(eye, bounds_clamp(bounds, eye));
    return (look->no_shadows || is_indoors || draw_map(shadows, job, bounds)) &&
           (!look->ground_shadow || draw_ground(shadows, job, &subject, bounds));
}

void shadows_apply(shadows *shadows, lighting *lighting, uint32_t step, uint32_t step_count)
{
    shadow_map_choose_taps(&shadows->map, step, step_count);
    lighting->shadow_map = shadows->has_map ? &shadows->map : NULL;
    lighting->ground = shadows->has_ground ? shadows->ground : NULL;
}

void shadows_free(shadows *shadows)
{
    free(shadows->map.distances);
    free(shadows->ground);
}
