#include "support/loaded.h"

#include <stdio.h>

#define XYZ "property float x\nproperty float y\nproperty float z\n"
#define RGB(type) "property " type " red\nproperty " type " green\nproperty " type " blue\n"
#define CORNERS "property list uchar int vertex_indices\n"
#define SQUARE_HEADER "element vertex 4\n" XYZ
#define SQUARE_BODY "f0 f0 f0\nf1 f0 f0\nf1 f1 f0\nf0 f1 f0\n"

static const char *const encodings[] = {"ascii", "binary_little_endian", "binary_big_endian"};

// Each number of `body` follows the letter of its type: b, s and i for whole numbers of 1, 2 and 4
// bytes, and f and d for real ones.
static size_t encode(uint8_t *bytes, const char *body, const char *encoding)
{
    size_t size = 0;
    for (char *end; *body; body = end + 1) {
        const double value = strtod(body + 1, &end);
        if (strcmp(encoding, "ascii") == 0) {
            memcpy(bytes + size, body + 1, (size_t)(end - body));
            size += (size_t)(end - body);
            continue;
        }
        uint64_t bits = *body == 'f' ? float_bits((float)value) : (uint64_t)(int64_t)value;
        if (*body == 'd')
            memcpy(&bits, &value, sizeof bits);
        const size_t width = *body == 'b' ? 1 : *body == 's' ? 2 : *body == 'd' ? 8 : 4;
        put_number(bytes + size, bits, width, strstr(encoding, "big") != NULL);
        size += width;
    }
    return size;
}

// The state is the encoding.
static loaded load_ply(void **state, const char *header, const char *body)
{
    uint8_t bytes[4096];
    const int size =
        sprintf((char *)bytes, "ply\nformat %s 1.0\n%send_header\n", (const char *)*state, header);
    return load_bytes("a.ply", bytes, (size_t)size + encode(bytes + size, body, *state));
}

static loaded load_clean_ply(void **state, const char *header, const char *body)
{
    const loaded loaded = load_ply(state, header, body);
    const string_list *warnings = &loaded.scene.metadata.warnings;
    assert_string_equal(warnings->count ? warnings->items[0] : loaded.error.message, "");
    return loaded;
}

static void assert_elements(const loaded *loaded, element_kind kind, const char *digits)
{
    const mesh_elements *elements = &loaded->scene.meshes->elements[kind];
    assert_int_equal(elements->count * corner_count(kind), strlen(digits));
    for (size_t i = 0; digits[i]; i++)
        assert_int_equal(elements->positions[i], digits[i] - '0');
}

static void unknown_elements_and_properties_are_stepped_over(void **state)
{
    loaded loaded = load_clean_ply(
        state,
        "obj_info a\nelement camera 1\nproperty list short double x\nelement nothing 0\n"
        "element face 1\nproperty char flags\nproperty list int ushort vertex_index\n"
        "element vertex 3\nproperty int16 z\nproperty list uint8 char tags\nproperty double "
        "x\nproperty int8 y\n",
        "s2 d7 d8\nb9 i3 s2 s1 s0\ns-300 b2 b1 b1 d5400000.01 b-2\ns0 b0 d1 b0\ns0 b0 d0 b1\n");
    assert_elements(&loaded, TRIANGLES, "210");
    assert_memory_equal(loaded_position(&loaded, 2), ((double[]){5400000.01, -2, -300}),
                        sizeof(double[3]));
    scene_free(&loaded.scene);
}

static void polygons_strips_and_edges_become_triangles_and_lines(void **state)
{
    loaded loaded = load_clean_ply(
        state,
        SQUARE_HEADER "element face 2\n" CORNERS "element tristrips 1\n" CORNERS
                      "element edge 1\nproperty int vertex1\nproperty int vertex2\n",
        SQUARE_BODY "b4 i0 i1 i2 i3\nb2 i1 i3\nb8 i0 i1 i3 i2 i-1 i1 i2 i3\ni2 i0\n");
    assert_elements(&loaded, TRIANGLES, "012023013312123");
    assert_elements(&loaded, LINES, "1320");
    assert_memory_equal(loaded.scene.meshes->diagonals, "\4\1\0\0\0", 5);
    scene_free(&loaded.scene);
}

