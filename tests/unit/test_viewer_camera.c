// What the mouse and the keys do to the camera.
#include "support/viewing.h"

// The cube's front face is 4 from the eye.
#define FROM_FRONT "tumble cube.obj --eye 0,0,5 --target 0,0,0"

static const double CENTER_X = VIEW_WIDTH / 2.0, CENTER_Y = VIEW_HEIGHT / 2.0;

static tumble_camera *main_camera(viewing *viewing)
{
    return &viewing->viewer->workspace.motion.panes[PANE_MAIN].camera;
}

static camera_angles angles(viewing *viewing)
{
    return camera_get_angles(main_camera(viewing));
}

static screen_point on_screen(viewing *viewing, vector point)
{
    screen_point projected;
    assert_true(pane_project(active_pane(viewing->viewer), point, &projected));
    return projected;
}

#define assert_vector(actual, expected_x, expected_y, expected_z)                                  \
    do {                                                                                           \
        const vector vector_ = (actual);                                                           \
        assert_near(vector_.x, expected_x, 1e-6);                                                  \
        assert_near(vector_.y, expected_y, 1e-6);                                                  \
        assert_near(vector_.z, expected_z, 1e-6);                                                  \
    } while (0)

static vector eye(viewing *viewing)
{
    return camera_eye(main_camera(viewing));
}

static void the_model_follows_a_drag(void **state)
{
    viewing *viewing = *state;
    const char *const commands[] = {FROM_FRONT, FROM_FRONT " --roll 90", FROM_FRONT " --roll -30"};
    for (int i = 0; i < 6; i++) {
        viewing_start(viewing, commands[i / 2]);
        if (i % 2)
            viewing_press(viewing, 't');
        viewing_move(viewing, CENTER_X, CENTER_Y);
        viewing_drag(viewing, INPUT_LEFT_BUTTON, 8, 4);
        const screen_point nearest = on_screen(viewing, (vector){0, 0, 1});
        assert_true(nearest.x > CENTER_X + 4);
        assert_near((nearest.x - CENTER_X) / (nearest.y - CENTER_Y), 2, 0.1);
        assert_near(vector_length(eye(viewing)), 5, 1e-9);
    }
}

static void only_the_trackball_passes_the_pole(void **state)
{
    viewing *viewing = *state;
    viewing_start(viewing, FROM_FRONT);
    viewing_drag(viewing, INPUT_LEFT_BUTTON, 0, 0.9 * VIEW_HEIGHT);
    assert_vector(eye(viewing), 0, 5, 0);

    viewing_press(viewing, INPUT_ENTER);
    viewing_press(viewing, 't');
    viewing_drag(viewing, INPUT_LEFT_BUTTON, 0, 0.9 * VIEW_HEIGHT);
    assert_vector(eye(viewing), 0, 0, -5);
    assert_near(fabs(angles(viewing).roll), 180, 1e-6);
    viewing_press(viewing, 't');
    assert_near(angles(viewing).roll, 0, 1e-6);
}

static void an_orthographic_eye_keeps_outside_unless_put_inside(void **state)
{
    viewing *viewing = *state;
    viewing_start(viewing, "tumble cube.obj --eye 0,0,0.5 --target 0,0,0");
    viewing_press(viewing, '5');
    const double height = main_camera(viewing)->orthographic_height;
    for (int turn = 0; turn < 8; turn++) {
        for (int i = 0; i < 8; i++) {
            const vector corner = {i & 1 ? 1 : -1, i & 2 ? 1 : -1, i & 4 ? 1 : -1};
            assert_true(on_screen(viewing, corner).depth > 0);
        }
        viewing_drag(viewing, turn % 2 ? INPUT_MIDDLE_BUTTON : INPUT_LEFT_BUTTON, 40, 15);
    }
    assert_near(main_camera(viewing)->orthographic_height, height, 0);

    viewing_start(viewing, "tumble cube.obj --eye 0,0,0.5 --target 0,0,0 --ortho");
    viewing_drag(viewing, INPUT_MIDDLE_BUTTON, 40, 15);
    assert_near(eye(viewing).z, 0.5, 1e-9);
}

static void arrows_turn_the_model_their_way(void **state)
{
    viewing *viewing = *state;
    const uint32_t keys[] = {INPUT_LEFT, INPUT_RIGHT, INPUT_UP, INPUT_DOWN};
    const double expected[][2] = {{5, 0}, {-5, 0}, {0, -5}, {0, 5}};
    for (int i = 0; i < 4; i++) {
        viewing_start(viewing, FROM_FRONT);
        viewing_press(viewing, keys[i]);
        assert_near(angles(viewing).azimuth, expected[i][0], 1e-9);
        assert_near(angles(viewing).elevation, expected[i][1], 1e-9);
    }
}

