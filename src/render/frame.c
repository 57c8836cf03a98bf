#include "render/frame.h"

#include "base/error.h"
#include "os/pool.h"

enum { MAX_LINE_WIDTH = 64, MAX_POINT_SIZE = 64 };

static bool check_image(const tumble_image *image, tumble_error *error)
{
    if (!image->pixels && !image->depth && !image->normals && !image->parts && !image->faces)
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "the image has no pixels and no other array");
    if ((uint32_t)image->format > TUMBLE_PIXELS_RGBA8)
        return error_set(error, TUMBLE_ERROR_ARGUMENT, "there is no pixel format %u",
                         (uint32_t)image->format);
    if (image->width == 0 || image->width > TUMBLE_MAX_IMAGE_SIZE || image->height == 0 ||
        image->height > TUMBLE_MAX_IMAGE_SIZE)
        return error_set(error, TUMBLE_ERROR_ARGUMENT,
                         "the image is %ux%u; each side must be 1 to %d", image->width,
                         image->height, TUMBLE_MAX_IMAGE_SIZE);
    return image_stride(image) >= image->width ||
           error_set(error, TUMBLE_ERROR_ARGUMENT, "the image's stride is less than its width");
}

static void set_pens(frame *frame, const pose *pose)
{
    const size_t *counts = pose->element_counts;
    frame->has_lines = counts[LINES] || counts[POINTS];
    frame->line_width =
        frame->look.line_width > 0 ? fminf(frame->look.line_width, MAX_LINE_WIDTH) : 1;
    // A few points must be found by eye; a crowd of them makes a surface.
    enum { CROWD = 100000 };
    const size_t points = frame->look.style == TUMBLE_POINTS ? pose->vertex_count : counts[POINTS];
    frame->point_size = (points < CROWD ? 3.0f : 2.0f) * frame->line_width;
    if (frame->look.point_size > 0)
        frame->point_size = fminf(frame->look.point_size, MAX_POINT_SIZE);
    frame->largest_point_size = frame->point_size;
    if (frame->look.point_size == 0 && pose->has_spaced_points)
        frame->largest_point_size =
            fmaxf(frame->point_size, fminf(5 + (float)frame->height / 160, MAX_POINT_SIZE));
    frame->has_eye_dome = look_is_physical(&frame->look) && pose->has_bare_points &&
                          counts[POINTS] >= LEAST_CLOUD_POINTS &&
                          counts[POINTS] > counts[TRIANGLES];
    if (counts[TRIANGLES] && is_style_filled(frame))
        frame->line_lift = frame->point_size * frame->view.pixel_depth;
}

bool frame_create(frame *frame, const pose *pose, const tumble_camera *camera,
                  const tumble_look *look, const tumble_image *image, tumble_error *error)
{
    *frame = (struct frame){
        .look = *look,
        .has_vertex_colors = pose->has_vertex_colors,
        .has_vertex_alphas = pose->has_vertex_alphas,
        .width = (int32_t)image->width,
        .height = (int32_t)image->height,
        .pixel_rows = {0, (int32_t)image->height},
        .depth_rows = {0, (int32_t)image->height},
        .pixels = image->pixels,
        .stride = image_stride(image),
        .distances = image->depth,
        .distance_stride = image_stride(image),
        .maps = {image->normals, image->parts, image->faces, NULL, image_stride(image)},
    };
    if (!check_image(image, error) || !look_check(look, error) ||
        !view_create(&frame->view, pose, camera, image->width, image->height, error))
        return false;
    if (image->faces)
        frame->look.detail = NULL;
    if (look->channel)
        frame->look.shading =
            channel_is_of_materials(look->channel) ? TUMBLE_UNLIT : TUMBLE_HEADLIGHT;
    if (channel_is_of_corners(look->channel))
        channel_scale_create(&frame->channel, pose, camera, look);
    frame->section = section_plane_of(pose, look->section);
    frame->has_section = vector_length(frame->section.normal) > 0;
    set_pens(frame, pose);
    if (frame->has_lines && frame->line_lift > 0) {
        frame->maps.distances = frame->distances;
        frame->distances = NULL;
    }
    return true;
}

static uint32_t tile_columns(const frame *frame)
{
    return job_count_for((size_t)frame->width, TILE_WIDTH);
}

uint32_t frame_tile_count(const frame *frame)
{
    return tile_columns(frame) *
           job_count_for((size_t)(frame->depth_rows.end - frame->depth_rows.begin), TILE_HEIGHT);
}

void frame_place_tile(const frame *frame, tile *tile, uint32_t number)
{
    tile->x = (int32_t)(number % tile_columns(frame)) * TILE_WIDTH;
    tile->y = frame->depth_rows.begin + (int32_t)(number / tile_columns(frame)) * TILE_HEIGHT;
    tile->width = frame->width - tile->x < TILE_WIDTH ? frame->width - tile->x : TILE_WIDTH;
    tile->height = frame->height - tile->y < TILE_HEIGHT ? frame->height - tile->y : TILE_HEIGHT;
}
