#include "support/random.h"
#include "support/shapes.h"

#include <tumble/inspect.h>

enum { STEPS = 24, SIDES = 12 };

static tumble_check_report check_within(shape *shape, double tolerance)
{
    tumble_model *model = shape_model(shape);
    tumble_check_report report, threaded;
    assert_int_equal(
        tumble_model_check(model, &(tumble_check_options){.threads = 1, .tolerance = tolerance},
                           &report, NULL),
        0);
    assert_int_equal(
        tumble_model_check(model, &(tumble_check_options){.threads = 5, .tolerance = tolerance},
                           &threaded, NULL),
        0);
    assert_true(report.area == threaded.area && report.volume == threaded.volume);
    assert_int_equal(report.intersecting_faces, threaded.intersecting_faces);
    assert_memory_equal(&report, &threaded, offsetof(tumble_check_report, area));
    tumble_model_destroy(model);
    return report;
}

static tumble_check_report check(shape *shape)
{
    return check_within(shape, 0);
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
    assert_int_equal(actual.inverted_components, expected.inverted_components);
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
        ASSERT_COUNTS(report, .components = 1, .watertight = true, .inverted_components = i % 2);
        assert_int_equal(tumble_check_has_defects(&report), i % 2);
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
        assert_int_equal(check_within(&shape, TUMBLE_TOLERANCE_EXACT).degenerate_faces,
                         bend ? 0 : COUNT);
    }
}

static void detail_finer_than_a_float_is_kept(void **state)
{
    (void)state;
    shape shape = {0};
    shape_box(&shape, (vector){-1e5, 0, 0}, (vector){1e5, 1, 1});
    shape_box(&shape, (vector){1e5 + 1e-4, 0, 0}, (vector){1e5 + 2e-4, 1, 1});
    ASSERT_COUNTS(check_within(&shape, TUMBLE_TOLERANCE_EXACT), .components = 2,
                  .watertight = true);
}

// Each corner moves by up to `reach` along each axis.
static shape shaken_torus(double reach)
{
    shape shape = torus();
    uint64_t seed = 3;
    for (size_t i = 0; i < 3 * shape.count; i++) {
        double step[3];
        for (int axis = 0; axis < 3; axis++)
            step[axis] = reach * (random_below(&seed, 2001) / 1000.0 - 1);
        shape.triangles[i / 3][i % 3] =
            vector_add(shape.triangles[i / 3][i % 3], vector_from(step));
    }
    return shape;
}

static void corners_within_the_tolerance_are_one_vertex(void **state)
{
    (void)state;
    static const struct {
        double reach, tolerance;
        bool is_closed;
    } trials[] = {{1e-9, 0, true},
                  {1e-9, TUMBLE_TOLERANCE_EXACT, false},
                  {1e-7, 0, false},
                  {0.01, 0.035, true},
                  {0.01, 0.005, false}};
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        shape shape = shaken_torus(trials[i].reach);
        const tumble_check_report report = check_within(&shape, trials[i].tolerance);
        assert_int_equal(tumble_check_has_defects(&report), !trials[i].is_closed);
    }
}

static void the_tolerance_is_a_distance_and_passes_along_a_chain(void **state)
{
    (void)state;
    for (int is_enough = 0; is_enough < 2; is_enough++) {
        // Their corners are 0.05 apart, from one to the next.
        shape shape = {0};
        for (int i = 0; i < 40; i++) {
            const double x = 0.03 * i, y = 0.04 * i;
            shape_triangle(&shape, (vector){x, y, 0}, (vector){i, 9, 9}, (vector){i, 0, 9});
        }
        assert_int_equal(check_within(&shape, is_enough ? 0.0501 : 0.0499).components,
                         is_enough ? 1 : 40);
    }
    shape shape = torus();
    ASSERT_COUNTS(check_within(&shape, 100), .degenerate_faces = 2 * STEPS * SIDES);
}

static void inward_pieces_are_inverted_unless_they_are_cavities(void **state)
{
    (void)state;
    // A cube from 0 to 6, and then cubes of 1 that face inward.
    static const struct {
        vector corner;
        size_t inverted_count;
    } trials[] = {{{8, 1, 1}, 1},   {{6, 6, 6}, 1}, {{6, 2, 2}, 1},
                  {{5.5, 2, 2}, 1}, {{2, 2, 2}, 0}, {{5, 2, 2}, 0}};
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        shape shape = {0};
        shape_box(&shape, (vector){0, 0, 0}, (vector){6, 6, 6});
        shape_box(&shape, trials[i].corner, vector_add(trials[i].corner, (vector){1, 1, 1}));
        shape_flip(&shape, 12, 24);
        const tumble_check_report report = check(&shape);
        assert_int_equal(report.inverted_components, trials[i].inverted_count);
        assert_near(report.volume, trials[i].inverted_count ? 217 : 215, 1e-9);
        assert_false(report.inside_out);
    }
}

