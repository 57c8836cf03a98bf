// Loading, stepping through a folder and reloading.
#include "support/viewing.h"

#include <sys/stat.h>

#define TRIANGLE_OBJ "v 0 0 0\nv 100 0 0\nv 0 100 0\nf 1 2 3\n"

static size_t triangle_count(const viewing *viewing)
{
    return tumble_model_triangle_count(viewing->viewer->files.model);
}

// Long enough for a change to be seen, to have stood, and to be loaded.
static void watch_disk(viewing *viewing)
{
    for (int i = 0; i < 3; i++) {
        viewing_wait(viewing, 0.3);
        viewing_finish_loading(viewing);
    }
}

static void step(viewing *viewing, uint32_t key, const char *expected_title)
{
    viewing_press(viewing, key);
    viewing_finish_loading(viewing);
    assert_string_equal(viewer_title(viewing->viewer), expected_title);
}

static void with_no_file_the_sample_spins(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_start(viewing, "tumble");
    assert_true(motion_is_under_way(&viewer->workspace.motion));
    assert_int_equal(triangle_count(viewing), 12);
    step(viewing, INPUT_PAGE_DOWN, "cube.obj");
    assert_false(motion_is_under_way(&viewer->workspace.motion));
}

static void a_first_load_that_fails_ends_the_viewer(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_launch(viewing, "tumble absent.obj", false);
    viewing_finish_loading(viewing);
    assert_true(viewer_has_ended(viewer));
    assert_non_null(strstr(viewer_failure(viewer)->message, "absent.obj"));
    assert_int_equal(viewing->report_count, 0);
}

static void before_the_model_there_is_a_title_a_frame_and_a_way_out(void **state)
{
    viewing *viewing = *state;
    viewer *viewer =
        viewing_launch(viewing, "tumble ./cube.obj cube.obj --background 102030", false);
    assert_string_equal(viewer_title(viewer), "cube.obj and 1 more");
    // With no viewer_advance(), the model cannot have arrived.
    viewing_drag(viewing, INPUT_LEFT_BUTTON, 10, 10);
    for (uint32_t key = 'a'; key <= 'z'; key++)
        viewing_hold(viewing, key, true);
    viewing_draw(viewing);
    assert_int_equal(viewing->pixels[VIEW_PIXELS - 1], 0xff102030);
    viewing_hold(viewing, INPUT_ESCAPE, true);
    viewing_hold(viewing, INPUT_ESCAPE, true);
    assert_false(viewer_has_ended(viewer)); // The first left the help.
    viewing_hold(viewing, INPUT_ESCAPE, true);
    assert_true(viewer_has_ended(viewer));
    assert_null(viewer_failure(viewer));
}

static void page_keys_go_round_the_folder_and_past_bad_files(void **state)
{
    viewing *viewing = *state;
    assert_int_equal(mkdir("set", 0700) || mkdir("set/part5.obj", 0700), 0);
    const char *const names[] = {"set/part1.obj", "set/part2.OBJ", "set/part10.obj",
                                 "set/part3.txt", "set/.part4.obj"};
    for (size_t i = 0; i < 5; i++)
        write_file(names[i], TRIANGLE_OBJ);
    write_file("set/part9.obj", "");
    viewing_start(viewing, "tumble set/part1.obj");

    step(viewing, INPUT_PAGE_DOWN, "part2.OBJ");
    step(viewing, INPUT_PAGE_DOWN, "part2.OBJ");
    assert_int_equal(viewing->report_count, 1);
    assert_true(viewing_shows(viewing, "part9.obj"));
    step(viewing, INPUT_PAGE_DOWN, "part10.obj");
    step(viewing, INPUT_PAGE_DOWN, "part1.obj");
    step(viewing, INPUT_PAGE_UP, "part10.obj");

    // Quicker than they load.
    viewing_press(viewing, INPUT_PAGE_DOWN);
    step(viewing, INPUT_PAGE_DOWN, "part2.OBJ");
    viewing_press(viewing, 'c');
    assert_non_null(strstr(viewing->command, "tumble set/part2.OBJ "));
}

