#include "viewer/state.h"

#include "math/bounds.h"
#include "viewer/actions.h"

#include <string.h>

static const double GLIDE_SECONDS = 0.25;
static const double SPIN_DEGREES_A_SECOND = 30;
static const double SHIFT_SPEED = 3;
// The flight that one press gives: in a terminal, and at the least in a window.
static const double STEP_SECONDS = 0.08, TAP_SECONDS = 0.03;

static bool is_spinning(const viewer *viewer)
{
    return viewer->settings.is_spinning && !viewer->pointer.is_dragging;
}

bool motion_is_under_way(const viewer *viewer)
{
    bool is_under_way = is_spinning(viewer) || viewer->motion.held_actions;
    for (int i = 0; i < PANE_COUNT; i++)
        is_under_way |= viewer->motion.glides[i].is_under_way;
    return is_under_way && viewer->model;
}

static tumble_camera *settle(viewer *viewer, int pane)
{
    glide *glide = &viewer->motion.glides[pane];
    if (glide->is_under_way)
        viewer->panes[pane].camera = glide->to;
    glide->is_under_way = false;
    viewer_request_frame(viewer);
    return &viewer->panes[pane].camera;
}

tumble_camera *motion_take_camera(viewer *viewer)
{
    return settle(viewer, viewer_active_pane(viewer));
}

tumble_camera *motion_start_glide(viewer *viewer, int pane)
{
    glide *glide = &viewer->motion.glides[pane];
    glide->from = viewer->panes[pane].camera;
    if (!glide->is_under_way)
        glide->to = glide->from;
    glide->is_under_way = true;
    glide->start = viewer->now;
    viewer_request_frame(viewer);
    return &glide->to;
}

// It starts at full speed, so that a key answers at once and a repeating one moves evenly.
static void advance_glide(glide *glide, tumble_camera *camera, double now)
{
    const double left = fmax(0, 1 - (now - glide->start) / GLIDE_SECONDS);
    *camera = camera_interpolate(&glide->from, &glide->to, 1 - left * left * left);
    glide->is_under_way = left > 0;
}

static void spin(viewer *viewer, double seconds)
{
    const double angle = SPIN_DEGREES_A_SECOND * seconds;
    glide *glide = &viewer->motion.glides[PANE_MAIN];
    if (glide->is_under_way) {
        tumble_camera_orbit(&glide->from, angle, 0);
        tumble_camera_orbit(&glide->to, angle, 0);
    } else {
        tumble_camera_orbit(&viewer->panes[PANE_MAIN].camera, angle, 0);
    }
}

// `directions` has a bit for each.
static void fly(viewer *viewer, unsigned directions, double seconds)
{
    double along[3];
    for (int axis = 0; axis < 3; axis++)
        along[axis] = (double)(directions >> 2 * axis & 1) - (directions >> (2 * axis + 1) & 1);
    const vector heading = vector_normalize(vector_from(along));
    const double time = seconds * (viewer->motion.is_shift_held ? SHIFT_SPEED : 1);

    tumble_camera *camera = motion_take_camera(viewer);
    if (camera_is_orthographic(camera)) {
        // Going forward would change nothing in the picture.
        const double distance = camera->orthographic_height * time / 2;
        camera_fly(camera, heading.x * distance, heading.y * distance, 0);
        tumble_camera_zoom(camera, exp(heading.z * time));
        return;
    }
    const tumble_bounds bounds = tumble_model_bounds(viewer->model);
    const double size = vector_length(bounds_size(bounds));
    const double distance = 0.4 * fmax(camera->distance, size / 3) * time;
    camera_fly(camera, heading.x * distance, heading.y * distance, heading.z * distance);
}

static unsigned held_directions(const motion *motion)
{
    unsigned directions = 0;
    for (size_t i = 0; i < action_count; i++)
        if (motion->held_actions >> i & 1)
            directions |= 1u << actions[i].argument;
    return directions;
}

void motion_fly_step(viewer *viewer, int direction)
{
    fly(viewer, 1u << direction, STEP_SECONDS);
}

void motion_hold(viewer *viewer, size_t action, bool is_held)
{
    motion *motion = &viewer->motion;
    const uint64_t bit = (uint64_t)1 << action;
    if (is_held && motion->held_actions == 0)
        motion->held_since = viewer->now;
    const double shortfall = motion->held_since + TAP_SECONDS - viewer->now;
    if (!is_held && motion->held_actions == bit && shortfall > 0)
        fly(viewer, held_directions(motion), shortfall);
    motion->held_actions = is_held ? motion->held_actions | bit : motion->held_actions & ~bit;
}

