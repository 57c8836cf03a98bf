#include "support/loaded.h"
#include "support/random.h"

#include <ctype.h>
#include <stdio.h>

#define FACET(a, b, c)                                                                             \
    "facet normal 0 0 0\nouter loop\nvertex " a "\nvertex " b "\nvertex " c "\nendloop\nendfacet"  \
    "\n"
#define LOWER FACET("0 0 0", "1 0 0", "1 1 0")
#define UPPER FACET("-0 0 0", "1.0e+0 1 0", "0 1 0")

static const float square[][3][3] = {{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}},
                                     {{0, 0, 0}, {1, 1, 0}, {0, 1, 0}}};

static void assert_square(const loaded *loaded)
{
    assert_string_equal(loaded->error.message, "");
    const mesh *mesh = loaded->scene.meshes;
    assert_int_equal(mesh->elements[TRIANGLES].count, 2);
    assert_ptr_equal(loaded_position(loaded, 3), loaded_position(loaded, 0));
    assert_ptr_equal(loaded_position(loaded, 4), loaded_position(loaded, 2));
    for (uint32_t corner = 0; corner < 6; corner++)
        for (int axis = 0; axis < 3; axis++)
            assert_near(loaded_position(loaded, corner)[axis], square[corner / 3][corner % 3][axis],
                        0);
}

static void text_is_read_however_it_is_laid_out(void **state)
{
    (void)state;
    const char *const texts[] = {
        "solid a\n" LOWER UPPER "endsolid a\n",
        "\xef\xbb\xbf\n solid\n\n" LOWER UPPER "end solid",
        LOWER UPPER "endsolid\n",
        "solid vertex 5 5 5\n" LOWER UPPER "endsolid vertex 5 5 5\n",
        "SOLID\rFACET NORMAL NAN NAN NAN\rOUTER LOOP\r\tVERTEX\t0\t0\t0\rVERTEX 1,0 0 0\r"
        "VERTEX 1 1 0\r\nVERTEX 0 1 0\rENDLOOP\rENDFACET\rENDSOLID\r",
        "solid a facet normal 0 0 1 outer loop vertex 0 0 0 vertex 1 0 0 vertex 1 1 0 endloop "
        "endfacet " UPPER "endsolid",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        loaded loaded = load_text("a.stl", texts[i]);
        assert_square(&loaded);
        assert_int_equal(loaded.scene.metadata.warnings.count, 0);
        scene_free(&loaded.scene);
    }
}

static void each_solid_is_a_part(void **state)
{
    (void)state;
    loaded loaded =
        load_text("a.stl", "solid left half \n" LOWER "endsolid\nsolid b\n" UPPER "endsolid\n");
    assert_square(&loaded);
    const mesh_run *runs = loaded.scene.meshes->elements[TRIANGLES].runs;
    assert_string_equal(loaded.scene.metadata.part_names.items[runs[0].part], "left half");
    assert_string_equal(loaded.scene.metadata.part_names.items[runs[1].part], "b");
    assert_int_equal(runs[1].first, 1);
    scene_free(&loaded.scene);
}

static void text_keeps_survey_coordinates(void **state)
{
    (void)state;
    loaded loaded =
        load_text("a.stl", FACET("5400000.01 0 0", "5400000.02 0 0", "0 1 0") "endsolid");
    assert_near(loaded_position(&loaded, 0)[0], 5400000.01, 0);
    assert_near(loaded_position(&loaded, 1)[0], 5400000.02, 0);
    scene_free(&loaded.scene);
}

static void a_broken_facet_is_skipped_alone(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {LOWER FACET("0 0 0", "1 x 0", "2 2 2") UPPER "endsolid", "a.stl:11: a vertex needs three"},
        {LOWER "solid\xc2\xa0name\n" UPPER "endsolid", "a.stl:8: not a statement"},
        {LOWER "outer loop\nvertex 3 3 3\nendloop\n" UPPER "endsolid",
         "a.stl:10: a facet has fewer"},
        {LOWER UPPER "outer loop\nvertex 0 0 0\nvertex 0 0 1\nvertex 0 1 1",
         "a.stl:18: the file ends"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        loaded loaded = load_text("a.stl", cases[i][0]);
        assert_square(&loaded);
        assert_only_warning(&loaded, cases[i][1]);
        scene_free(&loaded.scene);
    }
}

