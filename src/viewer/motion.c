#include "viewer/motion.h"

#include "math/bounds.h"
#include "os/memory.h"

#include <assert.h>
#include <string.h>

static const double GLIDE_SECONDS = 0.25;
static const double SPIN_DEGREES_A_SECOND = 30;
static const double SHIFT_SPEED = 3;
static const double WALK_SPEED = 1.4; // In heights of the eye a second.
// One press flies for a step where keys cannot be held, and elsewhere for at least a tap.
static const double STEP_SECONDS = 0.08, TAP_SECONDS = 0.03;

int motion_active_index(const motion *motion)
{
    for (int i = stage_first_pane(motion->stage); i < PANE_MAIN; i++)
        if (motion->has_focus &&
            rectangle_contains(motion->panes[i].area, motion->focus_x, motion->focus_y))
            return i;
    return PANE_MAIN;
}

const pane *motion_active_pane(const motion *motion)
{
    return &motion->panes[motion_active_index(motion)];
}

// Gives the pane whose camera serves this pane.
static int owner_of(const motion *motion, int pane)
{
    return stage_is_side_by_side(motion->stage) ? PANE_MAIN : pane;
}

static bool is_main_active(const motion *motion)
{
    return owner_of(motion, motion_active_index(motion)) == PANE_MAIN;
}

bool motion_is_walking(const motion *motion)
{
    return motion->stage->settings.is_walking && is_main_active(motion) &&
           !camera_is_orthographic(&motion->panes[PANE_MAIN].camera);
}

static unsigned held_directions(const motion *motion)
{
    unsigned directions = 0;
    for (direction i = 0; i < DIRECTION_COUNT; i++)
        directions |= motion->held_keys[i] ? 1u << i : 0;
    return directions;
}

static bool is_spinning(const motion *motion)
{
    return motion->stage->settings.is_spinning && !motion->is_dragging;
}

bool motion_is_under_way(const motion *motion)
{
    bool is_under_way = motion->is_playing || is_spinning(motion) || held_directions(motion) ||
                        motion->walker.lag != 0;
    for (int i = 0; i < PANE_COUNT; i++)
        is_under_way |= motion->glides[i].is_under_way;
    return is_under_way && motion->stage->model;
}

static tumble_camera *settle(motion *motion, int pane)
{
    glide *glide = &motion->glides[pane];
    if (glide->is_under_way)
        motion->panes[pane].camera = glide->to;
    glide->is_under_way = false;
    motion->has_moved = true;
    return &motion->panes[pane].camera;
}

tumble_camera *motion_take_camera(motion *motion)
{
    return settle(motion, owner_of(motion, motion_active_index(motion)));
}

tumble_camera *motion_start_glide(motion *motion, int pane)
{
    pane = owner_of(motion, pane);
    glide *glide = &motion->glides[pane];
    glide->from = motion->panes[pane].camera;
    if (!glide->is_under_way)
        glide->to = glide->from;
    glide->is_under_way = true;
    glide->start = motion->now;
    motion->has_moved = true;
    return &glide->to;
}

// A glide starts at full speed, so that a key answers at once and a repeating one moves evenly.
static void advance_glide(glide *glide, tumble_camera *camera, double now)
{
    const double left = fmax(0, 1 - (now - glide->start) / GLIDE_SECONDS);
    *camera = camera_interpolate(&glide->from, &glide->to, 1 - left * left * left);
    glide->is_under_way = left > 0;
}

static void spin(motion *motion, double seconds)
{
    const double angle = SPIN_DEGREES_A_SECOND * seconds;
    glide *glide = &motion->glides[PANE_MAIN];
    if (glide->is_under_way) {
        tumble_camera_orbit(&glide->from, angle, 0);
        tumble_camera_orbit(&glide->to, angle, 0);
    } else {
        tumble_camera_orbit(&motion->panes[PANE_MAIN].camera, angle, 0);
    }
}

// `directions` has a bit for each direction that is held.
static void fly(motion *motion, unsigned directions, double seconds)
{
    double along[3];
    for (int axis = 0; axis < 3; axis++)
        along[axis] = (double)(directions >> 2 * axis & 1) - (directions >> (2 * axis + 1) & 1);
    const vector heading = vector_normalize(vector_from(along));
    const double time = seconds * (motion->is_shift_held ? SHIFT_SPEED : 1);

    tumble_camera *camera = motion_take_camera(motion);
    if (motion_is_walking(motion)) {
        walker_move(&motion->walker, motion->stage, camera, heading.x * WALK_SPEED * time,
                    heading.z * WALK_SPEED * time, heading.y * time);
        return;
    }
    if (camera_is_orthographic(camera)) {
        // Going forward would change nothing in the picture.
        const double distance = camera->orthographic_height * time / 2;
        camera_fly(camera, heading.x * distance, heading.y * distance, 0);
        tumble_camera_zoom(camera, exp(heading.z * time));
        return;
    }
    const double size = vector_length(bounds_size(motion->stage->subject));
    // A captured place is seen from within, and its backdrop makes it far larger than its paths.
    const double least = size / (tumble_model_splat_count(motion->stage->model) ? 20 : 3);
    const double distance = 0.4 * fmax(camera->distance, least) * time;
    camera_fly(camera, heading.x * distance, heading.y * distance, heading.z * distance);
}

