// Playing clips, the bar and the tree of parts, worked as a user would.
#include "support/viewing.h"

// A triangle under two nodes and another beside them. "slide" takes the upper node from x = 0 to 4
// in 2 seconds. The buffer is the corners, then the two times, and then the two places.
static const char SLIDER[] =
    "{\"asset\": {\"version\": \"2.0\"}, \"scenes\": [{\"nodes\": [0, 2]}],"
    "\"nodes\": [{\"name\": \"cart\", \"children\": [1]}, {\"name\": \"sail\", \"mesh\": 0},"
    "            {\"name\": \"post\", \"mesh\": 0, \"translation\": [0, 2, 0]}],"
    "\"meshes\": [{\"primitives\": [{\"attributes\": {\"POSITION\": 0}, \"material\": 0}]}],"
    "\"materials\": [{\"name\": \"canvas\", \"pbrMetallicRoughness\": {\"roughnessFactor\": "
    "0.25}}],"
    "\"animations\": [{\"name\": \"slide\", \"samplers\": [{\"input\": 1, \"output\": 2}],"
    "  \"channels\": [{\"sampler\": 0, \"target\": {\"node\": 0, \"path\": \"translation\"}}]}],"
    "\"accessors\": ["
    "  {\"bufferView\": 0, \"componentType\": 5126, \"count\": 3, \"type\": \"VEC3\"},"
    "  {\"bufferView\": 0, \"byteOffset\": 36, \"componentType\": 5126, \"count\": 2, \"type\": "
    "\"SCALAR\"},"
    "  {\"bufferView\": 0, \"byteOffset\": 44, \"componentType\": 5126, \"count\": 2, \"type\": "
    "\"VEC3\"}],"
    "\"bufferViews\": [{\"buffer\": 0, \"byteLength\": 68}],"
    "\"buffers\": [{\"byteLength\": 68, \"uri\": \"slider.bin\"}]}";

static viewer *start_slider(viewing *viewing, const char *command)
{
    static const float numbers[17] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 2, 0, 0, 0, 4, 0, 0};
    FILE *file = fopen("slider.bin", "wb");
    assert_true(file && fwrite(numbers, sizeof numbers, 1, file) == 1 && fclose(file) == 0);
    write_file("slider.gltf", SLIDER);
    return viewing_start(viewing, command);
}

// How far the drawn model has slid.
static double slid(viewing *viewing)
{
    viewing_draw(viewing);
    return tumble_model_bounds(viewing->viewer->workspace.stage.model).max[0] - 1;
}

static void click_text(viewing *viewing, const char *text)
{
    const rectangle area = viewing_area_of(viewing, text);
    viewing_click(viewing, area.x + 1, area.y + 1);
    viewing_wait(viewing, 0.5);
}

static void a_clip_follows_the_clock_and_a_paused_viewer_is_idle(void **state)
{
    viewing *viewing = *state;
    const viewer *viewer = start_slider(viewing, "tumble slider.gltf --animation slide");
    viewing_wait(viewing, 0.25);
    assert_near(slid(viewing), 0.5, 1e-6);
    viewing_wait(viewing, 2.5);
    assert_near(slid(viewing), 1.5, 1e-6);
    assert_true(viewer_idle_time(viewer) == 0);

    viewing_press(viewing, ' ');
    viewing_come_to_rest(viewing);
    assert_true(viewer_idle_time(viewer) > 0 && !viewer_needs_frame(viewer));
    assert_near(slid(viewing), 1.5, 1e-6);
    viewing_press(viewing, ',');
    assert_near(slid(viewing), 2 * 22.0 / 30, 1e-6);
    viewing_press(viewing, 'c');
    assert_non_null(strstr(viewing->command, "--animation slide --time 0.7333"));
    viewing_press(viewing, 'n');
    assert_int_equal(viewer->workspace.stage.clip, TUMBLE_NO_CLIP);
}

