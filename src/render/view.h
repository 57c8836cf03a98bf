// The camera, as the numbers that take a model's vertices to a picture's pixels.
#pragma once

#include "model/model.h"

#include <tumble/camera.h>

// Vertices snap to 1/256 of a pixel.
enum { SUBPIXEL_BITS = 8, SUBPIXELS = 1 << SUBPIXEL_BITS };

// What has a smaller w is clipped. Depth is a float, so this can be tiny and cost no precision.
#define NEAR_W 1e-4f

typedef struct view {
    // A point near what is seen. It is subtracted from positions first, which is all but exact
    // for the vertices close to it, and those are the ones that an error would move most.
    float pivot[3];

    // The rows of the projection. A point is x/w pixels right of the view axis and y/w below it,
    // and its depth is z/w: positive, larger when nearer, and linear across the picture.
    float x[4], y[4], z[4], w[4];
    // Where the view axis is, in subpixels from the centre of the top left pixel.
    int32_t axis_x, axis_y;

    // In homogeneous coordinates from the pivot; the last is 0 when orthographic.
    float eye[4];
    float right[3], up[3], back[3];
    bool is_orthographic;
    // What has a larger z is clipped. It matters only when orthographic, where w is always 1.
    float near_z;

    // The distance along the view axis is scale / depth, or if orthographic scale x depth + offset.
    float distance_scale, distance_offset;
    // A step toward the eye as long as a pixel is wide adds pixel_depth to the depth; in
    // perspective it adds that fraction of it.
    float pixel_depth;
} view;

// False when the camera's numbers are meaningless.
bool view_create(view *view, const tumble_model *model, const tumble_camera *camera, uint32_t width,
                 uint32_t height);