static void panning_keeps_the_target_under_the_pointer(void **state)
{
    viewing *viewing = *state;
    viewing_start(viewing, "tumble cube.obj");
    viewing_drag(viewing, INPUT_MIDDLE_BUTTON, 30, -10);
    viewing->pointer.shift = true;
    viewing_drag(viewing, INPUT_LEFT_BUTTON, 5, 25);
    assert_near(on_screen(viewing, (vector){0}).x, CENTER_X + 35, 1e-6);
    assert_near(on_screen(viewing, (vector){0}).y, CENTER_Y + 15, 1e-6);
}

static void looking_around_keeps_the_eye(void **state)
{
    viewing *viewing = *state;
    viewing_start(viewing, FROM_FRONT);
    viewing->pointer.control = true;
    viewing_drag(viewing, INPUT_LEFT_BUTTON, 30, -20);
    assert_vector(eye(viewing), 0, 0, 5);
    assert_true(main_camera(viewing)->target[0] > 0.5 && main_camera(viewing)->target[1] > 0.5);
}

static void keys_and_a_right_drag_zoom(void **state)
{
    viewing *viewing = *state;
    viewing_start(viewing, FROM_FRONT);
    viewing_press(viewing, '+');
    viewing_press(viewing, '=');
    viewing_press(viewing, '-');
    assert_vector(eye(viewing), 0, 0, 5 / 1.2);
    viewing_drag(viewing, INPUT_RIGHT_BUTTON, 0, -50);
    assert_true(eye(viewing).z < 3);
}

static void the_wheel_keeps_what_is_under_the_pointer(void **state)
{
    viewing *viewing = *state;
    for (int is_orthographic = 0; is_orthographic < 2; is_orthographic++) {
        viewing_start(viewing, is_orthographic ? FROM_FRONT " --ortho" : FROM_FRONT);
        const vector spot = {0.7, -0.4, 1};
        const screen_point before = on_screen(viewing, spot);
        const double size = pane_pixel_size(active_pane(viewing->viewer), before.depth);
        viewing_move(viewing, before.x, before.y);
        // As a trackpad sends it.
        for (int i = 0; i < 80; i++)
            viewing_send(viewing, (input_event){INPUT_WHEEL, .notches = 0.25});
        const screen_point after = on_screen(viewing, spot);
        assert_near(hypot(after.x - before.x, after.y - before.y), 0, 0.01);
        assert_near(size / pane_pixel_size(active_pane(viewing->viewer), after.depth), pow(1.2, 20),
                    0.01);
    }
}

static void a_double_click_sets_the_pivot(void **state)
{
    viewing *viewing = *state;
    viewing_start(viewing, FROM_FRONT);
    const screen_point spot = on_screen(viewing, (vector){0.5, 0.25, 1});
    for (int i = 0; i < 2; i++) {
        viewing_click(viewing, spot.x, spot.y);
        viewing_wait(viewing, 1);
        viewing_click(viewing, 1, 1);
        viewing_click(viewing, 1, 1);
        viewing_wait(viewing, 1);
    }
    assert_vector(eye(viewing), 0, 0, 5);

    viewing_click(viewing, spot.x, spot.y);
    viewing_click(viewing, spot.x, spot.y);
    viewing_wait(viewing, 1);
    assert_vector(vector_from(main_camera(viewing)->target), 0.5, 0.25, 1);
    assert_vector(eye(viewing), 0.5, 0.25, 5);
}

// How far the eye goes in a second, in `steps` frames, with the keys held.
static vector flight(viewing *viewing, const char *command, const char *keys, int steps)
{
    viewing_start(viewing, command);
    const vector start = eye(viewing);
    for (const char *key = keys; *key; key++)
        viewing_hold(viewing, (uint32_t)*key, true);
    for (int i = 0; i < steps; i++)
        viewing_wait(viewing, 1.0 / steps);
    for (const char *key = keys; *key; key++)
        viewing_hold(viewing, (uint32_t)*key, false);
    viewing_wait(viewing, 1);
    return vector_subtract(eye(viewing), start);
}