static void a_time_holds_the_clip_and_space_plays_or_spins(void **state)
{
    viewing *viewing = *state;
    start_slider(viewing, "tumble slider.gltf --time 1");
    viewing_wait(viewing, 0.3);
    assert_near(slid(viewing), 2, 1e-6);

    const viewer *viewer = start_slider(viewing, "tumble slider.gltf");
    assert_true(viewing_shows(viewing, "1 clip: Space plays"));
    viewing_press(viewing, ' ');
    assert_near(slid(viewing), 1, 1e-6);
    assert_false(viewer->workspace.stage.settings.is_spinning);
    viewing->pointer.shift = true;
    viewing_press(viewing, ' ');
    assert_true(viewer->workspace.stage.settings.is_spinning);
}

static void a_key_with_ctrl_does_nothing(void **state)
{
    viewing *viewing = *state;
    const viewer *viewer = viewing_start(viewing, "tumble cube.obj");
    const uint64_t camera = camera_hash(&active_pane(viewer)->camera);
    viewing->pointer.control = true;
    for (const char *key = "cdeg"; *key; key++)
        viewing_press(viewing, (uint32_t)*key);
    assert_true(camera == camera_hash(&active_pane(viewer)->camera) && !*viewing->command &&
                !viewer->workspace.stage.settings.shows_grid);
}

// Gives an empty area when a new frame lacks the icon.
static rectangle area_of_icon(viewing *viewing, icon icon)
{
    viewing_draw(viewing);
    for (size_t i = 0; i < viewing->overlay->items.count; i++)
        if (viewing->overlay->items.items[i].icon == icon)
            return viewing->overlay->items.items[i].area;
    return (rectangle){0};
}

static void click_icon(viewing *viewing, icon icon)
{
    const rectangle area = area_of_icon(viewing, icon);
    viewing_click(viewing, area.x + area.width / 2, area.y + area.height / 2);
}

static void the_bar_names_its_keys_works_and_fades(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = start_slider(viewing, "tumble slider.gltf");
    viewer->front_end.follows_pointer = true;
    const settings *settings = &viewer->workspace.stage.settings;
    const rectangle style = area_of_icon(viewing, ICON_CUBE);
    viewing_move(viewing, style.x + 8, style.y);
    assert_true(viewing_shows(viewing, "Tab"));
    click_icon(viewing, ICON_CUBE);
    click_text(viewing, "Edges");
    click_icon(viewing, ICON_GRID);
    assert_true(settings->look.style == TUMBLE_EDGES && settings->shows_grid);

    const uint64_t camera = camera_hash(&active_pane(viewer)->camera);
    click_icon(viewing, ICON_LAYERS);
    viewing_move(viewing, 5, 5);
    viewing_drag(viewing, INPUT_LEFT_BUTTON, 30, 0); // This only closes the menu.
    assert_true(!viewing_shows(viewing, "Metallic") &&
                camera == camera_hash(&active_pane(viewer)->camera));

    click_icon(viewing, ICON_LAYERS);
    for (const char *letter = "ROU"; *letter; letter++)
        viewer_handle(viewer, &(input_event){INPUT_KEY_DOWN, .key = 'g', .text = {*letter}});
    assert_true(viewing_shows(viewing, "Roughness") && !viewing_shows(viewing, "Metallic"));
    viewing_press(viewing, INPUT_ENTER);
    assert_true(settings->look.channel == TUMBLE_CHANNEL_ROUGHNESS && settings->shows_grid);

    rectangle timeline = {0};
    for (size_t i = 0; i < viewer->overlay.items.count; i++)
        if (viewer->overlay.items.items[i].area.height == 4 && timeline.width == 0)
            timeline = viewer->overlay.items.items[i].area;
    viewing_move(viewing, timeline.x, timeline.y + 1);
    viewing_drag(viewing, INPUT_LEFT_BUTTON, timeline.width / 4, -100);
    viewing_come_to_rest(viewing);
    assert_near(slid(viewing), 1, 1e-6);
    assert_true(area_of_icon(viewing, ICON_CUBE).width == 0 && viewer_idle_time(viewer) > 0);
    viewing_move(viewing, 9, 9);
    assert_true(viewer_needs_frame(viewer) && area_of_icon(viewing, ICON_CUBE).width > 0);
}