// Only facets in lower case take the short path.
static void the_short_path_reads_what_the_general_one_does(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        char lower[] = "solid 1\n" LOWER UPPER LOWER UPPER "endsolid", upper[sizeof lower];
        for (int change = 0; change < round % 4; change++)
            lower[random_below(&seed, sizeof lower - 1)] = " \n\r\t5e-x"[random_below(&seed, 8)];
        for (size_t i = 0; i < sizeof lower; i++)
            upper[i] = (char)toupper(lower[i]);
        loaded plain = load_text("a.stl", lower), general = load_text("a.stl", upper);
        const uint32_t count = general.scene.meshes->elements[TRIANGLES].count;
        assert_int_equal(plain.scene.meshes->elements[TRIANGLES].count, count);
        for (uint32_t corner = 0; corner < 3 * count; corner++)
            for (int axis = 0; axis < 3; axis++)
                assert_near(loaded_position(&plain, corner)[axis],
                            loaded_position(&general, corner)[axis], 0);
        const string_list *warnings = &general.scene.metadata.warnings;
        assert_int_equal(plain.scene.metadata.warnings.count, warnings->count);
        for (size_t i = 0; i < warnings->count; i++)
            assert_string_equal(plain.scene.metadata.warnings.items[i], warnings->items[i]);
        scene_free(&plain.scene);
        scene_free(&general.scene);
    }
}

static loaded load_named_square(const char *name, const char *header, uint32_t claimed, size_t size)
{
    uint8_t bytes[256] = {0};
    snprintf((char *)bytes, 81, "%-80s", header);
    put_number(bytes + 80, claimed, 4, false);
    for (size_t i = 0; i < 18; i++)
        put_number(bytes + 84 + i / 9 * 50 + 12 + i % 9 * 4,
                   float_bits(square[i / 9][i / 3 % 3][i % 3]), 4, false);
    return load_bytes(name, bytes, size);
}

static loaded load_binary_square(const char *header, uint32_t claimed, size_t size)
{
    return load_named_square("a.STL", header, claimed, size);
}

static void content_outranks_the_extension(void **state)
{
    (void)state;
    const char *const names[] = {"download", "a.obj", "a.ply", "a.stl.txt"};
    for (size_t i = 0; i < 2 * COUNT_OF(names); i++) {
        loaded loaded = i % 2 ? load_named_square(names[i / 2], "", 2, 184)
                              : load_text(names[i / 2], "solid a\n" LOWER UPPER "endsolid\n");
        assert_square(&loaded);
        scene_free(&loaded.scene);
    }
}

static void binary_is_read_whatever_its_header_says(void **state)
{
    (void)state;
    const char *const headers[] = {"", "solid part", "solid a\nfacet normal 0 0 1\nouter loop\n"};
    for (size_t i = 0; i <= COUNT_OF(headers); i++) {
        // The last has a line end after it, as some writers add.
        loaded loaded = i < COUNT_OF(headers) ? load_binary_square(headers[i], 2, 184)
                                              : load_binary_square("solid", 2, 186);
        assert_square(&loaded);
        assert_int_equal(loaded.scene.metadata.warnings.count, 0);
        scene_free(&loaded.scene);
    }
}

static void a_count_that_was_never_filled_in_is_worked_out(void **state)
{
    (void)state;
    loaded loaded = load_binary_square("", 0, 184);
    assert_square(&loaded);
    assert_only_warning(&loaded, "claims 0 triangles");
    scene_free(&loaded.scene);
}

// Enough for several rounds of jobs, with vertices that come back both soon and much later.
static void a_large_binary_file_is_welded_throughout(void **state)
{
    (void)state;
    enum { FACETS = 140001, VERTICES = 50000, SIZE = 84 + 50 * FACETS };
    char *bytes = calloc(SIZE, 1);
    memcpy(bytes + 80, &(uint32_t){FACETS}, 4);
    for (size_t corner = 0; corner < 3 * FACETS; corner++) {
        const size_t vertex = (corner / 3 + corner % 3) % VERTICES;
        const float position[3] = {(float)vertex, (float)(vertex % 2), 0};
        memcpy(bytes + 96 + corner / 3 * 50 + corner % 3 * 12, position, sizeof position);
    }
    loaded loaded = load_bytes("a.stl", bytes, SIZE);
    assert_int_equal(loaded.scene.meshes->position_count, VERTICES);
    for (uint32_t corner = 0; corner < 3 * FACETS; corner++)
        assert_int_equal(loaded_position(&loaded, corner)[0], (corner / 3 + corner % 3) % VERTICES);
    scene_free(&loaded.scene);
    free(bytes);
}