void motion_walk(motion *motion, double right, double forward)
{
    tumble_camera *camera = motion_start_glide(motion, PANE_MAIN);
    walker_move(&motion->walker, motion->stage, camera, right, forward, 0);
    walker_settle(&motion->walker, camera, INFINITY);
}

void motion_fly_step(motion *motion, direction direction)
{
    fly(motion, 1u << direction, STEP_SECONDS);
}

void motion_hold(motion *motion, direction direction, size_t key, bool is_held)
{
    assert(key < 64 && direction < DIRECTION_COUNT);
    const unsigned before = held_directions(motion);
    const uint64_t bit = (uint64_t)1 << key, others = motion->held_keys[direction] & ~bit;
    motion->held_keys[direction] = is_held ? others | bit : others;
    if (!before)
        motion->held_since = motion->now;
    const double shortfall = motion->held_since + TAP_SECONDS - motion->now;
    if (before && !held_directions(motion) && shortfall > 0)
        fly(motion, before, shortfall);
}

void motion_release_keys(motion *motion)
{
    memset(motion->held_keys, 0, sizeof motion->held_keys);
}

void motion_advance(motion *motion, double now)
{
    const double seconds = now - motion->now;
    motion->now = now;
    if (seconds <= 0 || !motion_is_under_way(motion))
        return;
    if (is_spinning(motion))
        spin(motion, seconds);
    for (int i = 0; i < PANE_COUNT; i++)
        if (motion->glides[i].is_under_way)
            advance_glide(&motion->glides[i], &motion->panes[i].camera, now);
    if (held_directions(motion))
        fly(motion, held_directions(motion), seconds);
    if (motion->walker.lag != 0)
        walker_settle(&motion->walker, &motion->panes[PANE_MAIN].camera, seconds);
    motion->has_moved = true;
}

// Gives how far from the target an eye must be to have all of `bounds` in front of it.
static double clear_distance(const tumble_camera *camera, tumble_bounds bounds)
{
    const vector back = camera_back(camera);
    return vector_dot(back, vector_subtract(bounds_center(bounds), vector_from(camera->target))) +
           0.51 * vector_box_reach(back, bounds_size(bounds));
}

// An eye that the user put inside the model, as for a floor plan, stays there.
static bool starts_inside(const motion *motion)
{
    const tumble_camera *home = &motion->homes[PANE_MAIN];
    return motion->stage->settings.view.eye.is_set && camera_is_orthographic(home) &&
           home->distance < clear_distance(home, motion->stage->subject);
}

void motion_keep_clear(motion *motion)
{
    for (int i = 0; motion->stage->model && i < PANE_COUNT; i++) {
        tumble_camera *camera = &motion->panes[i].camera;
        const bool is_at_home = camera_hash(camera) == camera_hash(&motion->homes[i]);
        if (camera_is_orthographic(camera) && !is_at_home &&
            !(i == PANE_MAIN && starts_inside(motion)))
            camera->distance =
                fmax(camera->distance, clear_distance(camera, motion->stage->subject));
    }
    for (int i = 0; i < PANE_MAIN; i++)
        motion->panes[i].camera = motion->panes[owner_of(motion, i)].camera;
}

