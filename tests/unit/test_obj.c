#include "support/loaded.h"
#include "support/random.h"

#include <stdio.h>

#define SQUARE "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"

static void assert_triangles(const char *text, uint32_t count, const char *warning)
{
    loaded loaded = load_text("a.obj", text);
    if (warning)
        assert_only_warning(&loaded, warning);
    else
        assert_int_equal(loaded.scene.metadata.warnings.count, 0);
    assert_int_equal(loaded.scene.meshes->elements[TRIANGLES].count, count);
    scene_free(&loaded.scene);
}

static void reads_loose_faces(void **state)
{
    (void)state;
    assert_triangles("f 1 2 3 4\n" SQUARE, 2, NULL);
    assert_triangles(SQUARE "F +1 2.0 3.000e+00 -1\nfo 1// 2/ 3//\nf 1, 2, 3\n", 4, NULL);
    assert_triangles(SQUARE "f 1/1/1 2/0/0 3/7/7\n", 1, NULL);
    assert_triangles(SQUARE "# C:\\maps\\\nf 1 2 3 # and\\\nf 1 \\ \r\n 3\\\r4 \\", 2, NULL);
    assert_triangles(SQUARE "\xef\xbb\xbf"
                            "f 1 2 3\n\x1a",
                     1, NULL);
}

static void skips_the_least_and_names_the_line(void **state)
{
    (void)state;
    assert_triangles(SQUARE "f 1 2 3\nf 1 2 3 4 5 1\nf 1 2 3 4", 3, "a.obj:6: a vertex index");
    assert_triangles(SQUARE "f 1 \\\n2 3\nf -5 1 2\n" SQUARE, 1, "a.obj:7: a vertex index");
    assert_triangles(SQUARE "f 1 2 3\r\n\rf 1 2 4294967299", 1, "a.obj:7: a vertex index");
    assert_triangles(SQUARE "f 1 2 3\nf 1 2,003 4\n", 1, "a.obj:6: a vertex index");
    assert_triangles(SQUARE "vt 0 0\nf 1/1 2/1 3/1 4/x\n", 2,
                     "a.obj:6: a texture coordinate index");
    assert_triangles(SQUARE "vn 0 0 1\nf 1//1 2//2 3//3\n", 1, "a.obj:6: a normal index");
    assert_triangles("v 1.000,5 0 0\n" SQUARE "f 2 4 5\n", 1, "a.obj:1: '1.000,5 0 0' is not");
    assert_triangles(SQUARE "x\x1b[2J\nf 1 2 3\n", 1,
                     "a.obj:5: 'x\\x1b[2J' is not an OBJ statement");
    assert_triangles(SQUARE "surf 0 1 0 1 1 2 3 4\n", 0, "a.obj:5: curves and surfaces");
}

static void counts_warnings_that_are_alike(void **state)
{
    (void)state;
    char text[8192] = SQUARE "f 1 2 3\n";
    for (size_t i = 0, length = strlen(text); i < 1000; i++)
        length += (size_t)snprintf(text + length, sizeof text - length, "f 1 2\n");
    loaded loaded = load_text("a.obj", text);
    assert_int_equal(loaded.scene.metadata.warnings.count, 5);
    assert_contains(loaded.scene.metadata.warnings.items[4], "(and 995 more like it)");
    scene_free(&loaded.scene);
}