static void flight_goes_by_time_and_scale(void **state)
{
    viewing *viewing = *state;
    assert_vector(flight(viewing, FROM_FRONT, "w", 1), 0, 0, -2);
    assert_vector(flight(viewing, FROM_FRONT, "w", 70), 0, 0, -2);
    assert_vector(flight(viewing, FROM_FRONT, "s", 3), 0, 0, 2);
    assert_vector(flight(viewing, FROM_FRONT, "a", 3), -2, 0, 0);
    assert_vector(flight(viewing, FROM_FRONT, "d", 3), 2, 0, 0);
    assert_vector(flight(viewing, FROM_FRONT, "e", 3), 0, 2, 0);
    assert_vector(flight(viewing, FROM_FRONT, "r", 3), 0, 2, 0);
    assert_vector(flight(viewing, FROM_FRONT, "q", 3), 0, -2, 0);
    assert_vector(flight(viewing, FROM_FRONT, "f", 3), 0, -2, 0);
    assert_vector(flight(viewing, FROM_FRONT, "wd", 3), M_SQRT2, 0, -M_SQRT2);
    assert_vector(flight(viewing, FROM_FRONT, "ws", 3), 0, 0, 0);

    const double usual = vector_length(flight(viewing, "tumble cube.obj", "w", 3));
    assert_near(vector_length(flight(viewing, "tumble cube.obj --scale 1e6", "w", 3)) / usual, 1e6,
                1);
    viewing->pointer.shift = true;
    assert_vector(flight(viewing, FROM_FRONT, "w", 3), 0, 0, -6);
}

static void flight_starts_with_a_tap_and_ends_with_the_focus(void **state)
{
    viewing *viewing = *state;
    viewing_start(viewing, FROM_FRONT);
    viewing_press(viewing, 'w');
    const double after_tap = eye(viewing).z;
    assert_true(after_tap < 5 && after_tap > 4.8);
    viewing_hold(viewing, 'w', true);
    viewing_send(viewing, (input_event){.kind = INPUT_FOCUS_LOST});
    viewing_wait(viewing, 5);
    assert_near(eye(viewing).z, after_tap, 0);
}

static void flight_keys_go_by_place(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_start(viewing, FROM_FRONT);
    // On a French keyboard Z and W have changed places.
    viewing_send(viewing, (input_event){INPUT_KEY_DOWN, .key = 'z', .place = 'w'});
    viewing_wait(viewing, 1);
    viewing_send(viewing, (input_event){INPUT_KEY_UP, .key = 'z', .place = 'w'});
    assert_false(viewer->workspace.stage.settings.look.cull == TUMBLE_CULL_BACK);
    viewing_send(viewing, (input_event){INPUT_KEY_DOWN, .key = 'w', .place = 'z'});
    viewing_wait(viewing, 1);
    assert_vector(eye(viewing), 0, 0, 3);
    assert_true(viewer->workspace.stage.settings.look.cull == TUMBLE_CULL_BACK);
    // And a Russian one has no G.
    viewing_send(viewing, (input_event){INPUT_KEY_DOWN, .key = 0x43f, .place = 'g'});
    assert_true(viewer->workspace.stage.settings.shows_grid);
}

static void a_terminal_flies_in_steps_and_quits_with_q(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_launch(viewing, FROM_FRONT, true);
    viewing_finish_loading(viewing);
    viewing_hold(viewing, 'w', true);
    viewing_wait(viewing, 5);
    assert_vector(eye(viewing), 0, 0, 5 - 0.16);
    viewing_hold(viewing, 'q', true);
    assert_true(viewer_has_ended(viewer));
}

static void digits_give_the_named_views(void **state)
{
    viewing *viewing = *state;
    viewing_start(viewing, "tumble cube.obj --up z");
    const char keys[] = "113377";
    const double sides[][3] = {{0, -1, 0}, {0, 1, 0}, {1, 0, 0}, {-1, 0, 0}, {0, 0, 1}, {0, 0, -1}};
    for (int i = 0; keys[i]; i++) {
        viewing_press(viewing, (uint32_t)keys[i]);
        assert_vector(vector_normalize(eye(viewing)), sides[i][0], sides[i][1], sides[i][2]);
        assert_true(camera_is_orthographic(main_camera(viewing)));
    }
    viewing_press(viewing, '9');
    assert_near(angles(viewing).azimuth, 35, 1e-9);
    assert_near(angles(viewing).elevation, 25, 1e-9);
    assert_false(camera_is_orthographic(main_camera(viewing)));
}

static void only_a_chosen_projection_outlasts_an_orbit(void **state)
{
    viewing *viewing = *state;
    viewing_start(viewing, "tumble cube.obj");
    viewing_press(viewing, '1');
    viewing_drag(viewing, INPUT_LEFT_BUTTON, 20, 0);
    assert_false(camera_is_orthographic(main_camera(viewing)));
    viewing_press(viewing, '5');
    viewing_press(viewing, '1');
    viewing_drag(viewing, INPUT_LEFT_BUTTON, 20, 0);
    assert_true(camera_is_orthographic(main_camera(viewing)));
    viewing_press(viewing, '5');
    assert_false(camera_is_orthographic(main_camera(viewing)));
}