void motion_advance(viewer *viewer, double now)
{
    if (!motion_is_under_way(viewer))
        return;
    if (is_spinning(viewer))
        spin(viewer, now - viewer->now);
    for (int i = 0; i < PANE_COUNT; i++)
        if (viewer->motion.glides[i].is_under_way)
            advance_glide(&viewer->motion.glides[i], &viewer->panes[i].camera, now);
    if (viewer->motion.held_actions)
        fly(viewer, held_directions(&viewer->motion), now - viewer->now);
    viewer_request_frame(viewer);
}

// How far from the target an eye must be to have all of the model in front of it.
static double clear_distance(const tumble_camera *camera, const tumble_model *model)
{
    const tumble_bounds bounds = tumble_model_bounds(model);
    vector right, up, back;
    camera_axes(camera, &right, &up, &back);
    return vector_dot(back, vector_subtract(bounds_center(bounds), vector_from(camera->target))) +
           0.51 * vector_box_reach(back, bounds_size(bounds));
}

// As for a floor plan.
static bool starts_inside(const viewer *viewer)
{
    const tumble_camera *home = &viewer->motion.homes[PANE_MAIN];
    return viewer->settings.view.eye.is_set && camera_is_orthographic(home) &&
           home->distance < clear_distance(home, viewer->model);
}

void motion_keep_clear(viewer *viewer)
{
    for (int i = 0; viewer->model && i < PANE_COUNT; i++) {
        tumble_camera *camera = &viewer->panes[i].camera;
        const bool is_at_home = camera_hash(camera) == camera_hash(&viewer->motion.homes[i]);
        if (camera_is_orthographic(camera) && !is_at_home &&
            !(i == PANE_MAIN && starts_inside(viewer)))
            camera->distance = fmax(camera->distance, clear_distance(camera, viewer->model));
    }
}

void motion_orbit(viewer *viewer, tumble_camera *camera, double right, double up)
{
    motion *motion = &viewer->motion;
    if (motion->is_briefly_orthographic && viewer_active_pane(viewer) == PANE_MAIN) {
        motion->is_briefly_orthographic = false;
        camera_set_orthographic(camera, false);
    }
    if (motion->is_trackball) {
        camera_trackball(camera, right, up);
        return;
    }
    // In a rolled picture, right and up are not the turntable's.
    const double roll = camera_get_angles(camera).roll * M_PI / 180;
    tumble_camera_orbit(camera, right * cos(roll) + up * sin(roll),
                        up * cos(roll) - right * sin(roll));
}

static void find_homes(viewer *viewer)
{
    pane panes[PANE_COUNT];
    memcpy(panes, viewer->panes, sizeof panes);
    panes[PANE_MAIN].camera =
        settings_camera(&viewer->settings, viewer->model, pane_aspect(&panes[PANE_MAIN]));
    panes_aim_sides(panes, viewer->model);
    for (int i = 0; i < PANE_COUNT; i++)
        viewer->motion.homes[i] = panes[i].camera;
}

void motion_arrange(viewer *viewer, bool resets)
{
    motion *motion = &viewer->motion;
    panes_arrange(viewer->panes, viewer->settings.view.is_quad, viewer->frames.width,
                  viewer->frames.height);
    if (!viewer->model)
        return;
    bool is_at_home[PANE_COUNT];
    for (int i = 0; i < PANE_COUNT; i++)
        is_at_home[i] = camera_hash(settle(viewer, i)) == camera_hash(&motion->homes[i]);
    find_homes(viewer);
    for (int i = 0; i < PANE_COUNT; i++)
        if (resets || is_at_home[i])
            viewer->panes[i].camera = motion->homes[i];
    if (resets)
        motion->is_briefly_orthographic = false;
}

void motion_glide_home(viewer *viewer)
{
    find_homes(viewer);
    for (int i = 0; i < PANE_COUNT; i++)
        *motion_start_glide(viewer, i) = viewer->motion.homes[i];
    viewer->motion.is_briefly_orthographic = false;
}

void viewer_frame_bounds(viewer *viewer, tumble_bounds bounds)
{
    tumble_camera_frame(motion_start_glide(viewer, viewer_active_pane(viewer)), bounds,
                        pane_aspect(viewer_pane(viewer)));
}