static void names_parts(void **state)
{
    (void)state;
    loaded loaded =
        load_text("in/ship.obj", SQUARE "f 1 2 3\no hull\ng unused\ng deck 2 # top\nf 1 2 3\n"
                                        "g default\nf 1 2 3\no mast\nf 1 2 3\n"
                                        "g deck 2\nf 1 2 3\no hull\ng deck 2\nf 1 2 3\n");
    static const char *const names[] = {"ship", "deck 2", "hull", "mast", "deck 2", "deck 2"};
    const mesh_elements *triangles = &loaded.scene.meshes->elements[TRIANGLES];
    const string_list *parts = &loaded.scene.metadata.part_names;
    assert_int_equal(parts->count, 5); // Each object has one deck of its own.
    assert_int_equal(triangles->run_count, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(parts->items[triangles->runs[i].part], names[i]);
    scene_free(&loaded.scene);
}

static void assert_colors(const char *text, const uint32_t colors[3])
{
    loaded loaded = load_text("a.obj", text);
    assert_memory_equal(loaded.scene.meshes->colors, colors, sizeof(uint32_t[3]));
    scene_free(&loaded.scene);
}

static void reads_vertex_colors(void **state)
{
    (void)state;
    assert_colors("v 0 0 0\nv 1 0 0 1.5 0.2 0 1\nv 0 1 0 1\n", (uint32_t[]){0, 0xffff3300, 0});
    assert_colors("v 0 0 0 1 1 1\nv 1 0 0\nv 0 1 0 3 2 1\n",
                  (uint32_t[]){0xff010101, 0, 0xff030201});
    assert_colors("v 0 0 0\nv 1 0 0\n#MRGB 00112233\nv 0 1 0\n#MRGB ffAABBCC\n",
                  (uint32_t[]){0, 0xff112233, 0xffaabbcc});
}

// Whether two faces at a right angle have one normal where they meet.
static bool is_fold_smooth(const char *first_group, const char *second_group)
{
    char text[256];
    snprintf(text, sizeof text, SQUARE "v 0 0 1\n%s\nf 1 2 9\nf 1 2 4\n%s\nf 1 4 5\n", first_group,
             second_group);
    loaded loaded = load_text("a.obj", text);
    const mesh *mesh = loaded.scene.meshes;
    const bool is_smooth = mesh->normals[mesh->elements[TRIANGLES].normals[0]][0] > 0.1;
    scene_free(&loaded.scene);
    return is_smooth;
}

static void follows_smoothing_groups(void **state)
{
    (void)state;
    assert_true(is_fold_smooth("s 1", ""));
    assert_true(is_fold_smooth("s on", "s 1"));
    assert_false(is_fold_smooth("s 1", "s 2"));
    assert_false(is_fold_smooth("s OFF", ""));
    assert_false(is_fold_smooth("", ""));
}

static void refuses_a_face_past_the_limit(void **state)
{
    (void)state;
    const size_t size = 2 * ((size_t)LOAD_MAX_FACE_CORNERS + 2);
    char *text = memory_allocate(size, 1);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)(i % 2 ? ' ' : i ? '1' : 'f');
    const loaded loaded = load_bytes("a.obj", text, size);
    assert_int_equal(loaded.error.status, TUMBLE_ERROR_LIMIT);
    assert_contains(loaded.error.message, "a.obj:1: a face is past the limit of 4000000 corners");
    free(text);
}

// Vertex n is at x = n, with u = n and a normal of (n, 1, 0), so a corner shows its own indices.
typedef struct script {
    char text[1 << 16];
    size_t length;
    int counts[3];
    int corners[3 * 400][3]; // Of the triangles; 0 is none.
    uint32_t corner_count;
} script;

#define APPEND(script, ...)                                                                        \
    ((script)->length += (size_t)snprintf((script)->text + (script)->length,                       \
                                          sizeof(script)->text - (script)->length, __VA_ARGS__))

static void append_triangle(script *script, uint64_t *seed, uint32_t form)
{
    APPEND(script, "f");
    for (int i = 0; i < 3; i++) {
        int *corner = script->corners[script->corner_count++];
        APPEND(script, "%s", random_below(seed, 20) ? " " : " \\\n\t");
        for (int k = 0; k < 3; k++) {
            const bool is_matching = k == 2 && form & 8 && corner[0] <= script->counts[2];
            corner[k] =
                is_matching ? corner[0] : 1 + (int)random_below(seed, (uint32_t)script->counts[k]);
            if (k && !(form >> k & 1))
                corner[k] = 0;
            if (k && form & 6)
                APPEND(script, "/");
            if (corner[k])
                APPEND(script, "%d", form & 1 ? corner[k] - script->counts[k] - 1 : corner[k]);
        }
    }
}

