// What the public headers promise of arguments, errors and warnings.
#include "os/memory.h"
#include "support/test.h"

#include <math.h>
#include <string.h>
#include <tumble/tumble.h>

#define TRIANGLE "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
#define GLTF_POINT(in_primitive, in_root)                                                          \
    "{\"asset\":{\"version\":\"2.0\"},"                                                            \
    "\"buffers\":[{\"byteLength\":12,\"uri\":\"data:;base64,AAAAAAAAAAAAAAAA\"}],"                 \
    "\"bufferViews\":[{\"buffer\":0,\"byteLength\":12}],"                                          \
    "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":1,\"type\":\"VEC3\"}],"     \
    "\"meshes\":[{\"primitives\":[{\"mode\":0,\"attributes\":{\"POSITION\":0}" in_primitive        \
    "}]}]" in_root "}"

static tumble_memory_file text_file(const char *name, const char *text)
{
    return (tumble_memory_file){name, text, strlen(text)};
}

static void assert_refused(const void *made, tumble_error *error)
{
    assert_null(made);
    assert_int_equal(error->status, TUMBLE_ERROR_ARGUMENT);
    *error = (tumble_error){0};
}

static void loading_refuses_meaningless_arguments(void **state)
{
    (void)state;
    const tumble_memory_file file = text_file("a.obj", TRIANGLE);
    const tumble_memory_file unnamed = {NULL, "", 0}, without_bytes = {"a.obj", NULL, 1};
    const tumble_load_options bad_options[] = {
        {.memory_files = &file, .memory_file_count = 1, .flags = 1ull << 40},
        {.flags = TUMBLE_LOAD_SKIP_TEXTURES | TUMBLE_LOAD_DECODE_TEXTURES},
        {.memory_files = NULL, .memory_file_count = 1},
        {.memory_files = &unnamed, .memory_file_count = 1},
        {.memory_files = &without_bytes, .memory_file_count = 1},
    };
    tumble_arrays arrays = {.positions = (const float[]){0, 0, 0}, .vertex_count = 1};
    tumble_error error = {0};
    for (size_t i = 0; i < COUNT_OF(bad_options); i++) {
        assert_refused(tumble_model_load("a.obj", &bad_options[i], &error), &error);
        assert_refused(tumble_model_from_arrays(&arrays, &bad_options[i], &error), &error);
    }
    assert_refused(tumble_model_load(NULL, NULL, &error), &error);
    assert_refused(tumble_model_load_all(NULL, 1, NULL, &error), &error);
    assert_refused(tumble_model_from_arrays(NULL, NULL, &error), &error);
    arrays.vertex_count = 0;
    assert_refused(tumble_model_from_arrays(&arrays, NULL, &error), &error);
    assert_null(tumble_model_from_arrays(&arrays, NULL, NULL));
}

static tumble_model *load_triangle(void)
{
    const tumble_memory_file file = text_file("a.obj", TRIANGLE);
    const tumble_load_options options = {.memory_files = &file, .memory_file_count = 1};
    tumble_model *model = tumble_model_load("a.obj", &options, NULL);
    assert_non_null(model);
    return model;
}

static void assert_not_drawn(tumble_renderer *renderer, const tumble_model *model,
                             const tumble_camera *camera, const tumble_look *look,
                             const tumble_image *image, const char *words)
{
    assert_int_equal(tumble_render(renderer, model, camera, look, image), TUMBLE_ERROR_ARGUMENT);
    const tumble_error *error = tumble_renderer_error(renderer);
    assert_int_equal(error->status, TUMBLE_ERROR_ARGUMENT);
    if (!strstr(error->message, words))
        fail_msg("'%s' is not in: %s", words, error->message);
}

static void drawing_says_which_argument_is_meaningless(void **state)
{
    (void)state;
    tumble_error error = {0};
    assert_null(tumble_renderer_create(&(tumble_renderer_options){.cpu = 99}, &error));
    assert_int_equal(error.status, TUMBLE_ERROR_UNSUPPORTED);

    tumble_renderer *renderer = tumble_renderer_create(NULL, NULL);
    tumble_model *model = load_triangle();
    const tumble_camera camera = tumble_camera_framing(tumble_model_bounds(model), 1);
    uint32_t pixel;
    const tumble_image image = {.pixels = &pixel, .width = 1, .height = 1};
    assert_not_drawn(NULL, model, &camera, NULL, &image, "renderer is NULL");
    assert_not_drawn(renderer, NULL, &camera, NULL, &image, "model is NULL");
    assert_not_drawn(renderer, model, NULL, NULL, &image, "camera is NULL");
    assert_not_drawn(renderer, model, &camera, NULL, NULL, "image is NULL");
    assert_not_drawn(renderer, model, &camera, NULL, &(tumble_image){.width = 1, .height = 1},
                     "no pixels and no other array");
    assert_int_equal(tumble_render_step(renderer, model, &camera, NULL, &image, NULL),
                     TUMBLE_ERROR_ARGUMENT);

    tumble_camera bad_camera = camera;
    tumble_image bad_image = image;
    tumble_look bad_look = {0};
    bad_camera.orientation[3] += 1;
    bad_image.width = 0;
    bad_look.cull = 99;
    assert_not_drawn(renderer, model, &bad_camera, NULL, &image, "unit quaternion");
    assert_not_drawn(renderer, model, &camera, NULL, &bad_image, "image");
    assert_not_drawn(renderer, model, &camera, &bad_look, &image, "no culling 99");

    assert_int_equal(tumble_render(renderer, model, &camera, NULL, &image), TUMBLE_OK);
    assert_int_equal(tumble_renderer_error(renderer)->status, TUMBLE_OK);
    assert_string_equal(tumble_renderer_error(renderer)->message, "");
    tumble_model_destroy(model);
    tumble_renderer_destroy(renderer);
}

