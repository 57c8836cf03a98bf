#include "camera/camera.h"
#include "os/memory.h"
#include "support/projection.h"
#include "support/random.h"
#include "support/test.h"

#define assert_vector(actual, expected_x, expected_y, expected_z, tolerance)                       \
    assert_near(                                                                                   \
        vector_length(vector_subtract(actual, (vector){expected_x, expected_y, expected_z})), 0,   \
        tolerance)

static const tumble_bounds CUBE = {{-1, -1, -1}, {1, 1, 1}};

static tumble_camera looking_from(double x, double y, double z)
{
    tumble_camera camera = tumble_camera_framing(CUBE, 1);
    camera.field_of_view = 90;
    tumble_camera_look_at(&camera, (double[]){x, y, z}, (double[]){0, 0, 0});
    return camera;
}

static double gap(vector a, vector b)
{
    return vector_length(vector_subtract(a, b));
}

static vector random_vector(uint64_t *seed)
{
    const double x = random_between(seed, -1, 1), y = random_between(seed, -1, 1);
    return (vector){x, y, random_between(seed, -1, 1)};
}

static void perspective_divides_by_depth(void **state)
{
    (void)state;
    // At 90 degrees the picture is twice the depth high: 100 pixels for 8 units, then for 16.
    const tumble_camera camera = looking_from(0, 0, 4);
    assert_vector(camera_project(&camera, 200, 100, (vector){2, 1, 0}), 125, 37.5, 4, 1e-12);
    assert_vector(camera_project(&camera, 200, 100, (vector){2, 1, -4}), 112.5, 43.75, 8, 1e-12);
    assert_vector(camera_unproject(&camera, 200, 100, (vector){0, 0, 1}), -2, 1, 3, 1e-12);
}

static void orthographic_does_not(void **state)
{
    (void)state;
    tumble_camera camera = looking_from(4, 0, 0);
    camera.orthographic_height = 10;
    assert_vector(camera_project(&camera, 200, 100, (vector){-6, 1, 2}), 80, 40, 10, 1e-12);
    assert_vector(camera_unproject(&camera, 200, 100, (vector){0, 0, -1}), 5, 5, 10, 1e-12);
}

static void look_at_has_glu_s_axes(void **state)
{
    (void)state;
    // Right is (0, 1, 0) x (3, 12, 4) made unit, and up is back x right.
    const tumble_camera camera = looking_from(3, 12, 4);
    vector right, up, back;
    camera_axes(&camera, &right, &up, &back);
    assert_vector(back, 3.0 / 13, 12.0 / 13, 4.0 / 13, 1e-14);
    assert_vector(right, 0.8, 0, -0.6, 1e-14);
    assert_vector(up, -36.0 / 65, 5.0 / 13, -48.0 / 65, 1e-14);
    assert_near(camera.distance, 13, 1e-14);
}

static void roll_turns_the_picture_anticlockwise(void **state)
{
    (void)state;
    tumble_camera camera = looking_from(0, 0, 1);
    camera_set_angles(&camera, (camera_angles){.roll = 90});
    assert_vector(camera_project(&camera, 2, 2, (vector){1, 0, 0}), 1, 0, 1, 1e-14);
}

static void named_views_follow_the_up_axis(void **state)
{
    (void)state;
    const struct {
        vector up, front, right;
    } cases[] = {
        {{0, 1, 0}, {0, 0, 1}, {1, 0, 0}},   {{0, 0, 1}, {0, -1, 0}, {1, 0, 0}},
        {{0, -1, 0}, {0, 0, -1}, {1, 0, 0}}, {{0, 0, -1}, {0, 1, 0}, {1, 0, 0}},
        {{1, 0, 0}, {0, 0, 1}, {0, -1, 0}},  {{-1, 0, 0}, {0, 0, 1}, {0, 1, 0}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tumble_camera camera = looking_from(0, 0, 1);
        tumble_camera_set_up(&camera, (double[]){cases[i].up.x, cases[i].up.y, cases[i].up.z});
        assert_near(gap(camera_eye(&camera), cases[i].front), 0, 1e-14);
        camera_set_angles(&camera, camera_view_angles(VIEW_RIGHT));
        assert_near(gap(camera_eye(&camera), cases[i].right), 0, 1e-14);

        // From above, by name or by position, the front is at the bottom.
        camera_set_angles(&camera, camera_view_angles(VIEW_TOP));
        assert_vector(camera_project(&camera, 2, 2, cases[i].front), 1, 2, 1, 1e-14);
        tumble_camera_look_at(&camera, camera.up, camera.target);
        assert_vector(camera_project(&camera, 2, 2, cases[i].front), 1, 2, 1, 1e-14);
    }
}

static void angles_come_back_for_any_up(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 1000; i++) {
        tumble_camera camera = looking_from(0, 0, 1);
        const vector up = random_vector(&seed), turn = random_vector(&seed);
        tumble_camera_set_up(&camera, (double[]){up.x, up.y, up.z});
        camera_set_angles(&camera, (camera_angles){179 * turn.x, 89 * turn.y, 179 * turn.z});
        const camera_angles angles = camera_get_angles(&camera);
        assert_vector(((vector){angles.azimuth, angles.elevation, angles.roll}), 179 * turn.x,
                      89 * turn.y, 179 * turn.z, 1e-9);
        assert_near(vector_dot(camera_eye(&camera), vector_normalize(up)),
                    sin(89 * turn.y * M_PI / 180), 1e-12);
    }
}

