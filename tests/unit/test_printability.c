// Overhangs, thin walls and comparison, on shapes whose answers can be worked out by hand.
#include "mesh/box_tree.h"
#include "model/attribute.h"
#include "support/random.h"
#include "support/shapes.h"

#include <tumble/inspect.h>

static tumble_check_report check(const tumble_model *model, tumble_check_options options)
{
    tumble_check_report report, threaded;
    options.threads = 1;
    assert_int_equal(tumble_model_check(model, &options, &report, NULL), TUMBLE_OK);
    options.threads = 5;
    assert_int_equal(tumble_model_check(model, &options, &threaded, NULL), TUMBLE_OK);
    assert_true(report.overhang_area == threaded.overhang_area &&
                report.thin_area == threaded.thin_area);
    return report;
}

static double overhang(const tumble_model *model, double degrees, vector up)
{
    const tumble_overhang limit = {degrees, {up.x, up.y, up.z}};
    return check(model, (tumble_check_options){.overhang = &limit}).overhang_area;
}

static double thin(const tumble_model *model, double min_wall)
{
    return check(model, (tumble_check_options){.min_wall = min_wall}).thin_area;
}

static void turn_and_move(shape *shape)
{
    const affine map = {{0.36, 0.48, -0.8}, {-0.8, 0.6, 0}, {0.48, 0.64, 0.6}, {7000, -300, 12}};
    for (size_t i = 0; i < 3 * shape->count; i++)
        shape->triangles[i / 3][i % 3] = affine_point(&map, shape->triangles[i / 3][i % 3]);
}

static const vector Z = {0, 0, 1};

static void a_ceiling_overhangs_and_the_base_does_not(void **state)
{
    (void)state;
    for (size_t is_inverted = 0; is_inverted < 2; is_inverted++) {
        shape shape = {0};
        shape_box(&shape, (vector){0, 0, 5}, (vector){1, 1, 9});
        shape_box(&shape, (vector){2, 0, 7}, (vector){4, 3, 8});
        shape_flip(&shape, 0, is_inverted * shape.count);
        tumble_model *model = shape_model(&shape);
        assert_near(overhang(model, 0, Z), 6, 1e-12);
        assert_near(overhang(model, 89, Z), 6, 1e-12);
        assert_near(overhang(model, 90, Z), 0, 0);
        assert_near(overhang(model, 45, (vector){3, 0, 0}), 3, 1e-12);
        assert_near(overhang(model, 45, (vector){-1, 0, 0}), 4, 1e-12);
        assert_near(overhang(model, 45, (vector){0}), 0, 0); // Its own up is y.
        tumble_model_destroy(model);
    }
}

static void a_slope_overhangs_only_past_its_own_angle(void **state)
{
    (void)state;
    for (int degrees = 15; degrees < 90; degrees += 15) {
        const float lean = (float)tan(degrees * M_PI / 180);
        shape shape = {0};
        shape_box(&shape, (vector){0, 0, 0}, (vector){1, 2, 1});
        for (size_t i = 0; i < 3 * shape.count; i++)
            shape.triangles[i / 3][i % 3].x += lean * shape.triangles[i / 3][i % 3].z;
        tumble_model *model = shape_model(&shape);
        assert_near(overhang(model, degrees, Z), 0, 0);
        assert_near(overhang(model, degrees - 0.1, Z), 2 / cos(degrees * M_PI / 180), 1e-6);
        tumble_model_destroy(model);
    }
}

static void a_plate_is_thin_on_its_faces_and_then_on_its_edges(void **state)
{
    (void)state;
    for (int variant = 0; variant < 4; variant++) {
        shape shape = {0};
        shape_box(&shape, (vector){0, 0, 0}, (vector){10, 4, 0.5});
        shape_flip(&shape, 0, variant & 1 ? shape.count : 0);
        if (variant & 2)
            turn_and_move(&shape);
        tumble_model *model = shape_model(&shape);
        assert_near(thin(model, 0.5), 0, 0);
        assert_near(thin(model, 0.501), 80, 1e-6);
        assert_near(thin(model, 5), 90, 1e-6);
        assert_near(thin(model, INFINITY), 94, 1e-6);
        tumble_model_destroy(model);
    }
}