static void inspecting_refuses_meaningless_arguments(void **state)
{
    (void)state;
    tumble_model *model = load_triangle();
    tumble_error error = {0};
    tumble_check_report report;
    const tumble_check_options bad_check = {.min_wall = -1};
    assert_int_equal(tumble_model_check(model, NULL, &report, NULL), TUMBLE_OK);
    assert_int_equal(tumble_model_check(NULL, NULL, &report, NULL), TUMBLE_ERROR_ARGUMENT);
    assert_int_equal(tumble_model_check(model, NULL, NULL, NULL), TUMBLE_ERROR_ARGUMENT);
    assert_int_equal(tumble_model_check(model, &bad_check, &report, NULL), TUMBLE_ERROR_ARGUMENT);
    assert_refused(tumble_model_map_defects(NULL, NULL, NULL, &error), &error);
    assert_refused(tumble_model_map_defects(model, &bad_check, NULL, &error), &error);

    tumble_deviation deviation;
    const struct {
        const tumble_model *model, *reference;
        tumble_compare_options options;
    } bad[] = {{NULL, model, {0}}, {model, NULL, {0}}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        const tumble_model *first = bad[i].model, *second = bad[i].reference;
        assert_int_equal(
            tumble_model_measure_deviation(first, second, &bad[i].options, &deviation, &error),
            TUMBLE_ERROR_ARGUMENT);
        assert_refused(NULL, &error);
        assert_refused(
            tumble_model_map_deviation(first, second, &bad[i].options, NULL, NULL, &error), &error);
    }
    const tumble_image flat = {.pixels = &(uint32_t){0}, .width = 1, .height = 1};
    assert_int_equal(tumble_render_removed(NULL, model, model, &(tumble_camera){0},
                                           &(tumble_look){0}, &flat, &error),
                     TUMBLE_ERROR_ARGUMENT);
    assert_refused(NULL, &error);
    assert_int_equal(tumble_model_measure_deviation(model, model, NULL, NULL, &error),
                     TUMBLE_ERROR_ARGUMENT);
    assert_refused(NULL, &error);
    tumble_model_destroy(model);
}

static void picking_refuses_meaningless_arguments(void **state)
{
    (void)state;
    tumble_model *model = load_triangle();
    const tumble_ray ray = {.origin = {0.25, 0.25, 2}, .direction = {0, 0, -5}};
    tumble_hit hit;
    assert_int_equal(tumble_model_pick(model, NULL, &ray, &hit), TUMBLE_OK);
    assert_true(hit.is_hit && fabs(hit.distance - 2) < 1e-6);
    assert_int_equal(tumble_model_pick(NULL, NULL, &ray, &hit), TUMBLE_ERROR_ARGUMENT);
    assert_int_equal(tumble_model_pick(model, NULL, NULL, &hit), TUMBLE_ERROR_ARGUMENT);
    assert_int_equal(tumble_model_pick(model, NULL, &ray, NULL), TUMBLE_ERROR_ARGUMENT);
    assert_int_equal(tumble_model_pick(model, &(tumble_look){.cull = 99}, &ray, &hit),
                     TUMBLE_ERROR_ARGUMENT);
    const tumble_ray bad_rays[] = {
        {.direction = {0, 0, -1}, .radius = -1},
        {.direction = {0, NAN, -1}},
        tumble_camera_ray(NULL, 1, 1, 0.5, 0.5, 0),
    };
    for (size_t i = 0; i < COUNT_OF(bad_rays); i++)
        assert_int_equal(tumble_model_pick(model, NULL, &bad_rays[i], &hit), TUMBLE_ERROR_ARGUMENT);
    tumble_model_destroy(model);
}

static void the_default_view_has_the_models_own_up(void **state)
{
    (void)state;
    const tumble_memory_file file = text_file("a.xyz", "0 0 1\n2 0 1\n0 4 7\n");
    const tumble_load_options options = {.memory_files = &file, .memory_file_count = 1};
    tumble_model *model = tumble_model_load("a.xyz", &options, NULL);
    const tumble_camera camera = tumble_camera_framing_model(model, 1);
    double eye[3];
    tumble_camera_eye(&camera, eye);
    assert_near(camera.up[2], 1, 0);
    assert_near((eye[2] - camera.target[2]) / camera.distance, sin(25 * M_PI / 180), 1e-12);
    tumble_model_destroy(model);
}

