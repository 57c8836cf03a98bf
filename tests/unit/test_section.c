#include "model/section.h"
#include "support/random.h"
#include "support/shapes.h"

static const vector low = {0, 0, 0}, high = {2, 2, 2};

// What the loops enclose, by the shoelace formula, so that an overlap counts twice.
static double area_of_cut(const tumble_model *model, const double plane[4], const bool *hidden)
{
    section section = {0};
    assert_true(section_find(&section, &model->pose, plane, hidden));
    double area = 0;
    for (size_t i = 0; i < section.segment_count; i++) {
        const vector *ends = section.segments[i].ends;
        area += vector_dot(section.plane.normal, vector_cross(ends[0], ends[1])) / 2;
    }
    section_free(&section);
    return fabs(area);
}

static void assert_cut(shape *shape, double height, double area)
{
    tumble_model *model = shape_model(shape);
    assert_near(area_of_cut(model, (double[]){0, 0, 1, height}, NULL), area, 1e-5);
    tumble_model_destroy(model);
}

static bool covers(const tumble_model *model, vector point)
{
    section section = {0};
    assert_true(section_find(&section, &model->pose, (double[]){0, 0, 1, point.z}, NULL));
    const bool is_covered = section_covers(&section, point);
    section_free(&section);
    return is_covered;
}

// Its inner and outer walls are regular polygons, and the plane runs through all their vertices.
static void a_tube_stays_hollow_also_inside_out(void **state)
{
    (void)state;
    for (size_t is_flipped = 0; is_flipped < 2; is_flipped++) {
        shape shape = {0};
        shape_torus(&shape, 3, 1, 300, 4);
        shape_flip(&shape, 0, is_flipped * shape.count);
        tumble_model *model = shape_model(&shape);
        const double unit_polygon = 150 * sin(2 * M_PI / 300);
        assert_near(area_of_cut(model, (double[]){0, 0, 1, 0}, NULL), (16 - 4) * unit_polygon,
                    1e-4);
        assert_true(covers(model, (vector){3, 0, 0}));
        assert_false(covers(model, (vector){0, 0, 0}));
        assert_false(covers(model, (vector){-5, 0, 0}));
        tumble_model_destroy(model);
    }
}

static void a_cube_is_cut_through_vertices_edges_and_faces(void **state)
{
    (void)state;
    shape shape = {0};
    shape_box(&shape, (vector){0.1, 0.1, 0.1}, (vector){1.1, 1.1, 1.1});
    tumble_model *model = shape_model(&shape);
    const double cuts[][5] = {
        {1, 1, 1, 1.8, 0.75 * sqrt(3)}, // The hexagon.
        {1, 1, 1, 1.3, sqrt(3) / 2},    // Through three vertices.
        {1, -1, 0, 0, sqrt(2)},         // Through two edges.
        {1, 0, 0, 1.1, 0},              // Along a face, which stays.
        {-1, 0, 0, -0.1, 0},
        {1, 0, 0, 0.1, 1}, // Along a face, which is all that stays.
        {1, 0, 0, 5, 0},
        {1, 0, 0, -5, 0},
        {0, 0, 0, 0, 0},
        {0, 1e200, 0, 0.5e200, 1},
        {0, 1e-200, 0, 0.5e-200, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cuts); i++)
        assert_near(area_of_cut(model, cuts[i], NULL), cuts[i][4], 1e-5);
    tumble_model_destroy(model);
}

static void open_sheets_get_no_cap_and_spoil_none(void **state)
{
    (void)state;
    shape shape = {0};
    shape_box(&shape, low, high);
    shape_remove(&shape, 0);
    assert_cut(&shape, 1, 0);

    shape_quad(&shape, (vector){-1, -1, 0}, low, (vector){0, 0, 2}, (vector){-1, -1, 2});
    shape_box(&shape, low, high);
    shape_quad(&shape, (vector){2, 2, 0}, (vector){3, 3, 0}, (vector){3, 3, 2}, high);
    assert_cut(&shape, 1, 4);
}

static void a_flipped_or_doubled_face_spoils_no_cap(void **state)
{
    (void)state;
    for (size_t face = 0; face < 12; face++)
        for (int fault = 0; fault < 3; fault++) {
            shape shape = {0};
            shape_box(&shape, low, high);
            if (fault != 0)
                shape_repeat(&shape, face);
            if (fault != 1)
                shape_flip(&shape, face, face + 1);
            assert_cut(&shape, 0.7, 4);
        }
}

static void solids_may_touch_and_overlap(void **state)
{
    (void)state;
    shape shape = {0};
    shape_box(&shape, low, high);
    shape_box(&shape, (vector){2, 0, 0}, (vector){4, 2, 2});
    shape_box(&shape, (vector){4, 2, 0}, (vector){6, 4, 2});
    shape_next_part(&shape);
    shape_box(&shape, (vector){1, 1, -1}, (vector){3, 3, 3});
    tumble_model *model = shape_model(&shape);
    assert_near(area_of_cut(model, (double[]){0, 0, 1, 1}, NULL), 16, 1e-5);
    assert_near(area_of_cut(model, (double[]){0, 0, 1, 1}, (bool[]){false, true}), 12, 1e-5);
    assert_true(covers(model, (vector){1.5, 1.5, 1}));
    assert_true(covers(model, (vector){5, 3, 1}));
    assert_false(covers(model, (vector){5, 1, 1}));
    tumble_model_destroy(model);
}

static void any_plane_caps_just_the_inside_of_a_far_off_torus(void **state)
{
    (void)state;
    const vector center = {512345, 5412345, 300};
    shape shape = {0};
    shape_torus(&shape, 3, 1, 90, 40);
    for (size_t i = 0; i < 3 * shape.count; i++)
        shape.triangles[i / 3][i % 3] = vector_add(shape.triangles[i / 3][i % 3], center);
    tumble_model *model = shape_model(&shape);
    section section = {0};
    uint64_t seed = 7;
    for (int i = 0; i < 300; i++) {
        const vector offset = {random_between(&seed, -4, 4), random_between(&seed, -4, 4),
                               random_between(&seed, -1, 1)};
        const vector point = vector_add(center, offset);
        double plane[4] = {random_between(&seed, -1, 1), random_between(&seed, -1, 1),
                           random_between(&seed, -1, 1)};
        plane[3] = vector_dot(vector_from(plane), point);
        assert_true(section_find(&section, &model->pose, plane, NULL));
        const double depth = 1 - hypot(hypot(offset.x, offset.y) - 3, offset.z);
        if (fabs(depth) > 0.01)
            assert_int_equal(section_covers(&section, point), depth > 0);
    }
    section_free(&section);
    tumble_model_destroy(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tube_stays_hollow_also_inside_out),
        cmocka_unit_test(a_cube_is_cut_through_vertices_edges_and_faces),
        cmocka_unit_test(open_sheets_get_no_cap_and_spoil_none),
        cmocka_unit_test(a_flipped_or_doubled_face_spoils_no_cap),
        cmocka_unit_test(solids_may_touch_and_overlap),
        cmocka_unit_test(any_plane_caps_just_the_inside_of_a_far_off_torus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