static void the_bar_counts_the_folder_and_steps_through_it(void **state)
{
    viewing *viewing = *state;
    write_file("Part9.obj", CUBE_OBJ);
    write_file("part10.obj", CUBE_OBJ);
    viewer *viewer = viewing_start(viewing, "tumble Part9.obj");
    viewer->front_end.follows_pointer = true;
    viewer->workspace.metric.scale = 0.5; // The whole bar then fits the small frame.
    assert_true(viewing_shows(viewing, "2 of 3"));
    click_icon(viewing, ICON_RIGHT);
    viewing_finish_loading(viewing);
    assert_true(viewing_shows(viewing, "3 of 3"));
    assert_string_equal(viewer_title(viewer), "part10.obj");
    click_icon(viewing, ICON_LEFT);
    viewing_finish_loading(viewing);
    assert_string_equal(viewer_title(viewer), "Part9.obj");
    click_icon(viewing, ICON_FOLDER);
    assert_true(viewing_shows(viewing, "3 models"));
}

static void a_tooltip_keeps_clear_of_the_timeline(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = start_slider(viewing, "tumble slider.gltf");
    viewer->front_end.follows_pointer = true;
    const rectangle style = area_of_icon(viewing, ICON_CUBE);
    viewing_move(viewing, style.x + 8, style.y);
    const rectangle key = viewing_area_of(viewing, "Tab");
    assert_true(key.y + key.height < VIEW_HEIGHT - bar_height(&viewer->workspace));
}

static void the_menu_ticks_an_open_tool_and_closes_it(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_start(viewing, "tumble cube.obj");
    viewer->front_end.follows_pointer = true;
    viewer->workspace.metric.scale = 0.5;
    const char *keys[] = {"P", "M", "K", "B", "O"}; // A tool's own panel may repeat its name.
    for (size_t i = 0; i < 2 * COUNT_OF(keys); i++) {
        click_text(viewing, "Tools");
        assert_int_equal(area_of_icon(viewing, ICON_CHECK).width > 0, i % 2);
        const rectangle item = viewing_area_of(viewing, keys[i / 2]);
        viewing_click(viewing, item.x + 1, item.y + 1);
    }
}

static void only_one_file_has_a_menu_of_scenes(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = start_slider(viewing, "tumble slider.gltf");
    viewer->front_end.follows_pointer = true;
    viewer->workspace.metric.scale = 0.25; // The whole bar then fits the small frame.
    write_file("other.gltf", SLIDER);
    viewer_open(viewer, (const char *[]){"slider.gltf", "other.gltf"}, 2);
    viewing_finish_loading(viewing);
    assert_true(viewing_shows(viewing, "2 models at their own coordinates"));
    assert_true(viewing_shows(viewing, "Channel") && !viewing_shows(viewing, "Scene"));
}

static void the_export_panel_names_and_chooses_the_clip(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = start_slider(viewing, "tumble slider.gltf");
    viewer->workspace.metric.scale = 0.5;
    viewing->pointer.control = true;
    viewing_press(viewing, 's');
    viewing->pointer.control = false;
    click_text(viewing, "Turntable");
    click_text(viewing, "slide");
    click_text(viewing, "Hold the pose");
    assert_true(viewer->exporter.holds_pose && viewer->workspace.stage.clip == TUMBLE_NO_CLIP);
    click_text(viewing, "Hold the pose");
    click_text(viewing, "slide");
    assert_true(!viewer->exporter.holds_pose && viewer->workspace.stage.clip == 0);
}

static void a_click_on_the_gizmo_looks_along_its_axis(void **state)
{
    viewing *viewing = *state;
    const viewer *viewer = viewing_start(viewing, "tumble cube.obj --axes --view front --fov 40");
    const double inset = 32 + 17 / 2.0 + 10;
    viewing_click(viewing, inset + 32, VIEW_HEIGHT - inset);
    viewing_wait(viewing, 1);
    assert_true(pane_camera_has_view(&active_pane(viewer)->camera, VIEW_RIGHT));
    viewing_click(viewing, inset, VIEW_HEIGHT - inset);
    viewing_wait(viewing, 1);
    assert_true(pane_camera_has_view(&active_pane(viewer)->camera, VIEW_LEFT));
}