static void a_cloud_has_the_same_colors_in_any_range(void **state)
{
    const char *const cases[][2] = {
        {"element vertex 1\n" XYZ RGB("uchar") "property uchar alpha\nelement face 0\n" CORNERS,
         "f0 f0 f0 b255 b51 b1 b0\n"},
        {"element vertex 1\n" XYZ RGB("float"), "f0 f0 f0 f1 f0.2 f0.004\n"},
        {"element vertex 1\n" XYZ RGB("double"), "f0 f0 f0 d255 d51 d1\n"},
        {"element vertex 1\n" XYZ RGB("ushort"), "f0 f0 f0 s65535 s13107 s257\n"},
        {"element vertex 1\n" XYZ RGB("int"), "f0 f0 f0 i255 i51 i1\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        loaded loaded = load_clean_ply(state, cases[i][0], cases[i][1]);
        assert_elements(&loaded, POINTS, "0");
        assert_int_equal(loaded.scene.meshes->colors[0], 0xffff3301);
        scene_free(&loaded.scene);
    }
}

static void each_face_keeps_its_own_color(void **state)
{
    loaded loaded = load_clean_ply(state, SQUARE_HEADER "element face 2\n" CORNERS RGB("uchar"),
                                   SQUARE_BODY "b3 i0 i1 i2 b255 b0 b0\nb3 i0 i2 i3 b0 b0 b255\n");
    const mesh *mesh = loaded.scene.meshes;
    for (uint32_t corner = 0; corner < 6; corner++) {
        assert_int_equal(mesh->colors[mesh->elements[TRIANGLES].positions[corner]],
                         corner < 3 ? 0xffff0000 : 0xff0000ff);
        assert_near(loaded_position(&loaded, corner)[0], "011010"[corner] - '0', 0);
    }
    scene_free(&loaded.scene);
}

static void assert_texcoord(const mesh *mesh, uint32_t corner, float u, float v)
{
    const float *texcoord = mesh->texcoords[mesh->elements[TRIANGLES].texcoords[corner]];
    assert_near(texcoord[0], u, 0);
    assert_near(texcoord[1], v, 0);
}

static uint32_t texel_of_run(const scene *scene, uint32_t run)
{
    const uint32_t material = scene->meshes->elements[TRIANGLES].runs[run].material;
    const texture *texture = scene->metadata.materials[material].maps[MAP_BASE_COLOR].texture;
    return texture ? mipmap_texel(texture_mipmap(texture), 0, 0, 0) : 0;
}

static void vertices_carry_normals_and_texture_coordinates(void **state)
{
    loaded loaded = load_clean_ply(
        state,
        "comment TextureFile red.ppm \nelement vertex 3\n" XYZ
        "property char nx\nproperty char ny\n"
        "property char nz\nproperty float s\nproperty float t\nelement face 1\n" CORNERS,
        "f0 f0 f0 b0 b-1 b0 f0.25 f0.5\nf1 f0 f0 b1 b0 b0 f1 f0\nf0 f1 f0 b1 b0 b0 f0 f1\nb3 i1 i2 "
        "i0\n");
    assert_memory_equal(loaded.scene.meshes->normals[0], ((float[]){0, -1, 0}), sizeof(float[3]));
    assert_texcoord(loaded.scene.meshes, 2, 0.25f, 0.5f);
    assert_int_equal(texel_of_run(&loaded.scene, 0), 0xffff0000);
    scene_free(&loaded.scene);
}

static void faces_carry_texture_coordinates_and_choose_a_texture(void **state)
{
    loaded loaded = load_clean_ply(
        state,
        "comment TextureFile red.ppm\ncomment TextureFile blue.ppm\n" SQUARE_HEADER
        "element face 4\n" CORNERS "property list uchar float texcoord\nproperty int texnumber\n",
        SQUARE_BODY "b4 i0 i1 i2 i3 b8 f1 f2 f3 f4 f5 f6 f7 f8 i1\n"
                    "b3 i0 i2 i3 b6 f9 f9 f5 f6 f7 f8 i0\nb3 i0 i1 i2 b0 i-1\nb2 i0 i2 b0 i0\n");
    const mesh *mesh = loaded.scene.meshes;
    assert_texcoord(mesh, 3, 1, 2);
    assert_texcoord(mesh, 5, 7, 8);
    assert_texcoord(mesh, 6, 9, 9);
    assert_int_equal(mesh->elements[TRIANGLES].texcoords[9], MESH_NO_INDEX);
    assert_int_equal(texel_of_run(&loaded.scene, 0), 0xff0000ff);
    assert_int_equal(texel_of_run(&loaded.scene, 1), 0xffff0000);
    assert_int_equal(texel_of_run(&loaded.scene, 2), 0);
    assert_int_equal(loaded.scene.metadata.part_names.count, 1);
    assert_int_equal(loaded.scene.metadata.material_names.count, 3);
    scene_free(&loaded.scene);
}

static void a_broken_face_is_skipped_alone(void **state)
{
    const char *const cases[][2] = {
        {SQUARE_BODY "b3 i0 i1 i2\nb4 i0 i1 i2 i4\nb3 i0 i2 i3\n", "face 1 names a vertex"},
        {SQUARE_BODY "b3 i0 i1 i2\nb3 i0 i4 i2\nb3 i0 i2 i3\n", "face 1 names a vertex"},
        {SQUARE_BODY "b3 i-1 i1 i2\nb3 i0 i1 i2\nb3 i0 i2 i3\n", "face 0 names a vertex"},
        {SQUARE_BODY "b3 i0 i1 i2\nb3 i0 i2 i3\nb0\n", "face 2 has too few corners"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        loaded loaded = load_ply(state, SQUARE_HEADER "element face 3\n" CORNERS, cases[i][0]);
        assert_elements(&loaded, TRIANGLES, "012023");
        assert_only_warning(&loaded, cases[i][1]);
        scene_free(&loaded.scene);
    }
}

static void a_header_that_cannot_be_met_is_refused(void **state)
{
    const char *const cases[][2] = {
        {"element vertex 400000000\n" XYZ, "claims 400000000 'vertex' records"},
        {SQUARE_HEADER "element face 2\n" CORNERS,
         "claims 2 'face' records, but the file holds at most 1"},
        {SQUARE_HEADER "element face 99999999999999\n" CORNERS, "claims 99999999999999 'face'"},
        {"element vertex -4\n" XYZ, "a.ply:3: '-4' is not a count"},
        {"element vertex 1\nproperty half x\n", "a.ply:4: 'half' is not a PLY type"},
        {"element vertex 1\nproperty float a\n", "no x and y"},
        {XYZ, "a.ply:3: 'x' is a property of no element"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(load_ply(state, cases[i][0], SQUARE_BODY "b3 i0 i1 i2\n"), cases[i][1]);
}

static void text_problems_name_their_line(void **state)
{
    (void)state;
    loaded loaded = load_text(
        "a.ply", "ply\r\nformat ascii 1.0\r\n" SQUARE_HEADER "element face 2\n" CORNERS
                 "end_header\r\n0 0 0\r\n\r\n1 0 0 \n# A note.\n1 1 0\n0 1 0\n3 0 1\n3 0 2 3");
    assert_elements(&loaded, TRIANGLES, "023");
    assert_only_warning(&loaded, "a.ply:16: face 0 has too few values");
    scene_free(&loaded.scene);

    loaded = load_text("a.ply", "ply\nMade by hand\nelement vertex 1\n" XYZ "end_header\n0 0 0");
    assert_only_warning(&loaded, "a.ply:2: not a statement");
    scene_free(&loaded.scene);
}

static void content_outranks_the_extension(void **state)
{
    (void)state;
    loaded loaded =
        load_text("a.obj", "ply\nformat ascii 1.0\nelement vertex 1\n" XYZ "end_header\n0 0 0");
    assert_elements(&loaded, POINTS, "0");
    scene_free(&loaded.scene);
}

static void binary_data_may_start_with_a_line_feed(void **state)
{
    (void)state;
    const char *const ends[] = {"\n", "\r\n", "\r"};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        char text[256];
        const char *end = ends[i];
        sprintf(text,
                "ply%sformat binary_big_endian 1.0%selement vertex 1%sproperty uchar x%s"
                "property uchar y%send_header%s\n\r",
                end, end, end, end, end, end);
        loaded loaded = load_text("a.ply", text);
        assert_string_equal(loaded.error.message, "");
        assert_memory_equal(loaded.scene.meshes->positions, ((double[]){'\n', '\r', 0}),
                            sizeof(double[3]));
        scene_free(&loaded.scene);
    }
}

int main(void)
{
    const struct CMUnitTest others[] = {
        cmocka_unit_test(text_problems_name_their_line),
        cmocka_unit_test(content_outranks_the_extension),
        cmocka_unit_test(binary_data_may_start_with_a_line_feed),
    };
    int failures = cmocka_run_group_tests(others, NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        void *encoding = (void *)encodings[i];
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate(unknown_elements_and_properties_are_stepped_over, encoding),
            cmocka_unit_test_prestate(polygons_strips_and_edges_become_triangles_and_lines,
                                      encoding),
            cmocka_unit_test_prestate(a_cloud_has_the_same_colors_in_any_range, encoding),
            cmocka_unit_test_prestate(each_face_keeps_its_own_color, encoding),
            cmocka_unit_test_prestate(vertices_carry_normals_and_texture_coordinates, encoding),
            cmocka_unit_test_prestate(faces_carry_texture_coordinates_and_choose_a_texture,
                                      encoding),
            cmocka_unit_test_prestate(a_broken_face_is_skipped_alone, encoding),
            cmocka_unit_test_prestate(a_header_that_cannot_be_met_is_refused, encoding),
        };
        failures += cmocka_run_group_tests_name(encodings[i], tests, NULL, NULL);
    }
    return failures;
}
