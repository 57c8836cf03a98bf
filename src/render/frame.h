// What all the threads share while they draw one picture.
#pragma once

#include "render/image.h"
#include "render/tile.h"
#include "render/view.h"

// Triangles are clipped to this many pixels around the view axis, so that their edge functions fit
// in 32 bits. No picture is larger.
enum { GUARD_BAND = TUMBLE_MAX_IMAGE_SIZE / 2 };

// Clusters are looked for in groups of this many neighbours.
enum { GROUP_SIZE = 64 };

// The pixels that each cluster or group may touch, not counting `right` and `bottom`. Something
// culled has its right before its left. The arrays are padded to a multiple of GROUP_SIZE.
typedef struct rectangles {
    int32_t *left, *top, *right, *bottom;
} rectangles;

typedef enum footprint_flag {
    FOOTPRINT_FACES_AWAY = 1,
    FOOTPRINT_NEEDS_CLIPPING = 2,
} footprint_flag;

// Where the clusters fall in the picture.
typedef struct footprints {
    rectangles clusters, groups;
    float *nearest; // No pixel of the cluster has a greater depth.
    int32_t *flags;
} footprints;

typedef struct frame {
    const tumble_model *model;
    tumble_look look;
    view view;
    // About the model's origin: a point is removed when this row gives more than 0.
    float section[4];
    bool has_section;
    bool has_bumps; // Some normal map is in use.
    const struct cap *cap;
    bool has_lines;               // Or points: the model's own, not a style's.
    float line_width, point_size; // In pixels.
    float line_lift; // How far they are raised above a surface, as the view's `pixel_depth` is.
    footprints footprints;

    int32_t width, height;
    uint32_t *pixels;
    size_t stride;
    float *distances; // As tumble_image's `depth`, or NULL.
    size_t distance_stride;
    float *depths; // The depth buffer's own values, or NULL.
    size_t depth_stride;
} frame;

// Whether the style draws a triangle's inside, rather than its edges or corners.
static inline bool is_style_filled(const frame *frame)
{
    return frame->look.style == TUMBLE_SOLID || frame->look.style == TUMBLE_EDGES;
}

static inline bool is_hidden(const frame *frame, const surface *surface)
{
    return frame->look.hidden_parts && frame->look.hidden_parts[surface->part];
}

static inline uint32_t frame_group_count(const frame *frame)
{
    return job_count_for(frame->model->cluster_count, GROUP_SIZE);
}

// False when the camera, the look or the image is meaningless. `look` may be NULL.
bool frame_create(frame *frame, const tumble_model *model, const tumble_camera *camera,
                  const tumble_look *look, const tumble_image *image);

// The footprints are kept in this many of the caller's lists, which have 4-byte items.
enum { FOOTPRINT_LISTS = 7 };
size_t frame_list_length(const tumble_model *model);
void frame_use_lists(frame *frame, void *lists, size_t length);

uint32_t frame_tile_count(const frame *frame);
void frame_place_tile(const frame *frame, tile *tile, uint32_t number);
