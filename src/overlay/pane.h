// A rectangle of the frame, seen through one camera.
#pragma once

#include "camera/camera.h"
#include "inspect/pick.h"

#include <tumble/render.h>

// A rectangle, in pixels from the frame's top left corner.
typedef struct rectangle {
    double x, y, width, height;
} rectangle;

static inline bool rectangle_contains(rectangle area, double x, double y)
{
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

typedef struct pane {
    rectangle area; // In whole pixels, and at least one each way.
    tumble_camera camera;
} pane;

// The quad view, in reading order. The single view is the main pane alone, over the whole frame.
// Files side by side take the last panes.
enum { PANE_TOP, PANE_FRONT, PANE_LEFT, PANE_MAIN, PANE_COUNT };

// A point of the frame, and its distance along the view axis.
typedef struct screen_point {
    double x, y, depth;
} screen_point;

// Finds where a point of the scene appears. Returns false when it is behind a perspective eye.
bool pane_project(const pane *pane, vector point, screen_point *projected);

// A pane's camera with its trigonometry done, for projecting many points.
typedef struct lens {
    vector right, up, back, target;
    double distance;
    // A pixel covers pixel_size + pixel_size_per_depth * depth scene units. The first term is for
    // an orthographic view and the second for perspective, and the other is 0.
    double pixel_size, pixel_size_per_depth;
    double center_x, center_y; // Where the view axis meets the frame, in pixels.
    double focal_ratio;        // The horizontal focal length over the vertical.
} lens;

lens pane_lens(const pane *pane);

// Gives how far a point is from the eye: right, up and forward. It is measured from the target
// first, since the eye itself may be too far out to keep a tiny model's digits.
static inline vector lens_view_point(const lens *lens, vector point)
{
    const vector offset = vector_subtract(point, lens->target);
    return (vector){vector_dot(offset, lens->right), vector_dot(offset, lens->up),
                    lens->distance - vector_dot(offset, lens->back)};
}

static inline double lens_pixel_size(const lens *lens, double depth)
{
    return lens->pixel_size + lens->pixel_size_per_depth * depth;
}

// Projects what lens_view_point() gives. Returns false when it is behind a perspective eye.
static inline bool lens_project(const lens *lens, vector view_point, screen_point *projected)
{
    const double size = lens_pixel_size(lens, view_point.z);
    if (!(size > 0))
        return false;
    *projected = (screen_point){lens->center_x + lens->focal_ratio * view_point.x / size,
                                lens->center_y - view_point.y / size, view_point.z};
    return true;
}

// Gives the point of the scene that appears at `point`.
vector pane_unproject(const pane *pane, screen_point point);

// Gives the length in the scene that one pixel covers at `depth`.
double pane_pixel_size(const pane *pane, double depth);

// Gives the line of sight through x, y, which catches lines and points within `radius` pixels.
tumble_ray pane_pick_ray(const pane *pane, double x, double y, double radius);

static inline double pane_aspect(const pane *pane)
{
    return pane->area.width / pane->area.height;
}

// Gives the pane's share of `frame`.
tumble_image pane_image(const pane *pane, const tumble_image *frame);

// Lays out the last `count` panes in a frame of this size. Four make a square. Two or three make a
// row, or a column in a tall frame.
void panes_arrange(pane panes[PANE_COUNT], int count, uint32_t width, uint32_t height);

// Frames `bounds` in the three orthographic panes, all at one scale, with the main pane's up.
void panes_aim_sides(pane panes[PANE_COUNT], tumble_bounds bounds);

// Tells whether the camera is turned as a named view is, to within rounding.
bool pane_camera_has_view(const tumble_camera *camera, camera_view view);
