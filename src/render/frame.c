#include "render/frame.h"

#include "model/section.h"

enum { MAX_LINE_WIDTH = 64 };

static bool is_drawable(const tumble_image *image)
{
    return image->pixels && image->width > 0 && image->width <= TUMBLE_MAX_IMAGE_SIZE &&
           image->height > 0 && image->height <= TUMBLE_MAX_IMAGE_SIZE &&
           image_stride(image) >= image->width;
}

static bool is_known(const tumble_look *look)
{
    const double *section = look->section;
    return (uint32_t)look->shading <= TUMBLE_NORMALS && (uint32_t)look->style <= TUMBLE_POINTS &&
           isfinite(section[0]) && isfinite(section[1]) && isfinite(section[2]) &&
           isfinite(section[3]);
}

static void set_section(frame *frame)
{
    const section_plane plane = section_plane_of(frame->model, frame->look.section);
    frame->has_section = vector_length(plane.normal) > 0;
    if (frame->has_section) {
        vector_store_floats(frame->section, plane.normal);
        frame->section[3] = (float)-plane.offset;
    }
}

static void set_pens(frame *frame)
{
    const uint32_t *counts = frame->model->element_counts;
    frame->has_lines = counts[LINES] || counts[POINTS];
    frame->line_width =
        frame->look.line_width > 0 ? fminf(frame->look.line_width, MAX_LINE_WIDTH) : 1;
    // A few points must be found by eye; a crowd of them makes a surface.
    enum { CROWD = 100000 };
    const uint32_t points =
        frame->look.style == TUMBLE_POINTS ? frame->model->vertex_count : counts[POINTS];
    frame->point_size = (points < CROWD ? 3.0f : 2.0f) * frame->line_width;
    if (counts[TRIANGLES] && is_style_filled(frame))
        frame->line_lift = frame->point_size * frame->view.pixel_depth;
}

bool frame_create(frame *frame, const tumble_model *model, const tumble_camera *camera,
                  const tumble_look *look, const tumble_image *image)
{
    *frame = (struct frame){
        .model = model,
        .look = look ? *look : (tumble_look){0},
        .width = (int32_t)image->width,
        .height = (int32_t)image->height,
        .pixels = image->pixels,
        .stride = image_stride(image),
        .distances = image->depth,
        .distance_stride = image_stride(image),
    };
    if (!is_drawable(image) || !is_known(&frame->look) ||
        !view_create(&frame->view, model, camera, image->width, image->height))
        return false;
    set_section(frame);
    set_pens(frame);
    frame->has_bumps =
        model->has_normal_maps && frame->look.shading == TUMBLE_STUDIO && is_style_filled(frame);
    return true;
}

size_t frame_list_length(const tumble_model *model)
{
    return ((size_t)job_count_for(model->cluster_count, GROUP_SIZE) + 1) * GROUP_SIZE;
}

static rectangles rectangles_in(int32_t *lists, size_t length)
{
    return (rectangles){lists, lists + length, lists + 2 * length, lists + 3 * length};
}

void frame_use_lists(frame *frame, void *lists, size_t length)
{
    int32_t *integers = lists;
    frame->footprints = (footprints){
        .clusters = rectangles_in(integers, length),
        .groups = rectangles_in(integers + 4 * length, length / 4),
        .flags = integers + 5 * length,
        .nearest = (float *)lists + 6 * length,
    };
}

static uint32_t tile_columns(const frame *frame)
{
    return job_count_for((size_t)frame->width, TILE_WIDTH);
}

uint32_t frame_tile_count(const frame *frame)
{
    return tile_columns(frame) * job_count_for((size_t)frame->height, TILE_HEIGHT);
}

void frame_place_tile(const frame *frame, tile *tile, uint32_t number)
{
    tile->x = (int32_t)(number % tile_columns(frame)) * TILE_WIDTH;
    tile->y = (int32_t)(number / tile_columns(frame)) * TILE_HEIGHT;
    tile->width = frame->width - tile->x < TILE_WIDTH ? frame->width - tile->x : TILE_WIDTH;
    tile->height = frame->height - tile->y < TILE_HEIGHT ? frame->height - tile->y : TILE_HEIGHT;
}