static void nested_shells_are_judged_by_what_is_around_them(void **state)
{
    (void)state;
    // For each of three cubes, from the outermost, whether it faces inward.
    static const struct {
        bool is_inward[3];
        size_t inverted_count;
    } trials[] = {{{0, 1, 0}, 0}, {{0, 1, 1}, 1}, {{1, 0, 1}, 2}};
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        shape shape = {0};
        for (size_t k = 0; k < 3; k++) {
            const double half = 3 - (double)k;
            shape_box(&shape, (vector){-half, -half, -half}, (vector){half, half, half});
            shape_flip(&shape, 12 * k, 12 * (k + trials[i].is_inward[k]));
        }
        const tumble_check_report report = check(&shape);
        assert_int_equal(report.inverted_components, trials[i].inverted_count);
        assert_near(report.volume, 216 - 64 + 8, 1e-9);
    }
}

static void a_piece_in_the_hole_of_a_ring_is_no_cavity_and_an_open_one_is_not_inverted(void **state)
{
    (void)state;
    for (size_t is_open = 0; is_open < 2; is_open++) {
        shape shape = torus();
        shape_box(&shape, (vector){0, 0, 0}, (vector){0.5, 0.5, 0.5});
        shape_flip(&shape, shape.count - 12, shape.count);
        shape.count -= is_open;
        assert_int_equal(check(&shape).inverted_components, !is_open);
    }
}

static void a_point_cloud_is_not_watertight(void **state)
{
    (void)state;
    const tumble_arrays arrays = {.positions = (const float[]){0, 0, 0, 1, 2, 3},
                                  .vertex_count = 2};
    tumble_model *model = tumble_model_from_arrays(&arrays, NULL, NULL);
    const tumble_check_options options = {.min_wall = 1,
                                          .overhang = &(tumble_overhang){.max_degrees = 45}};
    tumble_check_report report;
    assert_int_equal(tumble_model_check(model, &options, &report, NULL), TUMBLE_OK);
    ASSERT_COUNTS(report, .watertight = false);
    assert_true(tumble_check_has_defects(&report));
    tumble_attribute *defects = tumble_model_map_defects(model, &options, NULL, NULL);
    assert_non_null(defects);
    tumble_attribute_destroy(defects);
    tumble_model_destroy(model);
}

static void parts_that_close_are_not_joined(void **state)
{
    (void)state;
    shape shape = {0};
    for (int i = 0; i < 3; i++) {
        shape_box(&shape, (vector){i, 0, 0}, (vector){i + 1, 1, 1});
        shape_next_part(&shape);
    }
    shape.part_starts[3] -= 5; // The last box is a skin in two groups.
    const tumble_check_report report = check(&shape);
    ASSERT_COUNTS(report, .components = 3, .watertight = true);
    assert_false(tumble_check_has_defects(&report));
    assert_near(report.volume, 3, 1e-12);
}

static double orientation(vector a, vector b, vector c, vector d)
{
    return vector_dot(vector_cross(vector_subtract(b, a), vector_subtract(c, a)),
                      vector_subtract(d, a));
}

// Whether a side of `a` goes through `b`.
static bool pierces(const vector a[3], const vector b[3])
{
    for (int i = 0; i < 3; i++) {
        const vector p = a[i], q = a[(i + 1) % 3];
        if (orientation(b[0], b[1], b[2], p) * orientation(b[0], b[1], b[2], q) >= 0)
            continue;
        const double u = orientation(p, q, b[0], b[1]), v = orientation(p, q, b[1], b[2]),
                     w = orientation(p, q, b[2], b[0]);
        if (u * v > 0 && v * w > 0 && fmin(fabs(u), fmin(fabs(v), fabs(w))) > 1e-12)
            return true;
    }
    return false;
}