static void a_count_past_the_end_is_refused(void **state)
{
    (void)state;
    assert_refused(load_binary_square("solid", 2, 183), "claims 2 triangles, but the file holds 1");
    assert_refused(load_binary_square("", UINT32_MAX, 184), "claims 4294967295 triangles");
    assert_refused(load_binary_square("", 2, 83), "ends inside its header");
}

static void assert_facet_colors(const char *header, uint16_t first, uint16_t second,
                                const uint32_t expected[2])
{
    uint8_t bytes[84 + 2 * 50] = {[80] = 2};
    memcpy(bytes, header, strlen(header) + 1);
    for (size_t facet = 0; facet < 2; facet++) {
        uint8_t *record = bytes + 84 + 50 * facet;
        for (size_t i = 0; i < 9; i++)
            put_number(record + 12 + 4 * i, float_bits(square[facet][i / 3][i % 3]), 4, false);
        put_number(record + 48, facet ? second : first, 2, false);
    }
    loaded loaded = load_bytes("a.stl", bytes, sizeof bytes);
    const mesh *mesh = loaded.scene.meshes;
    for (uint32_t corner = 0; corner < 6; corner++) {
        const uint32_t position = mesh->elements[TRIANGLES].positions[corner];
        assert_int_equal(mesh->colors ? mesh->colors[position] : 0, expected[corner / 3]);
        assert_near(mesh->positions[position][0], square[corner / 3][corner % 3][0], 0);
    }
    scene_free(&loaded.scene);
}

static void spare_bytes_are_colours_in_either_convention(void **state)
{
    (void)state;
    const char *magics = "part COLOR=\x10\x20\x30\xff";
    assert_facet_colors(magics, 31 | 16 << 5, 0x8000, (uint32_t[]){0xffff8400, 0xff102030});
    assert_facet_colors(magics, 0, 31 << 10, (uint32_t[]){0xff000000, 0xff0000ff});
    assert_facet_colors(magics, 0, 0, (uint32_t[]){0xff102030, 0xff102030});
    assert_facet_colors("part", 0x8000 | 31, 31, (uint32_t[]){0xff0000ff, 0});
    assert_facet_colors("part", 0x2020, 0x2020, (uint32_t[]){0, 0});
}

static void a_concave_loop_keeps_its_outline(void **state)
{
    (void)state;
    loaded loaded = load_text("a.stl", "solid\nouter loop\nvertex 0 0 0\nvertex 2 1 0\n"
                                       "vertex 4 0 0\nvertex 2 3 0\nendloop\nendsolid\n");
    for (uint32_t first = 0; first < 6; first += 3) {
        const double *a = loaded_position(&loaded, first), *b = loaded_position(&loaded, first + 1),
                     *c = loaded_position(&loaded, first + 2);
        assert_near((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]), 4, 0);
    }
    scene_free(&loaded.scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_concave_loop_keeps_its_outline),
        cmocka_unit_test(text_is_read_however_it_is_laid_out),
        cmocka_unit_test(each_solid_is_a_part),
        cmocka_unit_test(text_keeps_survey_coordinates),
        cmocka_unit_test(a_broken_facet_is_skipped_alone),
        cmocka_unit_test(the_short_path_reads_what_the_general_one_does),
        cmocka_unit_test(content_outranks_the_extension),
        cmocka_unit_test(binary_is_read_whatever_its_header_says),
        cmocka_unit_test(a_count_that_was_never_filled_in_is_worked_out),
        cmocka_unit_test(a_large_binary_file_is_welded_throughout),
        cmocka_unit_test(a_count_past_the_end_is_refused),
        cmocka_unit_test(spare_bytes_are_colours_in_either_convention),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
