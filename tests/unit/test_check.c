#include "support/random.h"
#include "support/shapes.h"

#include <tumble/inspect.h>

enum { STEPS = 24, SIDES = 12 };

static tumble_check_report check(shape *shape)
{
    tumble_model *model = shape_model(shape);
    tumble_check_report report, threaded;
    assert_int_equal(tumble_model_check(model, &(tumble_check_options){.threads = 1}, &report), 0);
    assert_int_equal(tumble_model_check(model, &(tumble_check_options){.threads = 5}, &threaded),
                     0);
    assert_true(report.area == threaded.area && report.volume == threaded.volume);
    assert_memory_equal(&report, &threaded, offsetof(tumble_check_report, area));
    tumble_model_destroy(model);
    return report;
}

static void assert_counts(tumble_check_report actual, tumble_check_report expected)
{
    assert_int_equal(actual.boundary_edges, expected.boundary_edges);
    assert_int_equal(actual.holes, expected.holes);
    assert_int_equal(actual.non_manifold_edges, expected.non_manifold_edges);
    assert_int_equal(actual.flipped_edges, expected.flipped_edges);
    assert_int_equal(actual.degenerate_faces, expected.degenerate_faces);
    assert_int_equal(actual.duplicate_faces, expected.duplicate_faces);
    assert_int_equal(actual.components, expected.components);
    assert_int_equal(actual.watertight, expected.watertight);
}

#define ASSERT_COUNTS(report, ...) assert_counts(report, (tumble_check_report){__VA_ARGS__})

static shape torus(void)
{
    shape shape = {0};
    shape_torus(&shape, 3, 1, STEPS, SIDES);
    return shape;
}

static void a_box_has_its_area_and_volume_anywhere_and_inside_out(void **state)
{
    (void)state;
    const vector places[] = {{0, 0, 0}, {-1, -1.5, -2}, {512345.5, 5412345.25, 312}};
    for (size_t i = 0; i < 2 * COUNT_OF(places); i++) {
        shape shape = {0};
        shape_box(&shape, places[i / 2], vector_add(places[i / 2], (vector){2, 3, 4}));
        shape_flip(&shape, 0, i % 2 * shape.count);
        const tumble_check_report report = check(&shape);
        ASSERT_COUNTS(report, .components = 1, .watertight = true);
        assert_near(report.area, 52, 1e-12);
        assert_near(report.volume, 24, 1e-12);
        assert_int_equal(report.inside_out, i % 2);
    }
}

static void a_hollow_is_not_volume(void **state)
{
    (void)state;
    shape shape = {0};
    shape_box(&shape, (vector){0, 0, 0}, (vector){3, 3, 3});
    shape_box(&shape, (vector){1, 1, 1}, (vector){2, 2, 2});
    shape_flip(&shape, 12, 24);
    const tumble_check_report report = check(&shape);
    ASSERT_COUNTS(report, .components = 2, .watertight = true);
    assert_near(report.volume, 26, 1e-12);
}

static void a_fine_torus_nears_pappus(void **state)
{
    (void)state;
    shape shape = {0};
    shape_torus(&shape, 3, 1, 200, 150);
    const tumble_check_report report = check(&shape);
    ASSERT_COUNTS(report, .components = 1, .watertight = true);
    assert_near(report.area / (4 * M_PI * M_PI * 3), 1, 1e-3);
    assert_near(report.volume / (2 * M_PI * M_PI * 3), 1, 1e-3);
}

static void removed_faces_are_holes(void **state)
{
    (void)state;
    shape shape = torus();
    shape_remove(&shape, 100);
    shape_remove(&shape, 201); // Both halves of a quad.
    shape_remove(&shape, 200);
    const tumble_check_report report = check(&shape);
    ASSERT_COUNTS(report, .boundary_edges = 7, .holes = 2, .components = 1);
    assert_true(report.volume == 0);
}

static void holes_that_touch_are_one(void **state)
{
    (void)state;
    shape shape = torus();
    shape_remove(&shape, 4);
    shape_remove(&shape, 2 * SIDES + 4);
    ASSERT_COUNTS(check(&shape), .boundary_edges = 6, .holes = 1, .components = 1);
}

