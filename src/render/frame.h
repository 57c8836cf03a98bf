// The two halves of a pass: the frame that it reads, and the target that it writes.
#pragma once

#include "model/detail.h"
#include "model/section.h"
#include "os/pool.h"
#include "render/channels.h"
#include "render/draw_list.h"
#include "render/lighting/environment.h"
#include "render/look.h"
#include "render/materials.h"
#include "render/tile.h"
#include "render/view.h"

// Triangles are clipped to this many pixels around the picture's middle, so that their edge
// functions fit in 32 bits. No picture is larger.
enum { GUARD_BAND = TUMBLE_MAX_IMAGE_SIZE / 2 };

// What to draw, and from where. A pass never changes the frame that it is given.
typedef struct frame {
    const pose *pose;
    tumble_camera camera; // Its `up` is a unit vector.
    tumble_look look;     // With the shading that its channel needs, if any.
    int32_t width, height;
    view view;
    section_plane section;
    channel_scale channel;     // Set only for a channel of the corners.
    lighting lighting;         // Set only for colours, of a physical look or a backdrop.
    const struct lamps *lamps; // NULL where the environment is all the light.

    bool has_section;
    bool has_lines; // The model itself has lines or points, whatever the style.
    bool has_vertex_colors, has_vertex_alphas;
    bool has_eye_dome;
    // For a still's first step, shading to TO_OPAQUE_LIGHT sets the tile's `colors` to all ones
    // where more samples of the same triangle would add nothing.
    bool notes_filtered;
    float line_width; // In pixels.
    // In pixels. A cloud's points grow from the first size to the second, to close its surface.
    float point_size, largest_point_size;
    // How far lines and points are raised above faces, in the unit of the view's `pixel_depth`.
    float line_lift;

    // The pipeline fills these in, in its own copy of the frame, before any tile is drawn.
    draw_list list;
    bool has_swarms;
    material_table materials;
    const struct cap *cap;
    const struct behind *behind; // NULL unless some glass in view bends or blurs.
} frame;

// Up to, and not including, `end`.
typedef struct row_range {
    int32_t begin, end;
} row_range;

// Where a pass puts its results. Whatever is NULL is not worked out.
typedef struct target {
    row_range rows; // The rows to draw. The first is the top of a tile.
    // As in tumble_image, where `distances` is called `depth`. Each array starts at row 0.
    uint32_t *pixels;
    float *distances, *normals;
    int32_t *parts, *faces;
    size_t stride;
    struct accumulator *accumulator; // A still's sums, which take the place of `pixels`.
    bool skips_glass;                // Leaves out the materials that most light passes through.
    bool skips_translucent;          // Leaves translucent surfaces out.
} target;

static inline bool target_has_colors(const target *target)
{
    return target->pixels || target->accumulator;
}

// Otherwise the look's background is all that shows behind the model.
static inline bool frame_has_backdrop(const frame *frame)
{
    return frame->look.backdrop || frame->lighting.ground;
}

static inline uint32_t count_tiles(int32_t width, row_range rows)
{
    return job_count_for((size_t)width, TILE_WIDTH) *
           job_count_for((size_t)(rows.end - rows.begin), TILE_HEIGHT);
}

static inline bool is_style_filled(const frame *frame)
{
    return look_is_filled(&frame->look);
}

static inline const draw_material *frame_material(const frame *frame, const draw *draw,
                                                  uint32_t element)
{
    return &frame->materials.items[draw_material_number(draw, element)];
}

// The coarsest patches of a placement's levels of detail. They are empty if the frame uses none.
static inline const patch_roots *frame_patch_roots(const frame *frame, const placement *placement)
{
    static const patch_roots none = {0};
    return tumble_detail_has_levels(frame->look.detail)
               ? &frame->look.detail->roots[frame->pose->scene->instances[placement->instance].mesh]
               : &none;
}

// Sets all but the lighting. Returns false when the camera or the look is meaningless.
bool frame_create(frame *frame, const pose *pose, const tumble_camera *camera,
                  const tumble_look *look, uint32_t width, uint32_t height, tumble_error *error);
