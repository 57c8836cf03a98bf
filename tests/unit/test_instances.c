// Picking, sections, parts and checks see through instances, mirrored ones too.
#include "support/shapes.h"

#include <tumble/tumble.h>

// The unit cube; a mirror image of it twice as tall, from x = -3 to -2; and a turned one far away.
static const affine placements[] = {
    {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}},
    {{-1, 0, 0}, {0, 1, 0}, {0, 0, 2}, {-2, 0, 0}},
    {{0, 1, 0}, {-1, 0, 0}, {0, 0, 3}, {1e7 + 1, 0, 0}},
};
static const double middles[] = {0.4, -2.6, 1e7 + 0.4}, heights[] = {1, 2, 3};

static int make_cubes(void **state)
{
    shape shape = {0};
    shape_box(&shape, (vector){0}, (vector){1, 1, 1});
    scene scene = shape_scene(&shape);
    for (uint32_t i = 1; i < COUNT_OF(placements); i++) {
        string_list_add(&scene.metadata.part_names, "copy", 4);
        scene_place(&scene, placements[i], i);
    }
    *state = scene_model(scene);
    return 0;
}

static int destroy_cubes(void **state)
{
    tumble_model_destroy(*state);
    return 0;
}

static tumble_hit hit_from_above(const tumble_model *model, tumble_look look, double x)
{
    const tumble_ray ray = {.origin = {x, 0.3, 10}, .direction = {0, 0, -2}};
    tumble_hit hit;
    assert_int_equal(tumble_model_pick(model, &look, &ray, &hit), TUMBLE_OK);
    return hit;
}

static void each_copy_is_picked_as_its_own_part_and_from_outside(void **state)
{
    for (size_t i = 0; i < COUNT_OF(placements); i++) {
        const tumble_look culling = {.cull = TUMBLE_CULL_BACK};
        const tumble_hit hit = hit_from_above(*state, culling, middles[i]);
        assert_true(hit.is_hit && !hit.is_cap && hit.part == i);
        assert_near(hit.point[0], middles[i], 1e-6);
        assert_near(hit.point[2], heights[i], 1e-6);
        assert_near(hit.distance, 10 - heights[i], 1e-6);
        assert_int_equal(tumble_model_part(*state, i).triangle_count, 12);

        const tumble_look hiding = {.hidden_parts = (bool[]){false, true, false}};
        assert_int_equal(hit_from_above(*state, hiding, middles[i]).is_hit, i != 1);
    }
    assert_false(hit_from_above(*state, (tumble_look){0}, -1).is_hit);
}

static void a_section_caps_each_copy_that_it_cuts(void **state)
{
    const tumble_look look = {TUMBLE_UNLIT, .draft = true, .cull = TUMBLE_CULL_BACK,
                              .section = {0, 0, 1, 1.5}};
    tumble_renderer *renderer = tumble_renderer_create(NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(placements); i++) {
        const double top = fmin(heights[i], 1.5);
        const tumble_hit hit = hit_from_above(*state, look, middles[i]);
        assert_true(hit.is_hit && hit.part == i && hit.is_cap == (heights[i] > 1.5));
        assert_near(hit.point[2], top, 1e-3);

        const tumble_camera camera = {.orientation = {0, 0, 0, 1},
                                      .target = {middles[i], 0.3, 0},
                                      .distance = 10,
                                      .up = {0, 1, 0},
                                      .field_of_view = 1};
        float depth = 0;
        const tumble_image image = {.depth = &depth, .width = 1, .height = 1};
        assert_int_equal(tumble_render(renderer, *state, &camera, &look, &image), TUMBLE_OK);
        assert_near(depth, 10 - top, 1e-3);
    }
    tumble_renderer_destroy(renderer);
}

static void the_check_counts_every_copy_and_finds_a_mirrored_one_sound(void **state)
{
    tumble_check_report report;
    assert_int_equal(tumble_model_check(*state, NULL, &report, NULL), TUMBLE_OK);
    assert_true(report.watertight && report.components == 3);
    assert_false(tumble_check_has_defects(&report));
    assert_near(report.volume, 1 + 2 + 3, 1e-6);
    assert_near(report.area, 6 + 10 + 14, 1e-6);
}

static void a_pixel_s_ray_meets_what_the_pixel_shows(void **state)
{
    enum { WIDTH = 40, HEIGHT = 30 };
    tumble_renderer *renderer = tumble_renderer_create(NULL, NULL);
    tumble_camera camera = tumble_camera_framing((tumble_bounds){{-3, 0, 0}, {1, 1, 2}}, 4 / 3.0);
    for (int pass = 0; pass < 2; pass++, camera.orthographic_height = 4) {
        float depths[WIDTH * HEIGHT];
        const tumble_image image = {.depth = depths, .width = WIDTH, .height = HEIGHT};
        assert_int_equal(tumble_render(renderer, *state, &camera, NULL, &image), TUMBLE_OK);
        double eye[3];
        tumble_camera_eye(&camera, eye);
        const vector forward =
            vector_normalize(vector_subtract(vector_from(camera.target), vector_from(eye)));
        int hits = 0, disagreements = 0;
        for (int i = 0; i < WIDTH * HEIGHT; i++) {
            const int row = i / WIDTH;
            const tumble_ray ray =
                tumble_camera_ray(&camera, WIDTH, HEIGHT, i % WIDTH + 0.5, row + 0.5, 0);
            tumble_hit hit;
            assert_int_equal(tumble_model_pick(*state, NULL, &ray, &hit), TUMBLE_OK);
            const double along =
                vector_dot(vector_subtract(vector_from(hit.point), vector_from(eye)), forward);
            hits += hit.is_hit;
            disagreements += fabs((hit.is_hit ? along : 0) - depths[i]) > 0.01;
        }
        // A centre can be nearer to an edge than snapping moves it.
        assert_true(hits > 100 && disagreements <= 1);
    }
    tumble_renderer_destroy(renderer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_copy_is_picked_as_its_own_part_and_from_outside),
        cmocka_unit_test(a_section_caps_each_copy_that_it_cuts),
        cmocka_unit_test(the_check_counts_every_copy_and_finds_a_mirrored_one_sound),
        cmocka_unit_test(a_pixel_s_ray_meets_what_the_pixel_shows),
    };
    return cmocka_run_group_tests(tests, make_cubes, destroy_cubes);
}