static void a_model_alone_in_its_folder_stays(void **state)
{
    viewing *viewing = *state;
    viewing_start(viewing, "tumble cube.obj");
    step(viewing, INPUT_PAGE_UP, "cube.obj");
    assert_true(viewing_shows(viewing, "No other model"));
}

static void other_files_are_framed_anew_in_the_same_look(void **state)
{
    viewing *viewing = *state;
    write_file("triangle.obj", TRIANGLE_OBJ);
    viewer *viewer = viewing_start(
        viewing, "tumble cube.obj --target 0,1,0 --only lids --label 0,0,0:A --style edges");
    viewer_open(viewer, (const char *[]){"triangle.obj", "cube.obj"}, 2);
    viewing_finish_loading(viewing);
    assert_int_equal(triangle_count(viewing), 13);
    assert_near(viewer->workspace.motion.panes[PANE_MAIN].camera.target[0], 49.5, 1e-9);
    assert_null(stage_look(&viewer->workspace.stage).hidden_parts);
    assert_int_equal(viewer->workspace.stage.settings.label_count, 0);
    assert_int_equal(viewer->workspace.stage.settings.look.style, TUMBLE_EDGES);
}

static void a_reload_keeps_the_camera_and_the_hidden_parts(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_start(viewing, "tumble cube.obj");
    viewing_drag(viewing, INPUT_LEFT_BUTTON, 40, 10);
    viewer->workspace.stage.hidden_parts[0] = true;
    const uint64_t camera = camera_hash(&viewer->workspace.motion.panes[PANE_MAIN].camera);
    watch_disk(viewing);
    assert_int_equal(viewer->workspace.stage.revision, 1);

    // As editors save: under another name, and then renamed.
    write_file("new", "o first\nf 1 2 3\n" CUBE_OBJ);
    assert_int_equal(rename("new", "cube.obj"), 0);
    watch_disk(viewing);
    assert_int_equal(triangle_count(viewing), 13);
    assert_int_equal(camera_hash(&viewer->workspace.motion.panes[PANE_MAIN].camera), camera);
    assert_memory_equal(viewer->workspace.stage.hidden_parts, ((bool[]){false, true, false}), 3);
}

static void an_unreadable_reload_keeps_the_model_and_goes_on_watching(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_start(viewing, "tumble cube.obj");
    write_file("cube.obj", "");
    watch_disk(viewing);
    watch_disk(viewing);
    assert_int_equal(viewing->report_count, 1);
    assert_int_equal(remove("cube.obj"), 0);
    watch_disk(viewing);
    assert_int_equal(triangle_count(viewing), 12);
    assert_false(viewer_has_ended(viewer));
    write_file("cube.obj", TRIANGLE_OBJ);
    watch_disk(viewing);
    assert_int_equal(triangle_count(viewing), 1);
}

static uint32_t center_color(viewing *viewing)
{
    watch_disk(viewing);
    viewing_draw(viewing);
    return viewing->pixels[VIEW_PIXELS / 2 + VIEW_WIDTH / 2] & 0xffffff;
}

static void materials_and_textures_are_watched(void **state)
{
    viewing *viewing = *state;
    write_file("paint.obj", "mtllib paint.mtl\nusemtl paint\nv -1 -1 0\nv 1 -1 0\nv 0 1 0\n"
                            "vt 0 0\nf 1/1 2/1 3/1\n");
    write_file("paint.mtl", "newmtl paint\nKd 1 0 0\n");
    write_file("paint.ppm", "P3 1 1 255 0 255 0\n");
    viewing_start(viewing, "tumble paint.obj --shading unlit");
    assert_int_equal(center_color(viewing), 0xff0000);
    write_file("paint.mtl", "newmtl paint\nmap_Kd paint.ppm\n");
    assert_int_equal(center_color(viewing), 0x00ff00);
    write_file("paint.ppm", "P3 1 1 255 0 255 255\n");
    assert_int_equal(center_color(viewing), 0x00ffff);
}

