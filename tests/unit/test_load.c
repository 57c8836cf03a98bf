// The steps that follow any format's reader.
#include "math/vector.h"
#include "support/loaded.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define SQUARE "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n"

static const char sloped[] =
    "v 0 0 0\nv 1 0 1\nv 1 1 1\nv 0 1 0\nvn -1 0 1\nf 1//1 2//1 3//1 4//1\n";
static const char painted[] = "mtllib painted.mtl\nv 5 0 0 1 0 0\nv 6 0 0 1 0 0\nv 5 1 0 1 0 0\n"
                              "vt 0.5 0.25\nusemtl red\nf 1/1 2/1 3/1\nl 1 2\nf 1\n";
static const char library[] = "newmtl red\nmap_Kd red.ppm\n";
static const tumble_memory_file files[] = {
    {"sloped.obj", sloped, sizeof sloped - 1},
    {"painted.obj", painted, sizeof painted - 1},
    {"painted.mtl", library, sizeof library - 1},
    {"red.ppm", "P6 1 1 255\n\xff\0\0", 14},
};
static const char *const paths[] = {"sloped.obj", "painted.obj"};

static scene load_files(size_t count, const double *transform)
{
    const tumble_load_options options = {
        .transform = transform, .memory_files = files, .memory_file_count = COUNT_OF(files)};
    scene scene = {0};
    pool *pool = pool_create(1);
    assert_true(load_scene(&scene, paths, count, &options, pool, LOAD_CHUNK_SIZE, NULL));
    pool_destroy(pool);
    return scene;
}

static vector position_at(const mesh *mesh, uint32_t corner)
{
    return vector_from(mesh->positions[mesh->elements[TRIANGLES].positions[corner]]);
}

static vector normal_at(const mesh *mesh, uint32_t corner)
{
    const mesh_elements *triangles = &mesh->elements[TRIANGLES];
    const uint32_t index = (triangles->normals ? triangles->normals : triangles->positions)[corner];
    return vector_normalize(vector_from_floats(mesh->normals[index]));
}

static void the_transform_goes_on_the_root(void **state)
{
    (void)state;
    scene scene = load_files(1, (double[]){-2, 0, 0, 1e9, 0, 1, 0, 0.01, 0, 0, 1, 0});
    const vector corner = vector_from(scene.meshes->positions[2]);
    assert_true(scene.node_count == 1 && vector_equal(corner, (vector){1, 1, 1}));
    const vector moved = affine_point(&scene.nodes->transform, corner);
    assert_near(moved.x, 999999998, 0);
    assert_near(moved.y, 1.01, 0);
    scene_free(&scene);
}

static void files_merge_into_one_scene(void **state)
{
    (void)state;
    scene scene = load_files(2, NULL);
    assert_true(scene.mesh_count == 2 && scene.node_count == 2 && scene.instance_count == 2);
    const instance second = scene.instances[1];
    assert_true(second.mesh == 1 && second.node == 1);
    const mesh *sloped = &scene.meshes[0], *mesh = &scene.meshes[1];
    const mesh_elements *triangles = &mesh->elements[TRIANGLES];
    assert_true(sloped->elements[TRIANGLES].count == 2 && triangles->count == 1);
    assert_near(position_at(mesh, 1).x, 6, 0);
    assert_near(normal_at(sloped, 0).x, -M_SQRT1_2, 1e-6);
    assert_near(normal_at(mesh, 1).z, 1, 1e-6);
    assert_true(!sloped->elements[TRIANGLES].texcoords && !sloped->colors);
    assert_near(mesh->texcoords[triangles->texcoords[1]][1], 0.25, 0);
    assert_int_equal(mesh->colors[triangles->positions[1]], 0xffff0000);
    assert_int_equal(mesh->elements[LINES].positions[1], 1);
    assert_memory_equal(sloped->diagonals, ((uint8_t[]){4, 1}), 2);
    const mesh_run run = triangles->runs[0];
    assert_string_equal(scene.metadata.part_names.items[second.first_part + run.part], "painted");
    const uint32_t material = scene.bindings.items[second.bindings - 1 + run.material];
    assert_ptr_equal(scene.metadata.materials[material].maps[MAP_BASE_COLOR].texture,
                     scene.metadata.textures[0]);
    assert_int_equal(scene.metadata.source_paths.count, 4);
    assert_int_equal(scene.metadata.warnings.count, 1);
    scene_free(&scene);
}

static uint32_t count_triangles(const char *more)
{
    char text[512];
    snprintf(text, sizeof text, SQUARE SQUARE SQUARE SQUARE "f 1 2 3 4\n%s", more);
    loaded loaded = load_text("a.obj", text);
    const uint32_t count = loaded.scene.meshes->elements[TRIANGLES].count;
    const string_list *warnings = &loaded.scene.metadata.warnings;
    if (count == 2)
        assert_contains(warnings->items[warnings->count - 1], "a.obj: skipped 1 triangle with");
    scene_free(&loaded.scene);
    return count;
}

static void drops_only_what_cannot_be_drawn(void **state)
{
    (void)state;
    assert_int_equal(count_triangles("v nan 0 0\nf 1 2 -1\n"), 2);
    assert_int_equal(count_triangles("v 0 -inf 0\nf 1 2 -1\n"), 2);
    assert_int_equal(count_triangles("v 0 0 1e300\nf 1 2 -1\n"), 2);
    assert_int_equal(count_triangles("v 0 0 1e12\nf 1 2 -1\n"), 3);
    assert_int_equal(count_triangles("v 0 0 1e5\nf 1 2 -1\n"), 3);
    assert_int_equal(count_triangles("v 0 0 5e3\nf 1 2 -1\n"), 3);
    assert_int_equal(
        count_triangles("v 1e9 0 0\nv 0 1e9 0\nv -1e9 0 0\nv 0 -1e9 0\nf -4 -3 -2 -1\n"), 4);
    assert_int_equal(count_triangles("v 1e9 0 0\nv 0 1e9 0\nv -1e9 -1e9 0\nf -3 -2 -1\n"), 3);
}