static void getters_take_null_and_any_index(void **state)
{
    (void)state;
    assert_true(tumble_model_bounds(NULL).max[0] == 0);
    size_t (*const counts[])(const tumble_model *) = {
        tumble_model_triangle_count, tumble_model_line_count,     tumble_model_point_count,
        tumble_model_part_count,     tumble_model_material_count, tumble_model_texture_count,
        tumble_model_warning_count,  tumble_model_variant_count,
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        assert_int_equal(counts[i](NULL), 0);
    const tumble_arrays arrays = {.positions = (const float[]){0, 0, 0}, .vertex_count = 1};
    tumble_model *models[] = {NULL, tumble_model_from_arrays(&arrays, NULL, NULL)};
    assert_non_null(models[1]);
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        assert_string_equal(tumble_model_part(models[i], i).name, "");
        assert_string_equal(tumble_model_material(models[i], i).name, "");
        assert_string_equal(tumble_model_texture(models[i], 0).name, "");
        assert_string_equal(tumble_model_variant(models[i], 0), "");
        assert_int_equal(tumble_model_unit(models[i]), TUMBLE_UNIT_NONE);
        double up[3];
        tumble_model_up(models[i], up);
        assert_true(up[1] == 1);
        assert_string_equal(tumble_model_warning(models[i], 0), "");
        assert_int_equal(tumble_model_warning_code(models[i], 0), TUMBLE_WARNING_NONE);
        tumble_model_destroy(models[i]);
    }
}

static void each_warning_has_its_code_across_several_files(void **state)
{
    (void)state;
    static const struct {
        const char *name, *text;
        tumble_warning_code code;
    } cases[] = {
        {"syntax.obj", TRIANGLE "nonsense\n", TUMBLE_WARNING_SYNTAX},
        {"index.obj", TRIANGLE "f 1 2 9\n", TUMBLE_WARNING_BAD_INDEX},
        {"face.obj", TRIANGLE "f 1 2\n", TUMBLE_WARNING_BAD_GEOMETRY},
        {"missing.obj", "mtllib lost.mtl\n" TRIANGLE, TUMBLE_WARNING_MISSING_FILE},
        {"a.obj", "mtllib lost.mtl\n" TRIANGLE, TUMBLE_WARNING_SUBSTITUTED_FILE},
        {"image.obj", "mtllib a.mtl\nusemtl m\n" TRIANGLE, TUMBLE_WARNING_UNREADABLE_FILE},
        {"material.obj", "mtllib a.mtl\nusemtl x\n" TRIANGLE, TUMBLE_WARNING_MATERIAL},
        {"curve.obj", "v 0 0 0\ncurv 0 1 1 1\n", TUMBLE_WARNING_UNSUPPORTED},
        {"short.stl",
         "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\n"
         "endloop\nendfacet\n",
         TUMBLE_WARNING_TRUNCATED},
        {"index.ply",
         "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
         "property float z\nelement face 2\nproperty list uchar int vertex_indices\nend_header\n"
         "0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n3 0 1 9\n",
         TUMBLE_WARNING_BAD_INDEX},
        {"index.gltf", GLTF_POINT(",\"material\":7", ""), TUMBLE_WARNING_BAD_INDEX},
        {"extension.gltf", GLTF_POINT("", ",\"extensionsRequired\":[\"ACME_shape\"]"),
         TUMBLE_WARNING_UNSUPPORTED},
    };
    tumble_memory_file files[COUNT_OF(cases) + 1] = {text_file("a.mtl", "newmtl m\nmap_Kd a.mtl")};
    const char *names[COUNT_OF(cases)];
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        files[i + 1] = text_file(names[i] = cases[i].name, cases[i].text);
    const tumble_load_options options = {.memory_files = files,
                                         .memory_file_count = COUNT_OF(files)};
    tumble_model *model = tumble_model_load_all(names, COUNT_OF(names), &options, NULL);
    assert_int_equal(tumble_model_warning_count(model), COUNT_OF(cases));
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (tumble_model_warning_code(model, i) != cases[i].code)
            fail_msg("the wrong code for: %s", tumble_model_warning(model, i));
    tumble_model_destroy(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loading_refuses_meaningless_arguments),
        cmocka_unit_test(drawing_says_which_argument_is_meaningless),
        cmocka_unit_test(inspecting_refuses_meaningless_arguments),
        cmocka_unit_test(picking_refuses_meaningless_arguments),
        cmocka_unit_test(the_default_view_has_the_models_own_up),
        cmocka_unit_test(getters_take_null_and_any_index),
        cmocka_unit_test(each_warning_has_its_code_across_several_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