// A few vertices of a smooth ring are thrown about, and every pair of faces is then tried.
static void intersections_are_those_of_a_search_of_all_pairs(void **state)
{
    (void)state;
    size_t total = 0;
    for (uint64_t trial = 0, seed = 1; trial < 6; trial++) {
        shape shape = {0};
        shape_torus(&shape, 3, 1, 60, 24);
        size_t expected = 0;
        for (int k = 0; k < 12; k++) {
            const vector from = shape.triangles[random_below(&seed, (uint32_t)shape.count)][0];
            const double reach = 0.5 * (double)trial;
            const vector step = {random_between(&seed, -reach, reach),
                                 random_between(&seed, -reach, reach),
                                 random_between(&seed, -reach, reach)};
            for (size_t i = 0; i < 3 * shape.count; i++)
                if (vector_equal(shape.triangles[i / 3][i % 3], from))
                    shape.triangles[i / 3][i % 3] = vector_add(from, step);
        }
        for (size_t a = 0; a < shape.count; a++) {
            bool is_crossed = false;
            for (size_t b = 0; b < shape.count && !is_crossed; b++)
                is_crossed = (pierces(shape.triangles[a], shape.triangles[b]) ||
                              pierces(shape.triangles[b], shape.triangles[a]));
            expected += is_crossed;
        }
        // An edge that is all but in another face counts with both of its triangles, or neither.
        const size_t slack = expected ? 2 : 0;
        assert_in_range(check(&shape).intersecting_faces, expected - slack, expected + slack);
        total += expected;
    }
    assert_true(total > 100);
}

static void fine_sheets_that_face_alike_intersect(void **state)
{
    (void)state;
    shape shape = {0};
    shape_torus(&shape, 3, 1, 200, 100);
    shape_torus(&shape, 3.01, 1, 170, 90);
    assert_in_range(check(&shape).intersecting_faces, 1000, 6000);
}

static void a_surface_intersects_along_its_edges_only_if_it_goes_through(void **state)
{
    (void)state;
    for (int goes_through = 0; goes_through < 2; goes_through++) {
        shape shape = {0};
        const vector a = {1, 1, 0}, b = {2, 1, 0};
        shape_triangle(&shape, (vector){0, 0, 0}, (vector){9, 0, 0}, (vector){0, 9, 0});
        shape_triangle(&shape, a, b, (vector){1, 0.5, 1});
        shape_triangle(&shape, b, a, (vector){1, 2, goes_through ? -1 : 1});
        assert_int_equal(check(&shape).intersecting_faces, goes_through ? 3 : 0);
    }
}

static void rounded_solids_that_touch_do_not_intersect(void **state)
{
    (void)state;
    shape shape = {0};
    shape_box(&shape, (vector){0, 0, 0}, (vector){40, 40, 10});
    shape_box(&shape, (vector){5, 7, 10}, (vector){25, 50, 20});
    shape_box(&shape, (vector){25, 3, 10}, (vector){33, 20, 15});
    for (size_t i = 0; i < 3 * shape.count; i++) {
        vector *at = &shape.triangles[i / 3][i % 3];
        const vector turned = {0.6 * at->x + 0.8 * at->z, at->y, 0.6 * at->z - 0.8 * at->x};
        *at = vector_round_to_floats((vector){cos(1) * turned.x + sin(1) * turned.y,
                                              cos(1) * turned.y - sin(1) * turned.x, turned.z});
    }
    assert_int_equal(check(&shape).intersecting_faces, 0);
}

// Trying each pair of this cone's slivers would take minutes.
static void a_fan_is_searched_by_direction(void **state)
{
    (void)state;
    for (int turns = 1; turns <= 2; turns++) {
        const int count = turns == 1 ? 40000 : 2001;
        shape shape = {0};
        for (int i = 0; i < count; i++) {
            vector rim[2];
            for (int k = 0; k < 2; k++) {
                const double angle = 2 * M_PI * ((i + k) % count) / count;
                rim[k] = (vector){cos(turns * angle), sin(turns * angle), 0.5 * sin(angle + 1)};
            }
            shape_triangle(&shape, (vector){0, 0, 2}, rim[0], rim[1]);
        }
        assert_int_equal(check(&shape).intersecting_faces > 0, turns > 1);
    }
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
        cmocka_unit_test(corners_within_the_tolerance_are_one_vertex),
        cmocka_unit_test(the_tolerance_is_a_distance_and_passes_along_a_chain),
        cmocka_unit_test(inward_pieces_are_inverted_unless_they_are_cavities),
        cmocka_unit_test(nested_shells_are_judged_by_what_is_around_them),
        cmocka_unit_test(
            a_piece_in_the_hole_of_a_ring_is_no_cavity_and_an_open_one_is_not_inverted),
        cmocka_unit_test(a_point_cloud_is_not_watertight),
        cmocka_unit_test(parts_that_close_are_not_joined),
        cmocka_unit_test(intersections_are_those_of_a_search_of_all_pairs),
        cmocka_unit_test(fine_sheets_that_face_alike_intersect),
        cmocka_unit_test(a_surface_intersects_along_its_edges_only_if_it_goes_through),
        cmocka_unit_test(rounded_solids_that_touch_do_not_intersect),
        cmocka_unit_test(a_fan_is_searched_by_direction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