static void write_script(script *script, uint64_t seed)
{
    static const char *const line_ends[] = {"\n", "\r\n", "\r", " \n\n", " # \\\n"};
    static const char *const vertices[] = {"v", "vt", "vn"};
    uint32_t form = random_below(&seed, 16);
    for (uint32_t line = 0; line < 400; line++) {
        const uint32_t choice = line < 6 ? line % 3 : random_below(&seed, 100);
        if (choice < 30) {
            const int number = ++script->counts[choice % 3];
            APPEND(script, "%s %d.0 1 0", vertices[choice % 3], number);
        } else if (choice == 30) {
            form = random_below(&seed, 16);
        } else if (choice < 36) {
            APPEND(script, choice % 2 ? "g part%u" : "usemtl paint%u", random_below(&seed, 4));
        } else if (choice == 36 && seed % 2) {
            APPEND(script, "f 1 2 1 2 999");
        } else {
            append_triangle(script, &seed, form);
        }
        APPEND(script, "%s", line_ends[random_below(&seed, COUNT_OF(line_ends))]);
    }
}

static scene load_script(const script *script, pool *pool, size_t chunk_size)
{
    const tumble_memory_file file = {"a.obj", script->text, script->length};
    const tumble_load_options options = {.memory_files = &file, .memory_file_count = 1};
    scene scene = {0};
    assert_true(load_scene(&scene, &file.name, 1, &options, pool, chunk_size, NULL));
    return scene;
}

static void assert_follows_script(const mesh *mesh, const script *script)
{
    const mesh_elements *triangles = &mesh->elements[TRIANGLES];
    assert_int_equal(3 * triangles->count, script->corner_count);
    for (uint32_t i = 0; i < script->corner_count; i++) {
        const int *corner = script->corners[i];
        const uint32_t texcoord = triangles->texcoords ? triangles->texcoords[i] : MESH_NO_INDEX;
        const uint32_t normal = (triangles->normals ? triangles->normals : triangles->positions)[i];
        assert_near(mesh->positions[triangles->positions[i]][0], corner[0], 0);
        assert_near(texcoord == MESH_NO_INDEX ? 0 : mesh->texcoords[texcoord][0], corner[1], 0);
        assert_near(mesh->normals[normal][0], corner[2], 0);
    }
}

static void assert_same_strings(const string_list *a, const string_list *b)
{
    assert_int_equal(a->count, b->count);
    for (size_t i = 0; i < a->count; i++)
        assert_string_equal(a->items[i], b->items[i]);
}

static void chunks_and_threads_change_nothing(void **state)
{
    (void)state;
    static const size_t chunk_sizes[] = {7, 61, 500, 3000};
    pool *pool = pool_create(3);
    for (uint64_t seed = 0; seed < 100; seed++) {
        script *script = memory_zeroed(1, sizeof *script);
        write_script(script, seed);
        scene whole = load_script(script, pool, LOAD_CHUNK_SIZE);
        scene cut = load_script(script, pool, chunk_sizes[seed % COUNT_OF(chunk_sizes)]);
        assert_follows_script(whole.meshes, script);
        assert_follows_script(cut.meshes, script);
        assert_same_strings(&whole.metadata.warnings, &cut.metadata.warnings);
        assert_same_strings(&whole.metadata.part_names, &cut.metadata.part_names);
        assert_same_strings(&whole.metadata.material_names, &cut.metadata.material_names);
        const mesh_elements *a = &whole.meshes->elements[TRIANGLES],
                            *b = &cut.meshes->elements[TRIANGLES];
        assert_int_equal(a->run_count, b->run_count);
        assert_memory_equal(a->runs, b->runs, a->run_count * sizeof *a->runs);
        scene_free(&whole);
        scene_free(&cut);
        free(script);
    }
    pool_destroy(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_loose_faces),
        cmocka_unit_test(skips_the_least_and_names_the_line),
        cmocka_unit_test(counts_warnings_that_are_alike),
        cmocka_unit_test(names_parts),
        cmocka_unit_test(reads_vertex_colors),
        cmocka_unit_test(follows_smoothing_groups),
        cmocka_unit_test(refuses_a_face_past_the_limit),
        cmocka_unit_test(chunks_and_threads_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