// A block with a cavity of 2 by 3, which comes within 0.25 of its top.
static shape block_with_cavity(void)
{
    shape shape = {0};
    shape_box(&shape, (vector){0, 0, 0}, (vector){20, 20, 10});
    shape_box(&shape, (vector){2, 3, 5}, (vector){4, 6, 9.75});
    shape_flip(&shape, 12, 24);
    return shape;
}

static void only_the_part_of_a_large_face_that_is_over_a_cavity_is_thin(void **state)
{
    (void)state;
    for (int variant = 0; variant < 4; variant++) {
        shape shape = block_with_cavity();
        shape_flip(&shape, 0, variant & 1 ? shape.count : 0);
        if (variant & 2)
            turn_and_move(&shape);
        tumble_model *model = shape_model(&shape);
        assert_near(thin(model, 1), 2 * 6, 1e-6);
        assert_near(thin(model, 2.5), 2 * 6 + 2 * 3 * 4.75, 1e-6);
        tumble_model_destroy(model);
    }
}

static void a_wedge_is_thin_toward_its_edge(void **state)
{
    (void)state;
    // It rises by 1 in 10, and is 4 wide.
    const vector a = {0, 0, 0}, b = {10, 0, 0}, c = {10, 0, 1}, d = {0, 4, 0}, e = {10, 4, 0},
                 f = {10, 4, 1};
    shape shape = {0};
    shape_triangle(&shape, a, b, c);
    shape_triangle(&shape, d, f, e);
    shape_quad(&shape, a, d, e, b);
    shape_quad(&shape, a, c, f, d);
    shape_quad(&shape, b, e, f, c);
    tumble_model *model = shape_model(&shape);
    // A strip 3 long on the base and on the slope, and one 0.03 long on each side of its top edge.
    const tumble_check_report report = check(model, (tumble_check_options){.min_wall = 0.3});
    assert_true(report.watertight && !report.inverted_components);
    assert_near(report.thin_area, 2 * 3 * 4 + 2 * 0.03 * 4, 2e-3);
    tumble_model_destroy(model);
}

static void bodies_that_touch_or_overlap_are_one_solid(void **state)
{
    (void)state;
    for (int variant = 0; variant < 3; variant++) {
        shape shape = {0};
        shape_box(&shape, (vector){0, 0, 0}, (vector){10, 10, 10});
        // A label on it, one that is sunk into it, and a fin that is wholly inside.
        const double bottom = variant == 0 ? 10 : variant == 1 ? 9.9 : 5;
        shape_box(&shape, (vector){2, 2, bottom}, (vector){5, 5, bottom + 0.2});
        tumble_model *model = shape_model(&shape);
        // Only the ray from a label's underside gets out.
        assert_near(thin(model, 1), variant == 2 ? 0 : 9, 1e-6);
        tumble_model_destroy(model);
    }
}

static void a_fine_tube_is_thin_all_over_or_nowhere(void **state)
{
    (void)state;
    shape shape = {0};
    shape_torus(&shape, 3, 0.5, 400, 160);
    tumble_model *model = shape_model(&shape);
    const tumble_check_report report = check(model, (tumble_check_options){.min_wall = 1.01});
    assert_near(report.thin_area / report.area, 1, 1e-9);
    assert_near(thin(model, 0.99), 0, 0);
    // A third of the tube faces down by more than 30 degrees.
    assert_near(overhang(model, 30, Z) / report.area, 1.0 / 3, 0.01);
    tumble_model_destroy(model);
}