static void the_turntable_still_turns_at_the_pole(void **state)
{
    (void)state;
    tumble_camera camera = looking_from(0, 0, 1);
    tumble_camera_orbit(&camera, 30, 500);
    assert_vector(camera_eye(&camera), 0, 1, 0, 1e-14);
    tumble_camera_orbit(&camera, 60, 0);
    tumble_camera_orbit(&camera, 0, -90);
    assert_vector(camera_eye(&camera), 1, 0, 0, 1e-14);
}

static void the_trackball_goes_over_the_pole(void **state)
{
    (void)state;
    tumble_camera camera = looking_from(0, 0, 1);
    camera_trackball(&camera, 0, 90);
    assert_vector(camera_eye(&camera), 0, 1, 0, 1e-14);
    camera_trackball(&camera, 90, 0);
    assert_vector(camera_eye(&camera), 1, 0, 0, 1e-14);
    camera_trackball(&camera, 0, 0);
    camera_trackball(&camera, 0, 90);
    assert_vector(camera_eye(&camera), 0, 0, -1, 1e-14);
}

static void a_hundred_thousand_turns_leave_no_drift(void **state)
{
    (void)state;
    tumble_camera turntable = looking_from(3, 12, 4), trackball = turntable;
    for (int i = 0; i < 100000; i++) {
        tumble_camera_orbit(&turntable, 3.6, i % 2 ? 17 : -17);
        camera_trackball(&trackball, 3.6 * 0.6, 3.6 * 0.8);
    }
    assert_vector(camera_eye(&turntable), 3, 12, 4, 1e-8);
    assert_vector(camera_eye(&trackball), 3, 12, 4, 1e-8);
    assert_near(camera_get_angles(&turntable).roll, 0, 1e-8);
    assert_near(hypot(vector_length(vector_from(trackball.orientation)), trackball.orientation[3]),
                1, 1e-15);
}

static void panning_flying_and_looking_move_what_they_should(void **state)
{
    (void)state;
    tumble_camera camera = looking_from(0, 0, 4);
    tumble_camera_pan(&camera, 0.25, -0.5);
    assert_vector(camera_eye(&camera), 2, -4, 4, 1e-13);
    camera_look_around(&camera, 90, 0);
    assert_vector(camera_eye(&camera), 2, -4, 4, 1e-13);
    assert_vector(vector_from(camera.target), 6, -4, 4, 1e-13);
    camera_fly(&camera, 1, 2, 3);
    assert_vector(camera_eye(&camera), 5, -2, 5, 1e-13);
}

static void zooming_keeps_its_point_in_place(void **state)
{
    (void)state;
    for (int is_orthographic = 0; is_orthographic < 2; is_orthographic++) {
        tumble_camera camera = looking_from(0, 0, 4);
        camera_set_orthographic(&camera, is_orthographic);
        camera_zoom_toward(&camera, 2, (vector){2, 1, 0});
        const double depth = is_orthographic ? 4 : 2;
        assert_vector(camera_project(&camera, 200, 100, (vector){2, 1, 0}), 125, 37.5, depth,
                      1e-12);
        assert_vector(camera_project(&camera, 200, 100, (vector){0, 0, 0}), 75, 62.5, depth, 1e-12);
        for (int i = 0; i < 2000; i++)
            tumble_camera_zoom(&camera, 10);
        assert_true(gap(camera_eye(&camera), vector_from(camera.target)) > 0);
        assert_int_equal(camera_is_orthographic(&camera), is_orthographic);
    }
}

