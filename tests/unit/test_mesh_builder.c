#include "load/mesh_builder.h"
#include "support/test.h"

// A builder that has the six positions of a strip of two unit squares: 0 1 2 below, 3 4 5 above.
typedef struct fixture {
    scene scene;
    mesh mesh;
    tumble_error error;
    reader reader;
    arena arena;
    mesh_builder builder;
    value_range positions;
} fixture;

static value_range add_values(fixture *f, corner_property property, double *values, size_t count,
                              size_t stride)
{
    value_range range;
    assert_true(mesh_builder_add_values(
        &f->builder, property, &(number_array){values, count, NUMBER_FLOAT64}, stride, &range));
    return range;
}

static int set_up(void **state)
{
    fixture *f = *state = memory_zeroed(1, sizeof *f);
    f->reader = (reader){.source.path = "test",
                         .pool = pool_create(1),
                         .arena = &f->arena,
                         .scene = &f->scene,
                         .mesh = &f->mesh,
                         .error = &f->error};
    f->builder = (mesh_builder){.reader = &f->reader, .name = "strip"};
    f->positions =
        add_values(f, CORNER_POSITION, (double[]){0, 0, 1, 0, 2, 0, 0, 1, 1, 1, 2, 1}, 12, 2);
    return 0;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    mesh_builder_free(&f->builder);
    mesh_free(&f->mesh);
    scene_free(&f->scene);
    free(f->reader.smoothing_groups);
    pool_destroy(f->reader.pool);
    free(f);
    return 0;
}

static polygon_batch batch_of(const fixture *f, const int32_t *indices, size_t count, uint32_t size)
{
    return (polygon_batch){.count = count,
                           .size = size,
                           .inputs[CORNER_POSITION] = {.values = f->positions,
                                                       .indices = indices,
                                                       .index_count = count * size}};
}

static const int32_t squares[] = {0, 1, 4, 3, 1, 2, 5, 4};

#define assert_indices(actual, ...)                                                                \
    assert_memory_equal(actual, ((uint32_t[]){__VA_ARGS__}), sizeof((uint32_t[]){__VA_ARGS__}))

static void test_each_mapping_reaches_its_corners(void **state)
{
    fixture *f = *state;
    polygon_batch batch = batch_of(f, squares, 2, 4);
    batch.inputs[CORNER_NORMAL] =
        (corner_input){.values = add_values(f, CORNER_NORMAL, (double[]){0, 0, 1, 0, 1, 1}, 6, 3),
                       .mapping = PER_POLYGON};
    batch.inputs[CORNER_TEXCOORD] =
        (corner_input){.values = add_values(f, CORNER_TEXCOORD, (double[]){0, 0, 1, 1}, 4, 2),
                       .mapping = PER_POSITION,
                       .indices = (int32_t[]){0, 1, -1, 1, 0},
                       .index_count = 5};
    batch.materials = (uint32_t[]){7, 9};
    batch.smoothing_groups = (uint32_t[]){1, 2};
    assert_true(mesh_builder_add_polygons(&f->builder, &batch) && mesh_builder_finish(&f->builder));
    const mesh_elements *triangles = &f->mesh.elements[TRIANGLES];
    assert_indices(triangles->positions, 0, 1, 4, 0, 4, 3, 1, 2, 5, 1, 5, 4);
    assert_indices(triangles->normals, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1);
    assert_indices(triangles->texcoords, 0, 1, 0, 0, 0, 1, 1, MESH_NO_INDEX, MESH_NO_INDEX);
    assert_indices(triangles->runs, 0, 7, 0, 2, 9, 0);
    assert_indices(f->reader.smoothing_groups, 1, 1, 2, 2);
}