static void the_rounding_of_a_file_makes_no_thin_wall(void **state)
{
    (void)state;
    for (int decimals = 4; decimals <= 7; decimals++) {
        const double step = pow(10, -decimals);
        shape shape = {0};
        shape_box(&shape, (vector){0, 0, 0}, (vector){20.123457, 13.765431, 7.314159});
        turn_and_move(&shape);
        for (size_t i = 0; i < 3 * shape.count; i++) {
            vector *corner = &shape.triangles[i / 3][i % 3];
            *corner = vector_scale(
                (vector){round(corner->x / step), round(corner->y / step), round(corner->z / step)},
                step);
        }
        tumble_model *model = shape_model(&shape);
        assert_near(thin(model, 1), 0, 0);
        tumble_model_destroy(model);
    }
}

static void a_small_pin_beside_a_large_block_is_still_thin(void **state)
{
    (void)state;
    shape shape = {0};
    shape_box(&shape, (vector){0, 0, 0}, (vector){200, 200, 10});
    shape_box(&shape, (vector){50, 50, 11}, (vector){50.1, 50.1, 12.5});
    tumble_model *model = shape_model(&shape);
    assert_near(thin(model, 1), 4 * 0.1 * 1.5, 1e-9);
    tumble_model_destroy(model);
}

static void a_cone_has_the_same_thin_rim_however_fine_its_slivers(void **state)
{
    (void)state;
    for (int count = 300; count <= 3000; count *= 10) {
        shape shape = {0};
        for (int i = 0; i < count; i++) {
            const double from = 2 * M_PI * i / count, to = 2 * M_PI * ((i + 1) % count) / count;
            const vector a = {10 * cos(from), 10 * sin(from), 0},
                         b = {10 * cos(to), 10 * sin(to), 0};
            shape_triangle(&shape, (vector){0, 0, 0}, b, a);
            shape_triangle(&shape, a, b, (vector){0, 0, 5});
        }
        tumble_model *model = shape_model(&shape);
        // The slope is 1 in 2, so both the base and the side are thin for 2 from the rim.
        const double slant = sqrt(125), inner = 1 - 2 / slant;
        assert_near(thin(model, 1), M_PI * (100 - 64) + M_PI * 10 * slant * (1 - inner * inner),
                    0.2);
        tumble_model_destroy(model);
    }
}

static void a_sheet_has_no_wall(void **state)
{
    (void)state;
    shape shape = {0};
    shape_quad(&shape, (vector){0, 0, 0}, (vector){1, 0, 0}, (vector){1, 1, 0}, (vector){0, 1, 0});
    tumble_model *model = shape_model(&shape);
    assert_near(thin(model, 100), 0, 0);
    tumble_model_destroy(model);
}

// Adds the area of each defect on one face. Each piece of a partly thin face is looked up by its
// centre, as a pixel would be.
static void add_face(double areas[FACE_DEFECT_COUNT], const tumble_attribute *defects, float value,
                     double area)
{
    const uint32_t face = (uint32_t)value / FACE_DEFECT_COUNT;
    if (face == 0)
        areas[(uint32_t)value] += area;
    for (uint32_t i = 0; i < defects->pieces.mesh.elements[TRIANGLES].count; i++) {
        const triangle_frame piece = triangle_frame_of(&defects->pieces.mesh, i);
        const vector center = triangle_point(&piece, 1.0 / 3, 1.0 / 3);
        if (piece.corner.z + 1 == face)
            areas[attribute_defect_at(defects, value, (float)center.x, (float)center.y,
                                      &(uint32_t){0})] +=
                area * vector_length(triangle_cross(&piece));
    }
}

