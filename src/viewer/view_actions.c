#include "viewer/view_actions.h"

static const double ARROW_DEGREES = 5, KEY_ZOOM = 1.2;

static tumble_camera *start_glide(viewer *viewer)
{
    motion *motion = &viewer->workspace.motion;
    return motion_start_glide(motion, motion_active_index(motion));
}

// The model turns the way the arrow points, so the eye goes the other way.
void view_turn(viewer *viewer, int direction)
{
    motion *motion = &viewer->workspace.motion;
    motion_orbit(motion, start_glide(viewer),
                 ARROW_DEGREES * ((direction == LEFT) - (direction == RIGHT)),
                 ARROW_DEGREES * ((direction == DOWN) - (direction == UP)));
}

void view_zoom(viewer *viewer, int steps)
{
    tumble_camera_zoom(start_glide(viewer), pow(KEY_ZOOM, steps));
}

void view_show_side(viewer *viewer, int view)
{
    motion *motion = &viewer->workspace.motion;
    tumble_camera camera = motion_active_pane(motion)->camera;
    camera_set_angles(&camera, camera_view_angles((camera_view)view));
    vector right, up, back;
    camera_axes(&camera, &right, &up, &back);
    motion_look_along(motion, back);
}

void view_show_three_quarter(viewer *viewer, int view)
{
    motion *motion = &viewer->workspace.motion;
    tumble_camera *camera = start_glide(viewer);
    motion_orbit(motion, camera, 0, 0); // Ends a side view's orthographic projection.
    camera_set_angles(camera, camera_view_angles((camera_view)view));
}

void view_toggle_projection(viewer *viewer, int unused)
{
    (void)unused;
    motion *motion = &viewer->workspace.motion;
    tumble_camera *camera = motion_take_camera(motion);
    camera_set_orthographic(camera, !camera_is_orthographic(camera));
    if (motion_active_index(motion) == PANE_MAIN)
        motion->is_briefly_orthographic = false;
    notices_announce(&viewer->workspace.notices,
                     camera_is_orthographic(camera) ? "Orthographic" : "Perspective");
}

void view_toggle_quad(viewer *viewer, int unused)
{
    (void)unused;
    motion *motion = &viewer->workspace.motion;
    viewer->workspace.stage.settings.view.is_quad ^= true;
    motion_arrange(motion, false);
}

void view_toggle_trackball(viewer *viewer, int unused)
{
    (void)unused;
    motion *motion = &viewer->workspace.motion;
    motion->is_trackball ^= true;
    notices_announce(&viewer->workspace.notices, motion->is_trackball ? "Trackball" : "Turntable");
    for (int pane = 0; pane < PANE_COUNT && !motion->is_trackball; pane++) {
        tumble_camera *camera = motion_start_glide(motion, pane);
        camera_angles level = camera_get_angles(camera);
        level.roll = 0;
        camera_set_angles(camera, level);
    }
}

void view_reset(viewer *viewer, int unused)
{
    (void)unused;
    motion *motion = &viewer->workspace.motion;
    motion_glide_home(motion);
}

// Many files do not say which way is up, and makers are split between these two.
void view_switch_up_axis(viewer *viewer, int unused)
{
    (void)unused;
    motion *motion = &viewer->workspace.motion;
    view_settings *view = &viewer->workspace.stage.settings.view;
    const bool is_y_up = view->up[1] != 1;
    view->is_up_automatic = false;
    vector_store(view->up, (vector){0, is_y_up, !is_y_up});
    motion_glide_home(motion);
    notices_announce(&viewer->workspace.notices, is_y_up ? "Y is up" : "Z is up");
}

void view_frame_all(viewer *viewer, int unused)
{
    (void)unused;
    motion_frame_bounds(&viewer->workspace.motion, viewer->workspace.stage.subject);
}

void view_fly_step(viewer *viewer, int way)
{
    motion_fly_step(&viewer->workspace.motion, (direction)way);
}