static void flipped_faces_show_at_their_rim(void **state)
{
    (void)state;
    shape shape = torus();
    shape_flip(&shape, 100, 101);
    shape_flip(&shape, 200, 202);
    ASSERT_COUNTS(check(&shape), .flipped_edges = 7, .components = 1);
}

static void each_repeat_of_a_face_counts_in_either_direction(void **state)
{
    (void)state;
    shape shape = torus();
    shape_repeat(&shape, 100);
    for (int i = 0; i < 40; i++)
        shape_repeat(&shape, 200);
    shape_flip(&shape, shape.count - 10, shape.count);
    ASSERT_COUNTS(check(&shape), .non_manifold_edges = 6, .duplicate_faces = 41, .components = 1);
}

static void boxes_join_at_a_vertex_and_at_an_edge(void **state)
{
    (void)state;
    shape shape = {0};
    shape_box(&shape, (vector){-1, -1, -1}, (vector){-0.0, -0.0, -0.0});
    shape_box(&shape, (vector){0, 0, 0}, (vector){1, 1, 1});
    shape_box(&shape, (vector){1, 1, 0}, (vector){2, 2, 1});
    shape_box(&shape, (vector){5, 5, 5}, (vector){6, 6, 6});
    ASSERT_COUNTS(check(&shape), .non_manifold_edges = 1, .components = 2);
}

static void degenerate_faces_are_left_out_of_the_rest(void **state)
{
    (void)state;
    shape shape = {0};
    shape_box(&shape, (vector){0, 0, 0}, (vector){1, 1, 1});
    shape_triangle(&shape, (vector){0, 0, 0}, (vector){1, 0, 0}, (vector){1, 0, 0});
    shape_triangle(&shape, (vector){0, 0, 0}, (vector){1, 0, 0}, (vector){7, 0, 0});
    shape_triangle(&shape, (vector){9, 9, 9}, (vector){9, 9, 9}, (vector){9, 9, 9});
    shape_repeat(&shape, 13);
    const tumble_check_report report = check(&shape);
    ASSERT_COUNTS(report, .degenerate_faces = 4, .components = 1, .watertight = true);
    assert_near(report.area, 6, 1e-12);
}

// In line as the file writes them, in thousandths; or out of line by one thousandth.
static void decimals_in_line_have_no_area_and_slivers_do(void **state)
{
    (void)state;
    enum { COUNT = 500 };
    uint64_t seed = 1;
    for (int bend = 0; bend < 2; bend++) {
        shape shape = {0};
        for (int i = 0; i < COUNT; i++) {
            double xyz[3][3];
            for (int axis = 0; axis < 3; axis++) {
                const double start = random_below(&seed, i % 2 ? 4000000000 : 1000);
                const double step = 1 + random_below(&seed, 999);
                for (int k = 0; k < 3; k++)
                    xyz[k][axis] = (start + k * k * step + (bend && k == 1 && axis == 0)) / 1000;
            }
            shape_triangle(&shape, vector_from(xyz[0]), vector_from(xyz[1]), vector_from(xyz[2]));
        }
        assert_int_equal(check(&shape).degenerate_faces, bend ? 0 : COUNT);
    }
}

static void detail_finer_than_a_float_is_kept(void **state)
{
    (void)state;
    shape shape = {0};
    shape_box(&shape, (vector){-1e5, 0, 0}, (vector){1e5, 1, 1});
    shape_box(&shape, (vector){1e5 + 1e-4, 0, 0}, (vector){1e5 + 2e-4, 1, 1});
    ASSERT_COUNTS(check(&shape), .components = 2, .watertight = true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_has_its_area_and_volume_anywhere_and_inside_out),
        cmocka_unit_test(a_hollow_is_not_volume),
        cmocka_unit_test(a_fine_torus_nears_pappus),
        cmocka_unit_test(removed_faces_are_holes),
        cmocka_unit_test(holes_that_touch_are_one),
        cmocka_unit_test(flipped_faces_show_at_their_rim),
        cmocka_unit_test(each_repeat_of_a_face_counts_in_either_direction),
        cmocka_unit_test(boxes_join_at_a_vertex_and_at_an_edge),
        cmocka_unit_test(degenerate_faces_are_left_out_of_the_rest),
        cmocka_unit_test(decimals_in_line_have_no_area_and_slivers_do),
        cmocka_unit_test(detail_finer_than_a_float_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