static void measure_defects(double areas[FACE_DEFECT_COUNT], const tumble_attribute *defects,
                            const placement *placement)
{
    const cluster_range range = geometry_clusters(placement->geometry);
    const float *values = placement_attribute(placement, ATTRIBUTE_DEFECT, defects);
    for (const cluster *cluster = range.begin; cluster < range.end; cluster++) {
        for (uint32_t i = 0; i < cluster->element_count; i++) {
            vector corners[3];
            for (uint32_t k = 0; k < 3; k++)
                corners[k] = placement_position(
                    placement, cluster,
                    element_corner(geometry_elements(placement->geometry, cluster)[i], k));
            const vector cross = vector_cross(vector_subtract(corners[1], corners[0]),
                                              vector_subtract(corners[2], corners[0]));
            add_face(areas, defects, values[cluster->first_element + i], vector_length(cross) / 2);
        }
    }
}

static void what_is_painted_is_what_is_reported(void **state)
{
    (void)state;
    shape shape = block_with_cavity();
    shape_next_part(&shape);
    shape_box(&shape, (vector){30, 0, 4}, (vector){32, 2, 6});
    shape_flip(&shape, 24, 36);
    tumble_model *model = shape_model(&shape);
    const tumble_check_options options = {.min_wall = 1,
                                          .overhang = &(tumble_overhang){45, {0, 0, 1}}};
    tumble_check_report report;
    tumble_attribute *defects = tumble_model_map_defects(model, &options, &report, NULL);
    assert_non_null(defects);
    double areas[FACE_DEFECT_COUNT] = {0};
    measure_defects(areas, defects, model->pose.placements);
    assert_near(areas[FACE_THIN], 12, 1e-9);
    assert_near(areas[FACE_OVERHANG], 4, 1e-9); // The cavity's ceiling is thin too.
    assert_near(areas[FACE_INVERTED], 20, 1e-9);
    assert_near(areas[FACE_SOUND], report.area - 36, 1e-9);
    tumble_attribute_destroy(defects);
    tumble_model_destroy(model);
}

static void meaningless_options_are_refused(void **state)
{
    (void)state;
    shape shape = block_with_cavity();
    tumble_model *model = shape_model(&shape);
    const tumble_check_options wrong[] = {
        {.tolerance = NAN},
        {.min_wall = -1},
        {.min_wall = NAN},
        {.overhang = &(tumble_overhang){.max_degrees = 91}},
        {.overhang = &(tumble_overhang){45, {NAN}}},
    };
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        tumble_error error;
        assert_int_equal(tumble_model_check(model, &wrong[i], &(tumble_check_report){0}, NULL),
                         TUMBLE_ERROR_ARGUMENT);
        assert_null(tumble_model_map_defects(model, &wrong[i], NULL, &error));
        assert_int_equal(error.status, TUMBLE_ERROR_ARGUMENT);
    }
    tumble_model_destroy(model);
}

static tumble_deviation compare(const tumble_model *model, const tumble_model *reference)
{
    tumble_deviation deviation, threaded;
    assert_int_equal(tumble_model_measure_deviation(model, reference,
                                                    &(tumble_compare_options){.threads = 1},
                                                    &deviation, NULL),
                     TUMBLE_OK);
    assert_int_equal(tumble_model_measure_deviation(model, reference,
                                                    &(tumble_compare_options){.threads = 5},
                                                    &threaded, NULL),
                     TUMBLE_OK);
    assert_memory_equal(&deviation, &threaded, sizeof deviation);
    return deviation;
}

static tumble_model *box_model(vector low, vector high)
{
    shape shape = {0};
    shape_box(&shape, low, high);
    return shape_model(&shape);
}

static void each_vertex_counts_once_with_its_sign(void **state)
{
    (void)state;
    tumble_model *reference = box_model((vector){0, 0, 0}, (vector){10, 10, 10});
    tumble_model *model = box_model((vector){4, 4, 1}, (vector){6, 6, 13});
    const tumble_deviation deviation = compare(model, reference);
    assert_near(deviation.lowest, -4, 1e-6); // Halfway up the sides.
    assert_near(deviation.highest, 3, 1e-12);
    assert_near(deviation.max, 4, 1e-6);
    assert_near(deviation.mean, 2, 1e-12);
    assert_near(deviation.reverse_max, sqrt(33), 1e-9);
    assert_near(compare(reference, reference).max, 0, 0);

    tumble_attribute *map = tumble_model_map_deviation(model, reference, NULL, NULL, NULL, NULL);
    const geometry *geometry = &model->geometries->view;
    for (uint32_t i = 0; i < geometry->vertex_count; i++)
        assert_near(map->values[i] * sqrt(33),
                    geometry->file.positions[geometry->file.vertex_sources[i]][2] == 13 ? 3 : -1,
                    1e-6);
    tumble_attribute_destroy(map);
    tumble_model_destroy(model);
    tumble_model_destroy(reference);
}

