// Where the scene is seen from.
#ifndef TUMBLE_CAMERA_H
#define TUMBLE_CAMERA_H

#include "model.h"

typedef struct tumble_camera {
    // A unit quaternion (x, y, z, w) that turns the camera's axes into the scene's. The camera
    // has x to its right and y up, and looks along -z.
    double orientation[4];
    // The point on the view axis about which the camera orbits.
    double target[3];
    // From the target to the eye.
    double distance;
    // The scene's up direction, a unit vector.
    double up[3];
    // The vertical angle of view, in degrees.
    double field_of_view;
    // The picture's height in the scene's units; 0 is perspective. Neither kind of view shows
    // what is behind the eye.
    double orthographic_height;
    // How far the view axis is to the right of the picture's middle and below it, in heights of the
    // picture. Framing and panning take no account of this or the next.
    double principal_offset[2];
    // The horizontal focal length over the vertical one; 0 is 1, which has square pixels.
    double focal_ratio;
} tumble_camera;

// A camera as OpenCV describes it, with x to its right, y down and z forward. Matrices are rows
// first.
typedef struct tumble_pinhole {
    // {{fx, 0, cx}, {0, fy, cy}, {0, 0, 1}}, in pixels. A point appears at k (x/z, y/z, 1), or at
    // k (x, y, 1) when orthographic. The top left pixel's centre is (0.5, 0.5).
    double k[3][3];
    double world_to_camera[4][4]; // It only turns and moves.
    uint32_t width, height;       // Of the picture that `k` is for.
    bool is_orthographic;
} tumble_pinhole;

// A perspective view of all of `bounds`, with y up, from azimuth 35 and elevation 25. `aspect` is
// the picture's width over its height.
TUMBLE_API tumble_camera tumble_camera_framing(tumble_bounds bounds, double aspect);

// The command's default view: the model's own up axis, and its vertices filling the picture.
TUMBLE_API tumble_camera tumble_camera_framing_model(const tumble_model *model, double aspect);

// One of the model's own cameras, where the model's pose has it. An index past
// tumble_model_camera_count() frames the model.
TUMBLE_API tumble_camera tumble_camera_from_model(const tumble_model *model, size_t index);

// Aims at the middle of `bounds`, and moves so that they fill the picture. The direction of view
// and the kind of projection stay.
TUMBLE_API void tumble_camera_frame(tumble_camera *camera, tumble_bounds bounds, double aspect);

// The same for what shows of a model, as the command frames it: by its vertices, without a few
// stray ones far from the rest. `hidden_parts` is as in a look.
TUMBLE_API void tumble_camera_frame_model(tumble_camera *camera, const tumble_model *model,
                                          const bool *hidden_parts, double aspect);

// The model gives only the up direction, and the target's distance. Fails with
// TUMBLE_ERROR_ARGUMENT when the matrices are not a pinhole camera's.
TUMBLE_API tumble_status tumble_camera_set_pinhole(tumble_camera *camera,
                                                   const tumble_pinhole *pinhole,
                                                   const tumble_model *model, tumble_error *error);

TUMBLE_API tumble_pinhole tumble_camera_to_pinhole(const tumble_camera *camera, uint32_t width,
                                                   uint32_t height);

// Changes the scene's up direction, keeping the azimuth and elevation. Any length but 0 will do.
TUMBLE_API void tumble_camera_set_up(tumble_camera *camera, const double up[3]);

// As gluLookAt, with the camera's `up`. Straight down is allowed, and puts the front at the
// bottom of the picture. The two points must differ.
TUMBLE_API void tumble_camera_look_at(tumble_camera *camera, const double eye[3],
                                      const double target[3]);

TUMBLE_API void tumble_camera_eye(const tumble_camera *camera, double eye[3]);

// Moves the eye about the target, by degrees to its right and upward. It stops at the poles.
TUMBLE_API void tumble_camera_orbit(tumble_camera *camera, double azimuth, double elevation);

// Moves the eye and the target, by heights of the picture at the target's depth.
TUMBLE_API void tumble_camera_pan(tumble_camera *camera, double right, double up);

// Makes what is at the target look `factor` times as large.
TUMBLE_API void tumble_camera_zoom(tumble_camera *camera, double factor);

#endif