void motion_orbit(motion *motion, tumble_camera *camera, double right, double up)
{
    if (motion_is_walking(motion)) {
        camera_look_around(camera, -right, -up);
        return;
    }
    if (motion->is_briefly_orthographic && is_main_active(motion)) {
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

void motion_look_along(motion *motion, vector toward_eye)
{
    tumble_camera *camera = motion_start_glide(motion, motion_active_index(motion));
    if (camera_is_orthographic(camera) && vector_dot(camera_back(camera), toward_eye) > 1 - 1e-9)
        toward_eye = vector_scale(toward_eye, -1);
    for (camera_view view = VIEW_FRONT; view <= VIEW_BOTTOM; view++) {
        camera_set_angles(camera, camera_view_angles(view));
        if (vector_dot(camera_back(camera), toward_eye) > 0.9)
            break;
    }
    if (!camera_is_orthographic(camera) && is_main_active(motion))
        motion->is_briefly_orthographic = true;
    camera_set_orthographic(camera, true);
}

// A model is framed with a margin, and so needs no more room while this share of the height is
// free.
static const double FULL_SHARE = 0.9;

// The model stays in the middle, so it gives up as much at the top as the bar takes at the foot.
static void clear_the_bar(const motion *motion, tumble_camera *camera)
{
    const double free_share = 1 - 2 * motion->covered_height / motion->panes[PANE_MAIN].area.height;
    if (free_share < FULL_SHARE && !stage_is_quad(motion->stage))
        tumble_camera_zoom(camera, fmax(free_share, 0.5) / FULL_SHARE);
}

static void find_homes(motion *motion)
{
    pane panes[PANE_COUNT];
    memcpy(panes, motion->panes, sizeof panes);
    const stage *stage = motion->stage;
    const view_settings *view = &stage->settings.view;
    panes[PANE_MAIN].camera = walker_first_camera(stage, pane_aspect(&panes[PANE_MAIN]));
    if (!view->eye.is_set && !view->orthographic_height.is_set && !stage->camera &&
        !stage->settings.is_walking)
        clear_the_bar(motion, &panes[PANE_MAIN].camera);
    panes_aim_sides(panes, motion->stage->subject);
    for (int i = 0; i < PANE_COUNT; i++)
        motion->homes[i] = panes[owner_of(motion, i)].camera;
}

static void lay_out_panes(motion *motion)
{
    const uint32_t width = motion->width - MIN(motion->covered_width, motion->width - 1);
    panes_arrange(motion->panes, stage_pane_count(motion->stage), width, motion->height);
}

void motion_arrange(motion *motion, bool resets)
{
    lay_out_panes(motion);
    if (!motion->stage->model)
        return;
    bool is_at_home[PANE_COUNT];
    for (int i = 0; i < PANE_COUNT; i++)
        is_at_home[i] = camera_hash(settle(motion, i)) == camera_hash(&motion->homes[i]);
    find_homes(motion);
    for (int i = 0; i < PANE_COUNT; i++)
        if (resets || is_at_home[i])
            motion->panes[i].camera = motion->homes[i];
    if (resets)
        motion->is_briefly_orthographic = false;
}

// Moves a camera as the pane's first view has just moved from `before`.
static void follow_home(motion *motion, int pane, const tumble_camera *before)
{
    const glide *glide = &motion->glides[pane];
    const tumble_camera now = glide->is_under_way ? glide->to : motion->panes[pane].camera;
    const tumble_camera *home = &motion->homes[pane];
    if (camera_hash(before) == camera_hash(home) ||
        !vector_equal(vector_from(now.target), vector_from(before->target)))
        return;
    tumble_camera *camera = motion_start_glide(motion, pane);
    memcpy(camera->target, home->target, sizeof home->target);
    tumble_camera_zoom(camera, camera_view_height(before, before->distance) /
                                   camera_view_height(home, home->distance));
    if (camera_hash(&now) == camera_hash(before))
        *camera = *home;
}

void motion_make_room(motion *motion, uint32_t covered_width, double covered_height)
{
    if (covered_width == motion->covered_width && covered_height == motion->covered_height)
        return;
    motion->covered_width = covered_width;
    motion->covered_height = covered_height;
    motion->has_moved = true;
    lay_out_panes(motion);
    if (!motion->stage->model || motion->stage->settings.is_walking)
        return;
    tumble_camera before[PANE_COUNT];
    memcpy(before, motion->homes, sizeof before);
    find_homes(motion);
    for (int i = 0; i < PANE_COUNT; i++)
        if (owner_of(motion, i) == i)
            follow_home(motion, i, &before[i]);
}

motion motion_without_dock(const motion *motion)
{
    struct motion whole = *motion;
    const int active = motion_active_index(motion);
    motion_make_room(&whole, 0, whole.covered_height);
    for (int i = 0; i < PANE_COUNT; i++)
        settle(&whole, i);
    motion_keep_clear(&whole);
    whole.focus_x = whole.panes[active].area.x;
    whole.focus_y = whole.panes[active].area.y;
    return whole;
}

void motion_keep_cameras(motion *motion)
{
    find_homes(motion);
    motion->has_moved = true;
}

void motion_glide_home(motion *motion)
{
    find_homes(motion);
    for (int i = 0; i < PANE_COUNT; i++)
        *motion_start_glide(motion, i) = motion->homes[i];
    motion->is_briefly_orthographic = false;
}

void motion_frame_bounds(motion *motion, tumble_bounds bounds)
{
    tumble_camera *camera = motion_start_glide(motion, motion_active_index(motion));
    tumble_camera_frame(camera, bounds, pane_aspect(motion_active_pane(motion)));
    clear_the_bar(motion, camera);
}