static tumble_model *cloud_model(const float *positions, size_t count)
{
    const tumble_arrays arrays = {.positions = positions, .vertex_count = count};
    return tumble_model_from_arrays(&arrays, NULL, NULL);
}

static void a_cloud_is_as_far_from_a_fine_torus_as_from_the_true_one(void **state)
{
    (void)state;
    enum { COUNT = 3000 };
    static float points[COUNT][3];
    uint64_t seed = 1;
    tumble_deviation expected = {0};
    for (size_t i = 0; i < COUNT; i++) {
        for (int axis = 0; axis < 3; axis++)
            points[i][axis] = (float)random_below(&seed, 10000) / (axis < 2 ? 1000.f : 4000.f) -
                              (axis < 2 ? 5 : 1.25f);
        const vector point = vector_from_floats(points[i]);
        const double distance = hypot(hypot(point.x, point.y) - 3, point.z) - 1;
        expected.lowest = fmin(expected.lowest, distance);
        expected.highest = fmax(expected.highest, distance);
        expected.mean += fabs(distance) / COUNT;
    }
    shape shape = {0};
    shape_torus(&shape, 3, 1, 200, 100);
    tumble_model *torus = shape_model(&shape), *cloud = cloud_model(points[0], COUNT);
    const tumble_deviation deviation = compare(cloud, torus);
    assert_near(deviation.lowest, expected.lowest, 1e-3);
    assert_near(deviation.highest, expected.highest, 1e-3);
    assert_near(deviation.mean, expected.mean, 1e-3);

    const tumble_deviation swapped = compare(torus, cloud);
    assert_near(swapped.reverse_max, deviation.max, 1e-9);
    assert_near(swapped.max, deviation.reverse_max, 1e-9);
    tumble_model_destroy(cloud);
    tumble_model_destroy(torus);
}

static void two_clouds_are_as_far_as_a_search_of_all_pairs_says(void **state)
{
    (void)state;
    enum { COUNT = 700 };
    static float points[2][COUNT][3];
    uint64_t seed = 3;
    for (size_t i = 0; i < 6 * (size_t)COUNT; i++)
        points[i % 2][i / 6][i / 2 % 3] = (float)random_between(&seed, 0, 1 + (double)(i % 2));
    double farthest[2] = {0}, mean = 0;
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < COUNT; i++) {
            double nearest = INFINITY;
            for (size_t k = 0; k < COUNT; k++)
                nearest = fmin(
                    nearest, vector_length(vector_subtract(vector_from_floats(points[side][i]),
                                                           vector_from_floats(points[!side][k]))));
            farthest[side] = fmax(farthest[side], nearest);
            mean += side ? 0 : nearest / COUNT;
        }
    tumble_model *first = cloud_model(points[0][0], COUNT),
                 *second = cloud_model(points[1][0], COUNT);
    const tumble_deviation deviation = compare(first, second);
    assert_near(deviation.max, farthest[0], 1e-12);
    assert_near(deviation.reverse_max, farthest[1], 1e-12);
    assert_near(deviation.mean, mean, 1e-12);
    tumble_model_destroy(first);
    tumble_model_destroy(second);
}

