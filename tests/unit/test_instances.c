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

// Looks down the z axis at a picture of SIDE x SIDE pixels, each a unit wide.
enum { SIDE = 32 };

static void draw_from_above(const tumble_model *model, tumble_look look, double x, double y,
                            tumble_image image, tumble_status expected)
{
    const tumble_camera camera = {.orientation = {0, 0, 0, 1},
                                  .target = {x, y, 0},
                                  .distance = 50,
                                  .field_of_view = 45,
                                  .orthographic_height = SIDE};
    look.shading = TUMBLE_UNLIT;
    look.draft = true;
    image.width = image.height = SIDE;
    tumble_renderer *renderer = tumble_renderer_create(NULL, NULL);
    assert_int_equal(tumble_render(renderer, model, &camera, &look, &image), expected);
    tumble_renderer_destroy(renderer);
}

// The cubes' order in the file has nothing to do with where they stand.
static void the_tree_finds_every_instance_in_view(void **state)
{
    (void)state;
    enum { ROW = 100, STRIDE = 37 };
    shape shape = {0};
    shape_box(&shape, (vector){0}, (vector){1, 1, 1});
    scene scene = shape_scene(&shape);
    int32_t part_at[ROW * ROW] = {0};
    for (uint32_t i = 1; i < ROW * ROW; i++) {
        const uint32_t place = i * STRIDE % (ROW * ROW), column = place % ROW, row = place / ROW;
        part_at[place] = (int32_t)i;
        string_list_add(&scene.metadata.part_names, "copy", 4);
        scene_place(&scene, affine_translation((vector){column, row, 0}), i);
    }
    tumble_model *model = scene_model(scene);
    for (int left = -2 * SIDE; left < ROW; left += 29) {
        int32_t parts[SIDE * SIDE];
        draw_from_above(model, (tumble_look){0}, left + SIDE / 2.0, SIDE / 2.0,
                        (tumble_image){.parts = parts}, TUMBLE_OK);
        for (int i = 0; i < SIDE * SIDE; i++) {
            const int x = left + i % SIDE, y = SIDE - 1 - i / SIDE;
            assert_int_equal(parts[i], x >= 0 && x < ROW ? part_at[y * ROW + x] : -1);
        }
    }
    for (int x = 0; x < ROW; x++)
        assert_int_equal(hit_from_above(model, (tumble_look){0}, x + 0.5).part, part_at[x]);
    tumble_model_destroy(model);
}

// One mesh has a slot for each of its boxes, and each copy makes another of them invisible.
static void each_copy_binds_its_own_materials(void **state)
{
    (void)state;
    enum { SLOTS = 6 };
    shape shape = {0};
    for (int i = 0; i < SLOTS; i++) {
        if (i > 0)
            shape_next_part(&shape);
        shape_box(&shape, (vector){i, 0, 0}, (vector){i + 1, 1, 1});
    }
    scene scene = shape_scene(&shape);
    scene.metadata.materials[1].opacity = 0;
    for (uint32_t copy = 0; copy < SLOTS; copy++) {
        if (copy > 0)
            scene_place(&scene, affine_translation((vector){0, copy, 0}), 0);
        scene.instances[copy].bindings = (uint32_t)scene.bindings.count + 1;
        for (uint32_t slot = 0; slot < SLOTS; slot++)
            assert_true(LIST_ADD(scene.bindings, slot == copy));
    }
    tumble_model *model = scene_model(scene);
    uint32_t pixels[SIDE * SIDE];
    draw_from_above(model, (tumble_look){0}, SIDE / 2.0, SIDE / 2.0,
                    (tumble_image){.pixels = pixels}, TUMBLE_OK);
    for (int y = 0; y < SLOTS; y++)
        for (int x = 0; x < SLOTS; x++)
            assert_int_equal(pixels[(SIDE - 1 - y) * SIDE + x] == 0, x == y);
    assert_int_equal(tumble_model_material(model, 1).triangle_count, 12 * SLOTS);
    tumble_model_destroy(model);
}

// A cavity lies just under part of a block's top. The block's mirror image stands beside it.
static void a_thin_place_is_drawn_where_it_is_on_each_copy(void **state)
{
    shape shape = {0};
    shape_box(&shape, (vector){1, 0, 0}, (vector){15, 20, 10});
    shape_box(&shape, (vector){3, 4, 3}, (vector){9, 15, 9.5});
    shape_flip(&shape, 12, 24);
    scene scene = shape_scene(&shape);
    scene_place(&scene, (affine){{-1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}}, 0);
    tumble_model *model = scene_model(scene);
    tumble_attribute *defects =
        tumble_model_map_defects(model, &(tumble_check_options){.min_wall = 1}, NULL, NULL);
    uint32_t pixels[SIDE * SIDE];
    const tumble_image image = {.pixels = pixels};
    tumble_look look = {.channel = TUMBLE_CHANNEL_DEFECTS, .attribute = defects};
    draw_from_above(model, look, 0, SIDE / 2.0, image, TUMBLE_OK);
    for (int i = 0; i < SIDE * SIDE; i++) {
        const int row = i / SIDE;
        const double x = fabs(i % SIDE - SIDE / 2.0 + 0.5), y = SIDE - 0.5 - row;
        assert_int_equal((pixels[i] & 0xffffff) == TUMBLE_COLOR_THIN,
                         x > 3 && x < 9 && y > 4 && y < 15);
    }
    draw_from_above(*state, look, 0, 0, image, TUMBLE_ERROR_ARGUMENT);
    look.channel = TUMBLE_CHANNEL_DEVIATION;
    draw_from_above(model, look, 0, 0, image, TUMBLE_ERROR_ARGUMENT);
    tumble_attribute_destroy(defects);
    tumble_model_destroy(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_copy_is_picked_as_its_own_part_and_from_outside),
        cmocka_unit_test(a_section_caps_each_copy_that_it_cuts),
        cmocka_unit_test(the_check_counts_every_copy_and_finds_a_mirrored_one_sound),
        cmocka_unit_test(a_pixel_s_ray_meets_what_the_pixel_shows),
        cmocka_unit_test(the_tree_finds_every_instance_in_view),
        cmocka_unit_test(each_copy_binds_its_own_materials),
        cmocka_unit_test(a_thin_place_is_drawn_where_it_is_on_each_copy),
    };
    return cmocka_run_group_tests(tests, make_cubes, destroy_cubes);
}
