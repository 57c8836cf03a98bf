#include "support/random.h"
#include "support/shapes.h"

#include <tumble/tumble.h>

static tumble_model *make_torus(const double *transform)
{
    shape torus = {0};
    shape_torus(&torus, 1, 0.3, 40, 20);
    uint32_t *indices = memory_sequence(3 * torus.count);
    const tumble_arrays arrays = {.double_positions = &torus.triangles[0][0].x,
                                  .vertex_count = 3 * torus.count,
                                  .indices = indices,
                                  .triangle_count = torus.count};
    tumble_model *model =
        tumble_model_from_arrays(&arrays, &(tumble_load_options){.transform = transform}, NULL);
    free(indices);
    free(torus.triangles);
    return model;
}

static void the_bounds_are_those_of_the_moved_vertices(void **state)
{
    (void)state;
    enum { COUNT = 20 };
    tumble_model *torus = make_torus(NULL);
    tumble_scene *scene = tumble_scene_create(NULL, NULL);
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(tumble_scene_set_object(scene, i, &(tumble_object){.model = torus}, NULL),
                         0);
    uint64_t seed = 3;
    for (int frame = 0; frame < 5; frame++) {
        double transforms[COUNT][12];
        tumble_bounds expected = bounds_empty();
        for (size_t i = 0; i < COUNT; i++) {
            for (int k = 0; k < 12; k++)
                transforms[i][k] = random_between(&seed, -2, 2);
            tumble_model *moved = make_torus(transforms[i]);
            bounds_add_box(&expected, moved->pose.bounds.min, moved->pose.bounds.max);
            tumble_model_destroy(moved);
        }
        assert_int_equal(tumble_scene_move(scene, 0, COUNT, *transforms, NULL), TUMBLE_OK);
        const tumble_model *model = tumble_scene_model(scene, NULL);
        const tumble_bounds bounds = tumble_model_bounds(model);
        for (int axis = 0; axis < 3; axis++)
            assert_true(fabs(bounds.min[axis] - expected.min[axis]) < 1e-4 &&
                        fabs(bounds.max[axis] - expected.max[axis]) < 1e-4);
        assert_ptr_equal(model->pose.placements[COUNT - 1].geometry, &torus->geometries->view);
        assert_int_equal(tumble_model_triangle_count(model), COUNT * 1600);
    }
    tumble_scene_destroy(scene);
    tumble_model_destroy(torus);
}

static void picking_and_checking_see_the_objects_that_show(void **state)
{
    (void)state;
    tumble_model *torus = make_torus(NULL);
    tumble_scene *scene = tumble_scene_create(NULL, NULL);
    const double raised[12] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 2};
    tumble_object objects[2] = {{.model = torus}, {torus, raised, .color = 0xffff0000}};
    const tumble_ray ray = {{1, 0.01, 9}, .direction = {0, 0, -1}};
    for (size_t shown = 3; shown-- > 0;) {
        for (size_t i = 0; i < 2; i++) {
            objects[i].is_hidden = i >= shown;
            assert_int_equal(tumble_scene_set_object(scene, i, &objects[i], NULL), TUMBLE_OK);
        }
        const tumble_model *model = tumble_scene_model(scene, NULL);
        tumble_hit hit;
        assert_int_equal(tumble_model_pick(model, NULL, &ray, &hit), TUMBLE_OK);
        assert_int_equal(hit.is_hit ? hit.object + 1 : 0, shown);
        tumble_check_report report;
        assert_int_equal(tumble_model_check(model, NULL, &report, NULL), TUMBLE_OK);
        assert_int_equal(report.components, shown);
        tumble_detail *detail = tumble_detail_create(model, NULL, NULL);
        assert_true(detail && !tumble_detail_has_levels(detail));
        tumble_detail_destroy(detail);
    }
    tumble_scene_destroy(scene);
    tumble_model_destroy(torus);
}

static void wrong_arguments_change_nothing(void **state)
{
    (void)state;
    tumble_model *torus = make_torus(NULL);
    assert_null(tumble_scene_create((const double[3]){0}, NULL));
    tumble_scene *scene = tumble_scene_create((const double[3]){0, 0, 2}, NULL);
    const tumble_model *own = tumble_scene_model(scene, NULL);
    const double bad[12] = {NAN};
    const tumble_status statuses[] = {
        tumble_scene_set_object(NULL, 0, &(tumble_object){.model = torus}, NULL),
        tumble_scene_set_object(scene, 0, &(tumble_object){0}, NULL),
        tumble_scene_set_object(scene, 1, &(tumble_object){.model = torus}, NULL),
        tumble_scene_set_object(scene, 0, &(tumble_object){.model = own}, NULL),
        tumble_scene_set_object(scene, 0, &(tumble_object){torus, .transform = bad}, NULL),
        tumble_scene_move(scene, 0, 1, (const double[12]){0}, NULL),
        tumble_scene_set_light(scene, 0, &(tumble_light){0}, NULL),
        tumble_scene_set_light(scene, 0, &(tumble_light){TUMBLE_LIGHT_POINT, .intensity = -1},
                               NULL),
        tumble_scene_set_light(scene, 0, &(tumble_light){TUMBLE_LIGHT_SPOT, .direction = {1}},
                               NULL),
    };
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        assert_int_equal(statuses[i], TUMBLE_ERROR_ARGUMENT);
    assert_int_equal(tumble_scene_object_count(scene) + tumble_scene_light_count(scene), 0);
    assert_null(tumble_pose_create(own, NULL, NULL));
    double up[3];
    tumble_model_up(own, up);
    assert_true(up[2] == 1);
    tumble_scene_destroy(scene);
    tumble_model_destroy(torus);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bounds_are_those_of_the_moved_vertices),
        cmocka_unit_test(picking_and_checking_see_the_objects_that_show),
        cmocka_unit_test(wrong_arguments_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
