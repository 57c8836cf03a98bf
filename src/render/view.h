// The camera, as the numbers that take the scene's points to a picture's pixels.
#pragma once

#include "model/pose.h"

#include <tumble/camera.h>

// Vertices snap to 1/256 of a pixel.
enum { SUBPIXEL_BITS = 8, SUBPIXELS = 1 << SUBPIXEL_BITS };

// Whatever has a smaller w is clipped. Depth is a float, so this limit can be tiny and cost no
// precision.
#define NEAR_W 1e-4f

// The depth of a pixel that shows nothing.
#define NO_DEPTH (-1e30f)

// Rounding may move a depth by this fraction of its size.
#define DEPTH_ROUNDING 0x1p-18f

// One row of the projection: a linear function of a point's offset from the view's `reference`.
typedef struct view_row {
    vector gradient;
    double constant;
} view_row;

typedef struct view {
    vector reference; // The eye; or, when orthographic, a point of the scene near the target.
    vector right, up, back;

    // A point is x/w pixels right of the picture's middle and y/w below it. Its depth is z/w, which
    // is larger when nearer, and linear across the picture.
    view_row x, y, z, w;
    // The picture's middle, in subpixels from the centre of the top left pixel.
    int32_t axis_x, axis_y;
    // The principal point, where the camera looks straight ahead, in pixels from the middle.
    float principal_x, principal_y;
    // A pixel's size in the scene's unit: at a distance of 1, or at any distance when orthographic.
    float pixel_width, pixel_height;

    bool is_orthographic;
    // Whatever has a larger z is clipped. This matters only when orthographic, where w is always 1.
    float near_z;

    // The distance along the view axis is scale / depth, or if orthographic scale x depth + offset.
    float distance_scale, distance_offset;
    // A step toward the eye, as long as a pixel is wide, adds `pixel_depth` to an orthographic
    // depth. In perspective the step multiplies the depth by 1 + `pixel_depth`.
    float pixel_depth;
} view;

static inline double view_apply(const view *view, const view_row *row, vector point)
{
    return vector_dot(row->gradient, vector_subtract(point, view->reference)) + row->constant;
}

// Returns false when the camera's numbers are meaningless, and then `error` says why.
bool view_create(view *view, const pose *pose, const tumble_camera *camera, uint32_t width,
                 uint32_t height, tumble_error *error);

// Makes each pixel `factor` times as wide and high. The picture's top left corner stays in place.
void view_coarsen(view *view, float factor);
