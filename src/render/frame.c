#include "render/frame.h"

#include "base/error.h"
#include "camera/camera.h"

#include <assert.h>

enum { MAX_LINE_WIDTH = 64, MAX_POINT_SIZE = 64 };

bool look_check(const tumble_look *look, tumble_error *error)
{
    const double *section = look->section;
    const struct {
        const char *name;
        uint32_t value, last;
    } choices[] = {
        {"shading", look->shading, TUMBLE_NORMALS},
        {"style", look->style, TUMBLE_OUTLINE},
        {"culling", look->cull, TUMBLE_CULL_BACK},
        {"choice of lights", look->lights, TUMBLE_LIGHTS_OFF},
        {"preset", look->preset, TUMBLE_PRESET_OVERCAST},
        {"channel", look->channel, TUMBLE_CHANNEL_DEVIATION},
    };
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (choices[i].value > choices[i].last)
            return error_set(error, TUMBLE_ERROR_ARGUMENT, "there is no %s %u", choices[i].name,
                             choices[i].value);
    if (!(look->backdrop_blur >= 0 && look->backdrop_blur <= 1))
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "the backdrop's blur is not from 0 to 1");
    if (!isfinite(look->height_range[1] - look->height_range[0]) || !(look->point_size >= 0))
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "the range of heights is not finite, or the point size is not from 0");
    if (!(fabsf(look->exposure) <= TUMBLE_MAX_EXPOSURE) || !isfinite(look->light_angle))
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "the exposure is not from -%d to %d, or the light's angle is not finite",
                         TUMBLE_MAX_EXPOSURE, TUMBLE_MAX_EXPOSURE);
    return (isfinite(section[0]) && isfinite(section[1]) && isfinite(section[2]) &&
            isfinite(section[3])) ||
           error_set(error, TUMBLE_ERROR_ARGUMENT, "the section has a number that is not finite");
}

// A few points must be found by eye, and are three line widths across. A crowd of points makes a
// surface, and they are two. A cloud's points may grow to 5 pixels and a 160th of the height.
enum { CROWD = 100000, GROWN_POINT_SIZE = 5, HEIGHT_PER_GROWTH = 160 };

static void set_stroke_sizes(frame *frame, const pose *pose)
{
    size_t counts[ELEMENT_KIND_COUNT];
    memcpy(counts, pose->element_counts, sizeof counts);
    if (look_draws_splats(&frame->look))
        counts[POINTS] -= pose->splat_count;
    frame->has_lines = counts[LINES] || counts[POINTS];
    frame->line_width =
        frame->look.line_width > 0 ? fminf(frame->look.line_width, MAX_LINE_WIDTH) : 1;
    const size_t points = frame->look.style == TUMBLE_POINTS ? pose->vertex_count : counts[POINTS];
    frame->point_size = (points < CROWD ? 3.0f : 2.0f) * frame->line_width;
    if (frame->look.point_size > 0)
        frame->point_size = fminf(frame->look.point_size, MAX_POINT_SIZE);
    frame->largest_point_size = frame->point_size;
    if (frame->look.point_size == 0 && pose->has_spaced_points)
        frame->largest_point_size = fmaxf(
            frame->point_size,
            fminf(GROWN_POINT_SIZE + (float)frame->height / HEIGHT_PER_GROWTH, MAX_POINT_SIZE));
    frame->has_eye_dome = look_is_physical(&frame->look) && pose->has_bare_points &&
                          counts[POINTS] >= LEAST_CLOUD_POINTS &&
                          counts[POINTS] > counts[TRIANGLES];
    if (counts[TRIANGLES] && is_style_filled(frame))
        frame->line_lift = frame->point_size * frame->view.pixel_depth;
}

bool frame_create(frame *frame, const pose *pose, const tumble_camera *camera,
                  const tumble_look *look, uint32_t width, uint32_t height, tumble_error *error)
{
    assert(width > 0 && width <= TUMBLE_MAX_IMAGE_SIZE && height > 0 &&
           height <= TUMBLE_MAX_IMAGE_SIZE);
    *frame = (struct frame){
        .pose = pose,
        .camera = *camera,
        .look = *look,
        .width = (int32_t)width,
        .height = (int32_t)height,
        .has_vertex_colors = pose->has_vertex_colors || look->attribute,
        .has_vertex_alphas = pose->has_vertex_alphas && !look->attribute,
    };
    if (!look_check(look, error) || !view_create(&frame->view, pose, camera, width, height, error))
        return false;
    vector_store(frame->camera.up, camera_up(camera));
    if (look->channel && !channel_is_measured(look->channel))
        frame->look.shading =
            channel_is_of_materials(look->channel) ? TUMBLE_UNLIT : TUMBLE_HEADLIGHT;
    if (channel_is_of_corners(look->channel))
        channel_scale_create(&frame->channel, pose, camera, look);
    frame->section = section_plane_of(pose, look->section);
    frame->has_section = vector_length(frame->section.normal) > 0;
    set_stroke_sizes(frame, pose);
    return true;
}
