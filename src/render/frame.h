// What all the threads share while they draw one picture.
#pragma once

#include "model/section.h"
#include "render/channels.h"
#include "render/draw_list.h"
#include "render/image.h"
#include "render/lighting/environment.h"
#include "render/look.h"
#include "render/materials.h"
#include "render/refinement.h"
#include "render/tile.h"
#include "render/view.h"

// Triangles are clipped to this many pixels around the picture's middle, so that their edge
// functions fit in 32 bits. No picture is larger.
enum { GUARD_BAND = TUMBLE_MAX_IMAGE_SIZE / 2 };

// The image's arrays of those names. All are NULL in most frames.
typedef struct frame_maps {
    float *normals;
    int32_t *parts, *faces;
    float *distances; // In place of the frame's own, when lines are lifted and must be put back.
    size_t stride;
} frame_maps;

typedef struct frame {
    tumble_look look;
    view view;
    section_plane section;
    bool has_section;
    bool has_lines; // Or points: the model's own, not a style's.
    bool has_vertex_colors, has_vertex_alphas;
    bool has_eye_dome;
    // In pixels. A cloud's points grow from the one size to the other, as they need to.
    float line_width, point_size, largest_point_size;
    float line_lift; // How far they are raised above a surface, as the view's `pixel_depth` is.

    // The renderer owns these, and fills them in before any tile is drawn.
    draw_list list;
    const placement *placements; // For each of the list's instances.
    material_table materials;
    const struct cap *cap;
    channel_scale channel; // Only for a channel of the corners.
    lighting lighting;     // Only if the look is physical.

    int32_t width, height;
    // A large still is drawn in bands. Tiles in these rows have colours, and others only `depths`.
    // Each is a whole number of tiles, and where its array starts.
    row_range pixel_rows, depth_rows;
    uint32_t *pixels;       // NULL draws no colours,
    bool skips_translucent; // and then this leaves out what casts no shadow.
    size_t stride;
    float *distances; // As tumble_image's `depth`, or NULL.
    size_t distance_stride;
    float *depths; // The depth buffer's own values, or NULL.
    size_t depth_stride;
    frame_maps maps;
} frame;

static inline bool is_style_filled(const frame *frame)
{
    return look_is_filled(&frame->look);
}

// Whether it shows faces alone, with no lines of any kind.
static inline bool is_only_solid(const frame *frame)
{
    return frame->look.style == TUMBLE_SOLID && !frame->has_lines;
}

static inline const draw_material *frame_material(const frame *frame, const draw *draw,
                                                  uint32_t element)
{
    return &frame->materials.items[draw_material_number(draw, element)];
}

// False when the camera, the look or the image is meaningless, and then `error` says why.
bool frame_create(frame *frame, const pose *pose, const tumble_camera *camera,
                  const tumble_look *look, const tumble_image *image, tumble_error *error);

uint32_t frame_tile_count(const frame *frame);
void frame_place_tile(const frame *frame, tile *tile, uint32_t number);
