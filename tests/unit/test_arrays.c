#include "model/model.h"
#include "support/test.h"

#include <string.h>

static const float positions[] = {0, 0, 0, 2, 0, 0, 2, 1, 0, 0, 1, 0, 9, 9, 9};
static const uint32_t indices[] = {0, 1, 2, 0, 2, 3};
static const tumble_arrays square = {
    .positions = positions, .vertex_count = 5, .indices = indices, .triangle_count = 2};

static void triangles_get_normals_and_the_transform(void **state)
{
    (void)state;
    const double transform[12] = {1, 0, 0, 10, 0, 3, 0, 0, 0, 0, 1, 0};
    tumble_model *model =
        tumble_model_from_arrays(&square, &(tumble_load_options){.transform = transform}, NULL);
    const tumble_bounds bounds = tumble_model_bounds(model), expected = {{10, 0, 0}, {12, 3, 0}};
    assert_memory_equal(&bounds, &expected, sizeof bounds);
    assert_int_equal(tumble_model_triangle_count(model), 2);
    assert_int_equal(tumble_model_warning_count(model), 0);
    assert_int_equal(model->geometries->vertices[0].normal, 511 << 20);
    tumble_model_destroy(model);
}

static void without_indices_it_is_a_colored_cloud(void **state)
{
    (void)state;
    const uint32_t black[5] = {0};
    const tumble_arrays arrays = {.positions = positions, .colors = black, .vertex_count = 5};
    tumble_model *model = tumble_model_from_arrays(&arrays, NULL, NULL);
    assert_int_equal(tumble_model_point_count(model), 5);
    assert_int_equal(model->geometries->attributes[0].color, 0xff000000);
    tumble_model_destroy(model);
}

static void the_texture_is_copied(void **state)
{
    (void)state;
    uint32_t texel = 0xff123456;
    tumble_arrays arrays = square;
    arrays.texcoords = positions;
    arrays.texture = &texel;
    arrays.texture_width = arrays.texture_height = 1;
    tumble_model *model = tumble_model_from_arrays(&arrays, NULL, NULL);
    texel = 0;
    assert_int_equal(
        mipmap_texel(
            texture_mipmap(model->scene.metadata.materials[0].maps[MAP_BASE_COLOR].texture), 0, 0,
            0),
        0xff123456);
    assert_true(model->geometries->elements[0] & ELEMENT_HAS_TEXCOORDS);
    tumble_model_destroy(model);
}

static void meaningless_arrays_are_refused(void **state)
{
    (void)state;
    const struct {
        tumble_arrays arrays;
        tumble_status status;
        const char *cause;
    } cases[] = {
        {{.vertex_count = 3}, TUMBLE_ERROR_ARGUMENT, "no positions"},
        {{positions, .vertex_count = 3, .triangle_count = 1}, TUMBLE_ERROR_ARGUMENT, "no indices"},
        {{positions, .vertex_count = 3, indices, 2},
         TUMBLE_ERROR_ARGUMENT,
         "triangle 1 names vertex 3"},
        {{positions, .vertex_count = SIZE_MAX}, TUMBLE_ERROR_LIMIT, "vertices"},
        {{positions, .vertex_count = 3, .texture = indices}, TUMBLE_ERROR_ARGUMENT, "no size"},
        {{positions, .vertex_count = 3, .texture = indices, 1, 1 << 20},
         TUMBLE_ERROR_LIMIT,
         "texture"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        tumble_error error;
        assert_null(tumble_model_from_arrays(&cases[i].arrays, NULL, &error));
        assert_int_equal(error.status, cases[i].status);
        assert_non_null(strstr(error.message, cases[i].cause));
    }
    assert_null(tumble_model_from_arrays(NULL, NULL, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(triangles_get_normals_and_the_transform),
        cmocka_unit_test(without_indices_it_is_a_colored_cloud),
        cmocka_unit_test(the_texture_is_copied),
        cmocka_unit_test(meaningless_arrays_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
