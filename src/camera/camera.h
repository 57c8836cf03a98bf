// The camera's functions beyond the public ones. Angles are in degrees. A position in the picture
// is in pixels from its top left corner, so the first pixel's centre is (0.5, 0.5).
#pragma once

#include "math/vector.h"

#include <tumble/camera.h>
#include <tumble/pick.h>
#include <tumble/pose.h>

// Orientation

// Azimuth 0 is the front and 90 the right; roll turns the picture anticlockwise.
typedef struct camera_angles {
    double azimuth, elevation, roll;
} camera_angles;

typedef enum camera_view {
    VIEW_FRONT,
    VIEW_BACK,
    VIEW_LEFT,
    VIEW_RIGHT,
    VIEW_TOP,
    VIEW_BOTTOM,
    VIEW_THREE_QUARTER,
} camera_view;

// Unit vectors in the scene. `back` points from the target to the eye.
void camera_axes(const tumble_camera *camera, vector *right, vector *up, vector *back);
vector camera_eye(const tumble_camera *camera);

static inline vector camera_back(const tumble_camera *camera)
{
    vector right, up, back;
    camera_axes(camera, &right, &up, &back);
    return back;
}

// Gives 0, 1 or 2 for the scene's axis that is nearest to a direction or its opposite.
static inline int nearest_axis(vector direction)
{
    const vector size = vector_absolute(direction);
    return size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
}

// A unit vector. A camera that is only drawn with may leave its `up` out, and then that is y.
static inline vector camera_up(const tumble_camera *camera)
{
    const double length = vector_length(vector_from(camera->up));
    return length > 1e-9 && length < 1e9 ? vector_scale(vector_from(camera->up), 1 / length)
                                         : (vector){.y = 1};
}

// The level directions of azimuth 90 and azimuth 0: +x and +z when y is up.
void camera_ground_axes(const tumble_camera *camera, vector *side, vector *front);

// At a pole, where azimuth and roll are the same turn, the roll is 0.
camera_angles camera_get_angles(const tumble_camera *camera);
// Keeps the target and the distance.
void camera_set_angles(tumble_camera *camera, camera_angles angles);
camera_angles camera_view_angles(camera_view view);

// Framing: framing.c

// The subject is the parts that show, without a few stray vertices far from the rest.
// `hidden_parts` may be NULL, and is ignored when it hides everything.
tumble_bounds camera_subject_bounds(const tumble_model *model, const bool *hidden_parts);

// Whether framing the subject leaves most of it too small to see. If so, a sphere of `radius`
// about `center` is a better place to look.
bool camera_subject_is_tiny(const tumble_model *model, const bool *hidden_parts, vector *center,
                            double *radius);

// Keeps the target and the direction, and moves so that the subject's vertices fill the picture.
// With `is_turning` they stay inside it at every azimuth.
void camera_fit_shown(tumble_camera *camera, const tumble_model *model, const bool *hidden_parts,
                      double aspect, bool is_turning);

// tumble_pose_clip_bounds() for the clip that the pose is in.
tumble_bounds camera_clip_bounds(tumble_pose *pose, const bool *hidden_parts);

// camera_fit_shown() for all through the clip that the pose is in.
void camera_fit_clip(tumble_camera *camera, tumble_pose *pose, const bool *hidden_parts,
                     double aspect, bool is_turning);

// Whether the model is a sky box around its subject, with the first of its cameras inside. From
// outside, such a model shows only the box.
bool camera_is_in_sky_box(const tumble_model *model);

// Motion

// As tumble_camera_orbit, but about the picture's own axes, so there are no poles.
void camera_trackball(tumble_camera *camera, double right, double up);
// Turns the line of sight about the eye.
void camera_look_around(tumble_camera *camera, double right, double up);
// Moves the eye and the target by scene units: along the picture's x, the scene's up, and the
// line of sight.
void camera_fly(tumble_camera *camera, double right, double up, double forward);
// As tumble_camera_zoom, but `point` keeps its place in the picture.
void camera_zoom_toward(tumble_camera *camera, double factor, vector point);
// Changes the projection, keeping the size of what is at the target.
void camera_set_orthographic(tumble_camera *camera, bool is_orthographic);
// `from` at 0 and `to` at 1, by the shortest turn. The result has `to`'s projection all the way.
tumble_camera camera_interpolate(const tumble_camera *from, const tumble_camera *to,
                                 double fraction);

// Projection

static inline bool camera_is_orthographic(const tumble_camera *camera)
{
    return camera->orthographic_height > 0;
}

// The height of the picture in scene units, at a depth along the view axis.
double camera_view_height(const tumble_camera *camera, double depth);

// In pixels. A focal length is for each unit across at a depth of 1, or at any when orthographic.
typedef struct camera_intrinsics {
    double focal_x, focal_y, center_x, center_y;
} camera_intrinsics;

camera_intrinsics camera_get_intrinsics(const tumble_camera *camera, double width, double height);

static inline double camera_focal_ratio(const tumble_camera *camera)
{
    return camera->focal_ratio != 0 ? camera->focal_ratio : 1;
}

// Measures a point from the eye: right, up, and forward.
vector camera_view_point(const tumble_camera *camera, vector point);

// The point in the scene that has `projected`'s x and y in a picture of this size, and its z as
// depth.
vector camera_unproject(const tumble_camera *camera, double width, double height, vector projected);
// tumble_camera_ray() for any size. Its origin + t x direction is at depth t, so in perspective the
// direction is not a unit vector.
tumble_ray camera_pixel_ray(const tumble_camera *camera, double width, double height, double x,
                            double y, double radius);

// OpenCV's matrices

// Whether tumble_camera_set_pinhole() would take the matrices.
bool camera_check_pinhole(const tumble_pinhole *pinhole, tumble_error *error);

// Captures of places: vantage.c

// If the model is a place made of splats, and the framing camera has a poor view of it, stands the
// camera inside the place. Without the memory to search, the camera stays.
void camera_enter_place(tumble_camera *camera, const tumble_model *model);