static void warnings_show_for_a_while_and_with_the_statistics(void **state)
{
    viewing *viewing = *state;
    write_file("cube.obj", "mtllib absent.mtl\n" CUBE_OBJ);
    viewing_start(viewing, "tumble cube.obj");
    assert_int_equal(viewing->report_count, 1);
    assert_true(viewing_shows(viewing, "absent.mtl"));
    viewing_come_to_rest(viewing);
    assert_false(viewing_shows(viewing, "absent.mtl"));
    viewing_press(viewing, 'i');
    assert_true(viewing_shows(viewing, "absent.mtl"));
}

static void each_model_has_its_own_up_axis_until_one_is_chosen(void **state)
{
    viewing *viewing = *state;
    write_file("tower.obj", "v -1 -1 0\nv 1 -1 0\nv 0 1 5\nf 1 2 3\n");
    const double *up = active_pane(viewing_start(viewing, "tumble cube.obj"))->camera.up;
    step(viewing, INPUT_PAGE_DOWN, "tower.obj");
    assert_near(up[2], 1, 0);
    viewing_press(viewing, 'c');
    assert_null(strstr(viewing->command, "--up"));
    step(viewing, INPUT_PAGE_DOWN, "cube.obj");
    assert_near(up[1], 1, 0);
    viewing_press(viewing, 'u');
    step(viewing, INPUT_PAGE_DOWN, "tower.obj");
    step(viewing, INPUT_PAGE_DOWN, "cube.obj");
    assert_near(up[2], 1, 0);
    viewing_press(viewing, 'c');
    assert_non_null(strstr(viewing->command, "--up z"));
    viewing->pointer.shift = true;
    viewing_press(viewing, 'u');
    viewing->pointer.shift = false;
    assert_near(up[2], -1, 0);
    viewing_start(viewing, "tumble tower.obj --up y");
    viewing_press(viewing, 'c');
    assert_non_null(strstr(viewing->command, "--up y"));
}

static void a_chosen_variant_outlasts_a_reload_and_leaves_the_arguments(void **state)
{
    viewing *viewing = *state;
    write_file(
        "line.gltf",
        "{\"asset\": {\"version\": \"2.0\"}, \"nodes\": [{\"mesh\": 0}],"
        "\"extensions\": {\"KHR_materials_variants\": {\"variants\": [{\"name\": \"red\"}]}},"
        "\"materials\": [{\"pbrMetallicRoughness\": {\"baseColorFactor\": [1, 0, 0, 1]}}],"
        "\"meshes\": [{\"primitives\": [{\"attributes\": {\"POSITION\": 0}, \"mode\": 1,"
        "\"extensions\": {\"KHR_materials_variants\":"
        "{\"mappings\": [{\"material\": 0, \"variants\": [0]}]}}}]}],"
        "\"accessors\": [{\"bufferView\": 0, \"componentType\": 5126, \"count\": 2,"
        "\"type\": \"VEC3\"}], \"bufferViews\": [{\"buffer\": 0, \"byteLength\": 24}],"
        "\"buffers\": [{\"byteLength\": 24, \"uri\":"
        "\"data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAAAAQAAAgD8AAAAA\"}]}");
    viewer *viewer = viewing_start(viewing, "tumble line.gltf --shading unlit --aa off");
    for (int round = 0; round < 3; round++) {
        if (round == 1)
            viewing_press(viewing, '0');
        if (round == 2)
            assert_true(files_reload(&viewer->files));
        viewing_finish_loading(viewing);
        viewing_draw(viewing);
        bool has_red = false;
        for (size_t i = 0; i < VIEW_PIXELS; i++)
            has_red |= viewing->pixels[i] == 0xffff0000;
        assert_int_equal(has_red, round > 0);
    }
    viewing_press(viewing, 'c');
    assert_non_null(strstr(viewing->command, "--variant red"));
    assert_null(viewing->arguments.variant);
}

