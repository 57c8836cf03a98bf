// Where the scene is seen from.
#ifndef TUMBLE_CAMERA_H
#define TUMBLE_CAMERA_H

#include "model.h"

typedef struct tumble_camera {
    // A unit quaternion (x, y, z, w) that turns the camera's axes into the scene's. The camera
    // has x to its right and y up, and looks along -z.
    double orientation[4];
    // The point in the middle of the picture, about which the camera orbits.
    double target[3];
    // From the target to the eye.
    double distance;
    // The scene's up direction, a unit vector.
    double up[3];
    // The vertical angle of view, in degrees.
    double field_of_view;
    // The picture's height in the scene's units; 0 is perspective. An orthographic view also
    // shows what is behind the eye.
    double orthographic_height;
    uint64_t reserved[4];
} tumble_camera;

#endif