static void an_eased_move_takes_the_short_way(void **state)
{
    (void)state;
    const tumble_camera from = looking_from(1, 0, -1), to = looking_from(-4, 0, -4);
    const tumble_camera middle = camera_interpolate(&from, &to, 0.5);
    assert_vector(camera_eye(&middle), 0, 0, -2 * M_SQRT2, 1e-13);
}

// How far the box's corners reach from the middle of the picture, where 1 is its edge.
static double filled_part(const tumble_camera *camera, tumble_bounds box, double aspect)
{
    double farthest = 0;
    for (int i = 0; i < 8; i++) {
        const vector corner = {(i & 1 ? box.max : box.min)[0], (i & 2 ? box.max : box.min)[1],
                               (i & 4 ? box.max : box.min)[2]};
        const vector seen = camera_project(camera, 2 * aspect, 2, corner);
        assert_true(seen.z > 0);
        farthest = fmax(farthest, fmax(fabs(seen.x / aspect - 1), fabs(seen.y - 1)));
    }
    return farthest;
}

static void framing_fills_the_picture_at_any_size(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int i = 0; i < 1600; i++) {
        const double size = pow(10, i % 16 - 6), aspect = exp(random_between(&seed, -1, 1));
        tumble_bounds box;
        for (int axis = 0; axis < 3; axis++) {
            box.min[axis] = size * random_between(&seed, -1000, 1000);
            box.max[axis] = box.min[axis] + size * random_between(&seed, 0, 1);
        }
        tumble_camera camera = tumble_camera_framing(box, aspect);
        assert_near(filled_part(&camera, box, aspect), 0.9, 0.05);
        camera_set_orthographic(&camera, true);
        tumble_camera_frame(&camera, box, aspect);
        assert_near(filled_part(&camera, box, aspect), 0.9, 0.05);
    }
}

static void a_point_and_a_needle_can_be_framed(void **state)
{
    (void)state;
    const tumble_bounds boxes[] = {{{5, 5, 5}, {5, 5, 5}}, {{0, 0, -1}, {0, 0, 1}}};
    for (size_t i = 0; i < 2 * COUNT_OF(boxes); i++) {
        tumble_camera camera = looking_from(0, 0, 1);
        camera_set_orthographic(&camera, i % 2);
        tumble_camera_frame(&camera, boxes[i / 2], 1);
        assert_near(filled_part(&camera, boxes[i / 2], 1), 0, 1e-9);
        assert_int_equal(camera_is_orthographic(&camera), i % 2);
    }
}

static void a_level_camera_s_matrix_has_exact_zeros(void **state)
{
    (void)state;
    tumble_camera camera = tumble_camera_framing((tumble_bounds){{-1, 0, -2}, {1, 3, 2}}, 1);
    for (int turn = 0; turn < 50; turn++) {
        tumble_camera_orbit(&camera, 7, 1);
        const tumble_pinhole pinhole = tumble_camera_to_pinhole(&camera, 1, 1);
        const double(*matrix)[4] = pinhole.world_to_camera;
        assert_true(matrix[0][1] == 0 && matrix[0][3] == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(perspective_divides_by_depth),
        cmocka_unit_test(orthographic_does_not),
        cmocka_unit_test(look_at_has_glu_s_axes),
        cmocka_unit_test(roll_turns_the_picture_anticlockwise),
        cmocka_unit_test(named_views_follow_the_up_axis),
        cmocka_unit_test(angles_come_back_for_any_up),
        cmocka_unit_test(the_turntable_still_turns_at_the_pole),
        cmocka_unit_test(the_trackball_goes_over_the_pole),
        cmocka_unit_test(a_hundred_thousand_turns_leave_no_drift),
        cmocka_unit_test(panning_flying_and_looking_move_what_they_should),
        cmocka_unit_test(zooming_keeps_its_point_in_place),
        cmocka_unit_test(an_eased_move_takes_the_short_way),
        cmocka_unit_test(framing_fills_the_picture_at_any_size),
        cmocka_unit_test(a_point_and_a_needle_can_be_framed),
        cmocka_unit_test(a_level_camera_s_matrix_has_exact_zeros),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