static void the_statistics_name_the_unit(void **state)
{
    viewing *viewing = *state;
    // The points 0,0,0 and 2,1,0, in a format whose unit is the metre.
    write_file("line.gltf",
               "{\"asset\": {\"version\": \"2.0\"}, \"nodes\": [{\"mesh\": 0}],"
               "\"scenes\": [{\"nodes\": [0]}],"
               "\"meshes\": [{\"primitives\": [{\"attributes\": {\"POSITION\": 0}, \"mode\": 1}]}],"
               "\"accessors\": [{\"bufferView\": 0, \"componentType\": 5126, \"count\": 2,"
               "\"type\": \"VEC3\"}], \"bufferViews\": [{\"buffer\": 0, \"byteLength\": 24}],"
               "\"buffers\": [{\"byteLength\": 24, \"uri\":"
               "\"data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAAAAQAAAgD8AAAAA\"}]}");
    viewing_start(viewing, "tumble line.gltf");
    viewing_press(viewing, 'i');
    assert_true(viewing_shows(viewing, "2 × 1 × 0 m"));
}

static void a_model_that_is_too_small_to_see_says_so(void **state)
{
    viewing *viewing = *state;
    write_file("far.obj", "v 1e7 0 0\nv 10000001 0 0\nv 1e7 1 0\nv 1e7 0 1\n"
                          "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n");
    viewing_start(viewing, "tumble cube.obj far.obj far.obj far.obj");
    assert_non_null(strstr(viewing->last_report, "too small to see"));
    assert_true(viewing_shows(viewing, "too small to see"));
}

static void a_failed_render_ends_the_viewer_with_the_renderers_words(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_start(viewing, "tumble cube.obj");
    viewer->workspace.stage.settings.look.section[0] = NAN;
    viewing_draw(viewing);
    assert_true(viewer_has_ended(viewer));
    assert_string_equal(viewer_failure(viewer)->message,
                        tumble_renderer_error(viewer->frames.renderer)->message);
    assert_non_null(strstr(viewer_failure(viewer)->message, "section"));
}

static size_t count_warnings(tumble_folder_cache *cache)
{
    const tumble_load_options options = {.folder_cache = cache};
    tumble_model *model = tumble_model_load("part.obj", &options, NULL);
    assert_non_null(model);
    const size_t count = tumble_model_warning_count(model);
    tumble_model_destroy(model);
    return count;
}

// A bulk run would otherwise list its folder again for each model.
static void loads_that_share_a_cache_list_a_folder_once(void **state)
{
    (void)state;
    write_file("part.obj", "mtllib paint.mtl\nv 0 0 0\n");
    tumble_folder_cache *cache = tumble_folder_cache_create();
    assert_int_equal(count_warnings(cache), 1);
    write_file("PAINT.MTL", "newmtl a\n");
    assert_int_equal(count_warnings(cache), 1);
    assert_int_equal(count_warnings(NULL), 0);
    write_file("paint.mtl", "newmtl a\n");
    assert_int_equal(count_warnings(cache), 0);
    tumble_folder_cache_destroy(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        viewing_test(with_no_file_the_sample_spins),
        viewing_test(a_first_load_that_fails_ends_the_viewer),
        viewing_test(before_the_model_there_is_a_title_a_frame_and_a_way_out),
        viewing_test(page_keys_go_round_the_folder_and_past_bad_files),
        viewing_test(a_model_alone_in_its_folder_stays),
        viewing_test(other_files_are_framed_anew_in_the_same_look),
        viewing_test(a_reload_keeps_the_camera_and_the_hidden_parts),
        viewing_test(an_unreadable_reload_keeps_the_model_and_goes_on_watching),
        viewing_test(materials_and_textures_are_watched),
        viewing_test(warnings_show_for_a_while_and_with_the_statistics),
        viewing_test(each_model_has_its_own_up_axis_until_one_is_chosen),
        viewing_test(a_chosen_variant_outlasts_a_reload_and_leaves_the_arguments),
        viewing_test(the_statistics_name_the_unit),
        viewing_test(a_model_that_is_too_small_to_see_says_so),
        viewing_test(a_failed_render_ends_the_viewer_with_the_renderers_words),
        viewing_test(loads_that_share_a_cache_list_a_folder_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