static void moves_are_eased_and_enter_goes_home(void **state)
{
    viewing *viewing = *state;
    viewing_start(viewing, FROM_FRONT);
    viewing_wait(viewing, 100);
    viewing_hold(viewing, '3', true);
    double last = 0, last_step = 90;
    for (int i = 0; i < 4; i++) {
        viewing_wait(viewing, 0.05);
        const double step = angles(viewing).azimuth - last;
        assert_true(step > 0 && step < last_step && last + step < 90);
        last += step;
        last_step = step;
    }
    viewing_wait(viewing, 0.06);
    assert_near(angles(viewing).azimuth, 90, 1e-9);
    viewing_press(viewing, INPUT_ENTER);
    assert_vector(eye(viewing), 0, 0, 5);
    assert_false(camera_is_orthographic(main_camera(viewing)));
}

static void spin_goes_by_time(void **state)
{
    viewing *viewing = *state;
    viewing_start(viewing, FROM_FRONT);
    viewing_wait(viewing, 100);
    viewing_hold(viewing, ' ', true);
    viewing_wait(viewing, 1);
    for (int i = 0; i < 100; i++)
        viewing_wait(viewing, 0.02);
    viewing_press(viewing, ' ');
    assert_vector(eye(viewing), 5, 0, 0);
}

static void a_drag_acts_in_the_pane_where_it_began(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_start(viewing, "tumble cube.obj");
    viewing_press(viewing, 'v');
    assert_true(pane_camera_has_view(&viewer->workspace.motion.panes[PANE_TOP].camera, VIEW_TOP));
    assert_true(
        pane_camera_has_view(&viewer->workspace.motion.panes[PANE_FRONT].camera, VIEW_FRONT));
    assert_true(pane_camera_has_view(&viewer->workspace.motion.panes[PANE_LEFT].camera, VIEW_LEFT));
    for (int moved = 0; moved < PANE_COUNT; moved++) {
        pane before[PANE_COUNT];
        memcpy(before, viewer->workspace.motion.panes, sizeof before);
        viewing_move(viewing, before[moved].area.x + 10, before[moved].area.y + 10);
        viewing_drag(viewing, INPUT_MIDDLE_BUTTON, moved % 2 ? -50 : 200, 0);
        for (int i = 0; i < PANE_COUNT; i++)
            assert_int_equal(camera_hash(&before[i].camera) !=
                                 camera_hash(&viewer->workspace.motion.panes[i].camera),
                             i == moved);
    }
}

static void resizing_reframes_only_an_untouched_view(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_start(viewing, "tumble cube.obj");
    const double wide = main_camera(viewing)->distance;
    viewer_resize(viewer, 60, VIEW_HEIGHT, &VIEWING_METRIC);
    const double narrow = main_camera(viewing)->distance;
    assert_true(narrow > 2 * wide);
    viewing_drag(viewing, INPUT_LEFT_BUTTON, 10, 0);
    viewer_resize(viewer, VIEW_WIDTH, VIEW_HEIGHT, &VIEWING_METRIC);
    assert_near(main_camera(viewing)->distance, narrow, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        viewing_test(the_model_follows_a_drag),
        viewing_test(only_the_trackball_passes_the_pole),
        viewing_test(arrows_turn_the_model_their_way),
        viewing_test(an_orthographic_eye_keeps_outside_unless_put_inside),
        viewing_test(panning_keeps_the_target_under_the_pointer),
        viewing_test(looking_around_keeps_the_eye),
        viewing_test(keys_and_a_right_drag_zoom),
        viewing_test(the_wheel_keeps_what_is_under_the_pointer),
        viewing_test(a_double_click_sets_the_pivot),
        viewing_test(flight_goes_by_time_and_scale),
        viewing_test(flight_starts_with_a_tap_and_ends_with_the_focus),
        viewing_test(flight_keys_go_by_place),
        viewing_test(a_terminal_flies_in_steps_and_quits_with_q),
        viewing_test(digits_give_the_named_views),
        viewing_test(only_a_chosen_projection_outlasts_an_orbit),
        viewing_test(moves_are_eased_and_enter_goes_home),
        viewing_test(spin_goes_by_time),
        viewing_test(a_drag_acts_in_the_pane_where_it_began),
        viewing_test(resizing_reframes_only_an_untouched_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