// A square, as a fan about a point, and without a square hole of this size about that point.
static tumble_model *sheet_model(vector hub, double hole)
{
    shape shape = {0};
    const vector corners[4] = {{-9, -9, 0}, {9, -9, 0}, {9, 9, 0}, {-9, 9, 0}};
    for (int i = 0; i < 4; i++) {
        const vector a = corners[i], b = corners[(i + 1) % 4];
        shape_quad(&shape, a, b, vector_add(hub, vector_scale(b, hole / 18)),
                   vector_add(hub, vector_scale(a, hole / 18)));
    }
    return shape_model(&shape);
}

static void a_change_is_found_within_a_face_and_other_triangles_are_no_change(void **state)
{
    (void)state;
    tumble_model *whole = sheet_model((vector){-5, 1, 0}, 0);
    for (int i = 0; i < 6; i++) {
        const double hole = 0.7 * i;
        tumble_model *other = sheet_model((vector){3.1, 2.3, 0}, hole);
        const tumble_deviation deviation = compare(whole, other);
        assert_near(deviation.max, hole / 2, 1e-6);
        assert_near(deviation.reverse_max + deviation.mean, 0, 1e-12);
        assert_near(compare(other, whole).reverse_max, hole / 2, 1e-6);
        tumble_model_destroy(other);
    }
    tumble_model_destroy(whole);
}

// Beyond a sharp edge or tip, a point is behind the planes of some of the nearest triangles.
static void points_around_a_spike_are_all_outside(void **state)
{
    (void)state;
    const vector tip = {0, 0, 0}, base[3] = {{-10, 3, 0}, {-10, -3, 0.5}, {-10, -3, -0.5}};
    shape shape = {0};
    for (int i = 0; i < 3; i++)
        shape_triangle(&shape, tip, base[i], base[(i + 1) % 3]);
    shape_triangle(&shape, base[0], base[2], base[1]);
    enum { COUNT = 2000 };
    static float points[COUNT][3];
    uint64_t seed = 2;
    for (size_t i = 0; i < 3 * (size_t)COUNT; i++)
        points[i / 3][i % 3] = (float)random_below(&seed, 2000) / 1000 + (i % 3 ? -1 : 0.01f);
    tumble_model *spike = shape_model(&shape), *cloud = cloud_model(points[0], COUNT);
    assert_int_equal(check(spike, (tumble_check_options){0}).inverted_components, 0);
    assert_true(compare(cloud, spike).lowest > 0);
    tumble_model_destroy(cloud);
    tumble_model_destroy(spike);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ceiling_overhangs_and_the_base_does_not),
        cmocka_unit_test(a_slope_overhangs_only_past_its_own_angle),
        cmocka_unit_test(a_plate_is_thin_on_its_faces_and_then_on_its_edges),
        cmocka_unit_test(only_the_part_of_a_large_face_that_is_over_a_cavity_is_thin),
        cmocka_unit_test(a_wedge_is_thin_toward_its_edge),
        cmocka_unit_test(bodies_that_touch_or_overlap_are_one_solid),
        cmocka_unit_test(a_fine_tube_is_thin_all_over_or_nowhere),
        cmocka_unit_test(the_rounding_of_a_file_makes_no_thin_wall),
        cmocka_unit_test(a_small_pin_beside_a_large_block_is_still_thin),
        cmocka_unit_test(a_cone_has_the_same_thin_rim_however_fine_its_slivers),
        cmocka_unit_test(a_sheet_has_no_wall),
        cmocka_unit_test(what_is_painted_is_what_is_reported),
        cmocka_unit_test(meaningless_options_are_refused),
        cmocka_unit_test(each_vertex_counts_once_with_its_sign),
        cmocka_unit_test(a_cloud_is_as_far_from_a_fine_torus_as_from_the_true_one),
        cmocka_unit_test(two_clouds_are_as_far_as_a_search_of_all_pairs_says),
        cmocka_unit_test(a_change_is_found_within_a_face_and_other_triangles_are_no_change),
        cmocka_unit_test(points_around_a_spike_are_all_outside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
