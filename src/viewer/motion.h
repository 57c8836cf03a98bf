// The panes' cameras, and how they move: glides, flight, walking and spin.
#pragma once

#include "base/hash.h"
#include "stage/walker.h"

// An eased move of one camera.
typedef struct glide {
    bool is_under_way;
    tumble_camera from, to;
    double start; // In seconds, on the viewer's clock.
} glide;

typedef enum direction { RIGHT, LEFT, UP, DOWN, FORWARD, BACKWARD, DIRECTION_COUNT } direction;

// Start from zeros, and set `stage`.
typedef struct motion {
    const stage *stage;
    double now;             // In seconds, on the viewer's clock.
    uint32_t width, height; // The frame, in pixels.
    uint32_t covered_width; // The pixels at the frame's right that the panes leave to the dock.
    double covered_height;  // The first view keeps clear of this many pixels at the top and foot.
    pane panes[PANE_COUNT];
    tumble_camera homes[PANE_COUNT]; // The first views, to which Enter returns.
    glide glides[PANE_COUNT];
    bool has_moved; // A camera has changed since the last frame.

    // The active pane is the pane at the focus, which is where a drag began or else the pointer.
    bool has_focus;
    double focus_x, focus_y;
    bool is_dragging; // A drag holds the spin still.

    bool is_playing; // The stage's clip is playing.
    bool is_trackball;
    // A named view made the main pane orthographic, so orbiting away ends that, as in Blender.
    bool is_briefly_orthographic;
    uint64_t held_keys[DIRECTION_COUNT]; // For each direction, a bit for each key that is down.
    double held_since;                   // When the first of the held keys went down.
    bool is_shift_held;
    walker walker; // Moves the main pane's camera while the settings say to walk.
} motion;

static inline uint64_t camera_hash(const tumble_camera *camera)
{
    return hash_bytes(HASH_START, camera, sizeof *camera);
}

int motion_active_index(const motion *motion);
const pane *motion_active_pane(const motion *motion);

bool motion_is_under_way(const motion *motion);
void motion_advance(motion *motion, double now);
// Backs each orthographic eye out of the model, which changes nothing else in its picture. Panes
// that are side by side take the main pane's camera.
void motion_keep_clear(motion *motion);

// Gives the active pane's camera for changing at once, with any glide brought to its end.
tumble_camera *motion_take_camera(motion *motion);
// Gives a pane's camera for changing smoothly: the end of a glide that starts now.
tumble_camera *motion_start_glide(motion *motion, int pane);
// Moves the eye by degrees to its right and upward. A walker turns on the spot instead.
void motion_orbit(motion *motion, tumble_camera *camera, double right, double up);
// Eases the active pane's eye to that side of its target, in an orthographic view. An eye that is
// already there goes to the opposite side.
void motion_look_along(motion *motion, vector toward_eye);
// Eases the active pane's camera to where `bounds` fill it.
void motion_frame_bounds(motion *motion, tumble_bounds bounds);

// Tells whether the active pane's camera walks.
bool motion_is_walking(const motion *motion);
// Eases a walking camera to the right and forward, by heights of its eye.
void motion_walk(motion *motion, double right, double forward);

void motion_fly_step(motion *motion, direction direction);
// `key` is below 64, and tells apart the keys that fly the same way.
void motion_hold(motion *motion, direction direction, size_t key, bool is_held);
void motion_release_keys(motion *motion);

// Lays the panes out. Panes that the user has not moved are framed anew; with `resets`, all panes
// are.
void motion_arrange(motion *motion, bool resets);
// Leaves room for the dock and the bar. A camera that still looks at the model's middle eases in or
// out to suit.
void motion_make_room(motion *motion, uint32_t covered_width, double covered_height);
// Gives the panes as they would come to rest if the dock were closed.
motion motion_without_dock(const motion *motion);
// Leaves the cameras where they are, for a new model that resembles the last.
void motion_keep_cameras(motion *motion);
void motion_glide_home(motion *motion);