static void test_strips_keep_their_winding_and_lack_what_they_lack(void **state)
{
    fixture *f = *state;
    polygon_batch strip = batch_of(f, (int32_t[]){3, 0, 4, 1, 5, 2}, 1, 6);
    strip.shape = SHAPE_TRIANGLE_STRIP;
    polygon_batch lines = batch_of(f, (int32_t[]){0, 1, 2}, 1, 3);
    lines.shape = SHAPE_LINE_STRIP;
    polygon_batch lit = batch_of(f, squares, 1, 3);
    lit.inputs[CORNER_NORMAL] = (corner_input){
        .values = add_values(f, CORNER_NORMAL, (double[]){0, 0, 1}, 3, 3), .mapping = PER_BATCH};
    assert_true(mesh_builder_add_polygons(&f->builder, &strip) &&
                mesh_builder_add_polygons(&f->builder, &lines) &&
                mesh_builder_add_polygons(&f->builder, &lit) && mesh_builder_finish(&f->builder));
    assert_indices(f->mesh.elements[TRIANGLES].positions, 3, 0, 4, 4, 0, 1, 4, 1, 5, 5, 1, 2);
    assert_indices(f->mesh.elements[TRIANGLES].normals + 11, MESH_NO_INDEX, 0, 0, 0);
    assert_indices(f->mesh.elements[LINES].positions, 0, 1, 1, 2);
    assert_indices(f->mesh.elements[LINES].normals, MESH_NO_INDEX, MESH_NO_INDEX);
}

static void test_a_bad_polygon_costs_only_itself(void **state)
{
    fixture *f = *state;
    polygon_batch batch = batch_of(f, (int32_t[]){0, 1, 6, 0, 1, 4, 5, 2}, 4, 2);
    batch.sizes = (int32_t[]){3, 3, 1, -5};
    assert_true(mesh_builder_add_polygons(&f->builder, &batch) && mesh_builder_finish(&f->builder));
    assert_int_equal(f->mesh.elements[TRIANGLES].count, 1);
    assert_int_equal(f->mesh.elements[POINTS].count, 1);
    assert_non_null(strstr(f->scene.metadata.warnings.items[0], "skipped 2 of the faces"));
}

static void test_repeated_positions_keep_their_deformation(void **state)
{
    fixture *f = *state;
    deformation *deformation = &f->mesh.deformation;
    *deformation = (struct deformation){.influences = memory_zeroed(6, sizeof(influence)),
                                        .influence_count = 1,
                                        .deltas = memory_zeroed(6, sizeof(morph_delta)),
                                        .first_deltas = memory_zeroed(7, sizeof(uint32_t))};
    for (uint32_t i = 0; i < 6; i++) {
        deformation->influences[i].joint = deformation->deltas[i].target = i;
        deformation->first_deltas[i + 1] = i + 1;
    }
    polygon_batch batch = batch_of(f, squares, 2, 4);
    batch.inputs[CORNER_COLOR] =
        (corner_input){.values = add_values(f, CORNER_COLOR, (double[]){1, 0, 0, 0, 0, 1}, 6, 3),
                       .mapping = PER_POLYGON};
    double places[8] = {0, 1, 2, 3, 4, 5, 6, 7};
    batch.inputs[CORNER_SECOND_TEXCOORD].values =
        add_values(f, CORNER_SECOND_TEXCOORD, places, 8, 1);
    assert_true(mesh_builder_add_polygons(&f->builder, &batch) && mesh_builder_finish(&f->builder));
    assert_int_equal(f->mesh.position_count, 8);
    const uint32_t fan_corners[12] = {0, 1, 2, 0, 2, 3, 4, 5, 6, 4, 6, 7};
    for (size_t i = 0; i < 12; i++) {
        const uint32_t at = f->mesh.elements[TRIANGLES].positions[i];
        const int32_t original = squares[fan_corners[i]];
        assert_int_equal(f->mesh.colors[at], i < 6 ? 0xffff0000 : 0xff0000ff);
        assert_near(f->mesh.second_texcoords[at][0], fan_corners[i], 0);
        assert_near(f->mesh.positions[at][0], original % 3, 0);
        assert_int_equal(deformation->influences[at].joint, original);
        assert_int_equal(deformation->deltas[deformation->first_deltas[at]].target, original);
    }
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(test_each_mapping_reaches_its_corners),
        TEST(test_strips_keep_their_winding_and_lack_what_they_lack),
        TEST(test_a_bad_polygon_costs_only_itself),
        TEST(test_repeated_positions_keep_their_deformation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