static void a_file_of_bad_faces_has_one_part_and_material(void **state)
{
    (void)state;
    loaded loaded = load_text("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 7 8 9\n");
    assert_int_equal(loaded.scene.meshes->elements[POINTS].count, 3);
    assert_int_equal(loaded.scene.metadata.part_names.count, 1);
    assert_int_equal(loaded.scene.metadata.material_names.count, 1);
    scene_free(&loaded.scene);
}

static void a_vertex_may_leave_out_z(void **state)
{
    (void)state;
    loaded loaded = load_text("a.obj", "v 0 0\nv 1 0\nv 2 3 # flat\nf 1 2 3\n");
    assert_memory_equal(loaded_position(&loaded, 2), ((double[]){2, 3, 0}), sizeof(double[3]));
    assert_int_equal(loaded.scene.metadata.warnings.count, 0);
    scene_free(&loaded.scene);
}

static void replaces_bad_normals_and_texcoords(void **state)
{
    (void)state;
    loaded loaded = load_text("a.obj", SQUARE "vn 0 0 0\nvt inf 0\nf 1/1/1 2/1/1 3/1/1\n");
    assert_near(normal_at(loaded.scene.meshes, 0).z, 1, 1e-6);
    assert_int_equal(loaded.scene.meshes->elements[TRIANGLES].texcoords[0], MESH_NO_INDEX);
    scene_free(&loaded.scene);
}

static void names_why_a_file_is_no_model(void **state)
{
    (void)state;
    assert_refused(load_text("a.obj", ""), "a.obj: is empty");
    assert_refused(load_text("a.obj", "\n<!doctype html>\n"), "web page");
    assert_refused(load_text("a.obj", "v a b c\n"), "a.obj:1: 'a b c' is not a position");
    assert_refused(load_text("a.mtl", library), ".gltf .obj");
    assert_refused(load_bytes("a.obj", "v\0 \0001\0", 6), "UTF-16 without a byte order mark");
    assert_true(load_knows_extension("in.d/SHIP.Obj"));
    assert_false(load_knows_extension("ship.obj/notes"));
}

typedef struct watcher {
    double last;
    int call_count, cancel_at;
} watcher;

static bool watch(void *context, double fraction)
{
    watcher *watcher = context;
    assert_true(fraction >= watcher->last && fraction <= 1);
    watcher->last = fraction;
    return ++watcher->call_count != watcher->cancel_at;
}

static void progress_rises_and_can_cancel_at_any_call(void **state)
{
    (void)state;
    for (int cancel_at = 1;; cancel_at++) {
        watcher watcher = {.cancel_at = cancel_at};
        const tumble_load_options options = {.threads = 1,
                                             .progress = watch,
                                             .progress_context = &watcher,
                                             .memory_files = files,
                                             .memory_file_count = COUNT_OF(files)};
        tumble_error error;
        tumble_model *model = tumble_model_load_all(paths, COUNT_OF(paths), &options, &error);
        if (model) {
            assert_true(watcher.last == 1 && cancel_at > 4);
            tumble_model_destroy(model);
            return;
        }
        assert_int_equal(error.status, TUMBLE_ERROR_CANCELLED);
        assert_int_equal(watcher.call_count, cancel_at);
    }
}

static bool cancel_once_begun(void *context, double fraction)
{
    *(double *)context = fraction;
    return fraction == 0;
}

static void an_importer_reports_progress_and_can_be_cancelled(void **state)
{
    (void)state;
    char folder[] = "/tmp/tumble-test-XXXXXX", path[64];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/tumble-import-step", folder);
    FILE *script = fopen(path, "w");
    // This sends MESSAGE_PROGRESS with a half, and then never finishes.
    fputs("#!/bin/sh\nprintf '\\3\\0\\0\\0\\40\\241\\7\\0\\0\\0\\0\\0\\0\\0\\0\\0'\nread line\n",
          script);
    assert_true(fclose(script) == 0 && chmod(path, 0700) == 0);
    setenv("TUMBLE_IMPORTERS", folder, 1);
    double fraction = 0;
    const tumble_load_options options = {.progress = cancel_once_begun,
                                         .progress_context = &fraction,
                                         .memory_files = &(tumble_memory_file){"a.step", "x", 1},
                                         .memory_file_count = 1};
    tumble_error error;
    assert_null(tumble_model_load("a.step", &options, &error));
    assert_int_equal(error.status, TUMBLE_ERROR_CANCELLED);
    assert_true(fraction > 0.1 && fraction <= 0.5);
    unsetenv("TUMBLE_IMPORTERS");
    assert_true(remove(path) == 0 && rmdir(folder) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_transform_goes_on_the_root),
        cmocka_unit_test(files_merge_into_one_scene),
        cmocka_unit_test(drops_only_what_cannot_be_drawn),
        cmocka_unit_test(a_file_of_bad_faces_has_one_part_and_material),
        cmocka_unit_test(a_vertex_may_leave_out_z),
        cmocka_unit_test(replaces_bad_normals_and_texcoords),
        cmocka_unit_test(names_why_a_file_is_no_model),
        cmocka_unit_test(progress_rises_and_can_cancel_at_any_call),
        cmocka_unit_test(an_importer_reports_progress_and_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