static void the_tree_folds_and_acts_on_all_under_a_node(void **state)
{
    viewing *viewing = *state;
    const viewer *viewer = start_slider(viewing, "tumble slider.gltf --time 1");
    const bool *hidden = viewer->workspace.stage.hidden_parts;
    viewing_press(viewing, 'p');
    const rectangle cart = viewing_area_of(viewing, "cart"),
                    sail = viewing_area_of(viewing, "sail");
    assert_true(sail.x > cart.x && sail.y > cart.y);
    assert_true(viewing_area_of(viewing, "post").x == cart.x);
    viewing_click(viewing, cart.x - 3, cart.y + 1);
    assert_false(viewing_shows(viewing, "sail"));

    click_text(viewing, "Hide");
    assert_memory_equal(hidden, ((bool[]){true, false}), 2);
    click_text(viewing, "Isolate");
    assert_memory_equal(hidden, ((bool[]){false, true}), 2);
    viewing_press(viewing, INPUT_HOME);
    assert_near(active_pane(viewer)->camera.target[0], 2.5, 1e-6);

    viewing_press(viewing, INPUT_RIGHT);
    viewing_press(viewing, INPUT_DOWN);
    assert_true(viewing_shows(viewing, "canvas") && viewing_shows(viewing, "0.25"));
}

static void an_obj_s_groups_go_under_their_object(void **state)
{
    viewing *viewing = *state;
    write_file("ship.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\no ship\ng hull\nf 1 2 3\ng mast\nf 1 2 3\n"
                           "o buoy\nf 1 2 3\n");
    viewing_start(viewing, "tumble ship.obj")->workspace.metric.scale = 0.5;
    viewing_press(viewing, 'p');
    const double left = viewing_area_of(viewing, "ship").x;
    assert_true(viewing_area_of(viewing, "hull").x > left &&
                viewing_area_of(viewing, "mast").x > left);
    assert_true(viewing_area_of(viewing, "buoy").x == left);
}

static void a_check_keeps_its_own_pose_until_the_next_is_done(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = start_slider(viewing, "tumble slider.gltf --time 0 --defects");
    const stage *stage = &viewer->workspace.stage;
    viewing_draw(viewing);
    const double start = tumble_model_bounds(stage->model).max[0];

    playback_seek(&viewer->workspace, 1);
    viewer_draw(viewer, viewing->pixels, VIEW_WIDTH);
    const double moved = tumble_model_bounds(stage->model).max[0];
    assert_true(moved != start);
    assert_near(tumble_model_bounds(stage_drawn_model(stage, &(tumble_look){0})).max[0], start, 0);
    assert_near(viewer_idle_time(viewer), 0, 0);
    viewing_finish_analyses(viewing);
    assert_near(tumble_model_bounds(stage_drawn_model(stage, &(tumble_look){0})).max[0], moved, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        viewing_test(a_check_keeps_its_own_pose_until_the_next_is_done),
        viewing_test(a_clip_follows_the_clock_and_a_paused_viewer_is_idle),
        viewing_test(a_time_holds_the_clip_and_space_plays_or_spins),
        viewing_test(a_key_with_ctrl_does_nothing),
        viewing_test(the_bar_names_its_keys_works_and_fades),
        viewing_test(the_bar_counts_the_folder_and_steps_through_it),
        viewing_test(a_tooltip_keeps_clear_of_the_timeline),
        viewing_test(the_menu_ticks_an_open_tool_and_closes_it),
        viewing_test(only_one_file_has_a_menu_of_scenes),
        viewing_test(the_export_panel_names_and_chooses_the_clip),
        viewing_test(a_click_on_the_gizmo_looks_along_its_axis),
        viewing_test(the_tree_folds_and_acts_on_all_under_a_node),
        viewing_test(an_obj_s_groups_go_under_their_object),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
