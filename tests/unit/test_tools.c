// The ruler, the section, the defects and the parts, worked as a user would.
#include "support/viewing.h"

// 40 pixels a unit, with the origin in the middle.
#define FACE_ON " --view front --ortho-height 6 --aa off"

static void click_at(viewing *viewing, double x, double y)
{
    viewing_wait(viewing, 1);
    viewing_draw(viewing);
    viewing_click(viewing, active_pane(viewing->viewer)->area.width / 2 + 40 * x,
                  VIEW_HEIGHT / 2.0 - 40 * y);
}

static bool command_has(viewing *viewing, const char *text)
{
    viewing_press(viewing, 'c');
    return strstr(viewing->command, text);
}

static void assert_numbers(const double *actual, const double *expected, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_near(actual[i], expected[i], 1e-5);
}

#define ASSERT_NUMBERS(actual, ...)                                                                \
    assert_numbers(actual, (double[]){__VA_ARGS__}, sizeof(double[]){__VA_ARGS__} / sizeof(double))

static void the_ruler_snaps_to_a_near_vertex_and_else_lies_on_the_surface(void **state)
{
    viewing *viewing = *state;
    const settings *settings =
        &viewing_start(viewing, "tumble cube.obj" FACE_ON)->workspace.stage.settings;
    viewing_press(viewing, 'm');
    click_at(viewing, -3, 2);     // Nothing is there.
    click_at(viewing, -1.1, 1.1); // Beside the model, and near its corner.
    viewing_move(viewing, VIEW_WIDTH / 2.0, VIEW_HEIGHT / 2.0);
    assert_true(viewing_shows(viewing, "1.4142"));
    assert_int_equal(settings->ruler.point_count, 0);
    click_at(viewing, 0.2, -0.6);
    ASSERT_NUMBERS(settings->ruler.points[0], -1, 1, 1);
    ASSERT_NUMBERS(settings->ruler.points[1], 0.2, -0.6, 1);

    viewing_drag(viewing, INPUT_LEFT_BUTTON, 30, 10);
    assert_true(viewing_shows(viewing, "2.0000") && viewing_shows(viewing, "1.2000") &&
                viewing_shows(viewing, "1.6000"));
    assert_true(command_has(viewing, "--measure -1,1,1:"));
    viewing_press(viewing, INPUT_ESCAPE);
    assert_false(command_has(viewing, "--measure") || viewer_has_ended(viewing->viewer));
}

static void the_ruler_measures_between_splats(void **state)
{
    write_file("splats.ply",
               "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
               "property float z\nproperty float f_dc_0\nproperty float f_dc_1\n"
               "property float f_dc_2\nproperty float opacity\nproperty float scale_0\n"
               "property float scale_1\nproperty float scale_2\nproperty float rot_0\n"
               "property float rot_1\nproperty float rot_2\nproperty float rot_3\nend_header\n"
               "-1 0 0.5 1 1 1 9 -1 -1 -1 1 0 0 0\n"
               "1 0 -1 1 1 1 9 -1 -1 -1 1 0 0 0\n"
               "1 0 1 1 1 1 -3 -1 -1 -1 1 0 0 0\n"); // This faint splat is in front of the last.
    viewing *viewing = *state;
    const settings *settings =
        &viewing_start(viewing, "tumble splats.ply --up y" FACE_ON)->workspace.stage.settings;
    viewing_press(viewing, 'm');
    click_at(viewing, -1.3, 0);
    click_at(viewing, 1, 0);
    ASSERT_NUMBERS(settings->ruler.points[0], -1.3, 0, 0.5);
    ASSERT_NUMBERS(settings->ruler.points[1], 1, 0, -1);
}

static void the_ruler_has_a_surveys_own_digits(void **state)
{
    viewing *viewing = *state;
    write_file("site.obj", "v 510000.01 5410000.02 300.03\nv 514000.07 5410000.02 300.03\n"
                           "v 514000.07 5413000.11 300.03\nf 1 2 3\n");
    viewing_start(viewing, "tumble site.obj --view top --ortho-height 6000 --aa off");
    viewing_press(viewing, 'm');
    click_at(viewing, -1.9, -1.45);
    click_at(viewing, 2.05, 1.4);
    assert_true(viewing_shows(viewing, "5000.102") && viewing_shows(viewing, "4000.060") &&
                viewing_shows(viewing, "3000.090"));
    assert_true(command_has(viewing, "510000.01,5410000.02,300.03:514000.07,5413000.11,300.03"));
}

static void the_ruler_sees_the_cut_and_outlasts_a_double_click(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_start(viewing, "tumble cube.obj --section 0,0,1,0.25" FACE_ON);
    viewer->workspace.metric.scale = 0.5; // The two strips then clear the cube.
    viewing_press(viewing, 'm');
    click_at(viewing, 0.95, 0.95);
    click_at(viewing, 0, 0.5);
    click_at(viewing, -0.5, 0);
    viewing_drag(viewing, INPUT_LEFT_BUTTON, 0, 0);
    viewing_wait(viewing, 1);
    ASSERT_NUMBERS(viewer->workspace.stage.settings.ruler.points[0], 1, 1, 0.25);
    ASSERT_NUMBERS(viewer->workspace.stage.settings.ruler.points[1], 0, 0.5, 0.25);
    ASSERT_NUMBERS(active_pane(viewer)->camera.target, -0.5, 0, 0.25);
}

static void three_clicks_on_a_rim_give_its_diameter(void **state)
{
    viewing *viewing = *state;
    // A washer about 0.5, 0.25, whose hole has a radius of 1.25.
    FILE *file = fopen("washer.obj", "w");
    for (int i = 0; i < 12; i++)
        for (int rim = 1; rim <= 2; rim++)
            fprintf(file, "v %.17g %.17g 0\n", 0.5 + 1.25 * rim * cos(i * M_PI / 6),
                    0.25 + 1.25 * rim * sin(i * M_PI / 6));
    for (int i = 0; i < 24; i += 2)
        fprintf(file, "f %d %d %d %d\n", i + 1, i + 2, (i + 2) % 24 + 2, (i + 2) % 24 + 1);
    fclose(file);
    viewing_start(viewing, "tumble washer.obj --target 0,0,0" FACE_ON)->workspace.metric.scale =
        0.5;
    viewing->pointer.shift = true;
    viewing_press(viewing, 'm');
    viewing->pointer.shift = false;
    click_at(viewing, 1.7, 0.3); // Each is a little inside the hole.
    click_at(viewing, 0.55, 1.45);
    assert_true(viewing_shows(viewing, "third point"));
    click_at(viewing, -0.55, -0.35);
    assert_true(viewing_shows(viewing, "2.5000") &&
                viewing_shows(viewing, "0.5000, 0.2500, 0.0000"));

    assert_true(command_has(viewing, "--measure 1.75,0.25,0:"));
    viewing_start(viewing, viewing->command)->workspace.metric.scale = 0.5;
    assert_true(viewing_shows(viewing, "2.5000") && viewing_shows(viewing, "three points"));
    click_at(viewing, 1.75, 0.25);
    click_at(viewing, 3, 0.25);
    click_at(viewing, -2, 0.25);
    assert_true(viewing_shows(viewing, "in line") && viewing_shows(viewing, "third point"));
    viewing_press(viewing, 'm');
    assert_true(viewing_shows(viewing, "two points") && !command_has(viewing, "--measure"));
}

static void the_section_starts_through_the_centre_and_turns(void **state)
{
    viewing *viewing = *state;
    const char *command = "tumble cube.obj --translate 10,20,30 --eye 7,20,34 --aa off";
    const double *plane = viewing_start(viewing, command)->workspace.stage.settings.look.section;
    viewing_press(viewing, 'k');
    ASSERT_NUMBERS(plane, 0, 0, 1, 30);
    assert_true(viewing_shows(viewing, "z = 30.0"));
    viewing_press(viewing, 'n');
    ASSERT_NUMBERS(plane, -0.6, 0, 0.8, 18);
    viewing_press(viewing, 'n');
    ASSERT_NUMBERS(plane, -1, 0, 0, -10);
    viewing_press(viewing, 'n');
    viewing_press(viewing, 'o');
    assert_true(command_has(viewing, "--section 0,-1,0,-20"));
    viewing_press(viewing, 'k');
    assert_false(command_has(viewing, "--section"));

    plane =
        viewing_start(viewing, "tumble cube.obj" FACE_ON)->workspace.stage.settings.look.section;
    viewing_press(viewing, 'k');
    viewing_press(viewing, 'n'); // The line of sight is z again, and is passed over.
    ASSERT_NUMBERS(plane, 1, 0, 0, 0);
}

static void the_section_slides_and_stops_at_the_model(void **state)
{
    viewing *viewing = *state;
    const viewer *viewer = viewing_start(viewing, "tumble cube.obj --section 2,0,0,0" FACE_ON);
    const double *plane = viewer->workspace.stage.settings.look.section;
    viewing_move(viewing, 100, 100);
    viewing_drag(viewing, INPUT_RIGHT_BUTTON, 20, 33);
    assert_near(plane[3] / 2, 0.5, 1e-9);
    viewing_press(viewing, '[');
    assert_near(plane[3] / 2, 0.46, 1e-9);
    viewing->pointer.control = true;
    viewing_send(viewing, (input_event){INPUT_WHEEL, .notches = 2});
    viewing->pointer.control = false;
    assert_near(plane[3] / 2, 0.38, 1e-9);
    for (int i = 0; i < 30; i++)
        viewing_press(viewing, ']');
    assert_near(plane[3] / 2, 1, 1e-9);
    assert_near(active_pane(viewer)->camera.orthographic_height, 6, 1e-9);
}

static void the_legend_counts_the_defects(void **state)
{
    viewing *viewing = *state;
    viewing_start(viewing, "tumble cube.obj --defects" FACE_ON);
    assert_true(viewing_shows(viewing, "No defects"));
    write_file("broken.obj", CUBE_OBJ "f 1 1 2\nv 5 0 0\nv 6 0 0\nv 5 1 0\nf -3 -2 -1\n");
    viewing_start(viewing, "tumble broken.obj" FACE_ON);
    viewing_press(viewing, 'b');
    assert_true(viewing_shows(viewing, "3 in 1 hole") && viewing_shows(viewing, "Degenerate"));
    assert_false(viewing_shows(viewing, "Flipped"));
    assert_true(command_has(viewing, "--defects"));
    viewing_press(viewing, INPUT_ESCAPE);
    assert_false(viewing_shows(viewing, "hole") || viewer_has_ended(viewing->viewer));
}

// Only viewer_advance() collects a result, so until then the check is under way however quick it
// is.
static void input_frames_and_quitting_do_not_wait_for_a_check(void **state)
{
    viewing *viewing = *state;
    write_file("open.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    viewer *viewer = viewing_start(viewing, "tumble cube.obj" FACE_ON);
    viewing_hold(viewing, 'b', true);
    viewing_wait(viewing, 0);
    viewing_hold(viewing, 'g', true);
    viewer_draw(viewer, viewing->pixels, VIEW_WIDTH);
    assert_true(viewer->background.analysis && viewer->workspace.stage.settings.shows_grid);
    assert_null(stage_shown_analysis(&viewer->workspace.stage, ANALYSIS_CHECK));

    // The cube's check must not be taken for the next model's.
    viewing_hold(viewing, INPUT_PAGE_DOWN, true);
    viewing_finish_loading(viewing);
    assert_true(viewing_shows(viewing, "3 in 1 hole"));

    viewing_hold(viewing, '4', true);
    viewing_wait(viewing, 0);
    assert_non_null(viewer->background.analysis);
    viewing_close(viewing);
}

static size_t count_pixels(viewing *viewing, uint32_t color)
{
    viewing_draw(viewing);
    size_t count = 0;
    for (size_t i = 0; i < VIEW_PIXELS; i++)
        count += (viewing->pixels[i] & 0xffffff) == color;
    return count;
}

static void keys_paint_overhangs_and_thin_walls(void **state)
{
    viewing *viewing = *state;
    // The cube is a plate of 4 by 0.02 by 2, and a far smaller piece lies under it.
    write_file("plate.obj", CUBE_OBJ "o foot\nv 0 -99 0\nv .1 -99 0\nv 0 -99 .1\nv 0 -98 0\n"
                                     "f 9 10 11\nf 9 12 10\nf 9 11 12\nf 10 12 11\n");
    viewing_start(viewing, "tumble plate.obj --scale 2,0.01,1 --only lids --shading unlit "
                           "--view bottom --ortho-height 6 --aa off");
    viewing_press(viewing, 'b');
    assert_true(viewing_shows(viewing, "No defects") && viewing_shows(viewing, "4 × 1 × 2") &&
                viewing_shows(viewing, "0.160033"));
    viewing_press(viewing, '2');
    assert_true(viewing_shows(viewing, "past 45°") && !viewing_shows(viewing, "No defects"));
    assert_int_equal(count_pixels(viewing, TUMBLE_COLOR_OVERHANG), 160 * 80);
    viewing_press(viewing, '4');
    viewing_press(viewing, '4');
    assert_true(viewing_shows(viewing, "under 0.05"));
    assert_int_equal(count_pixels(viewing, TUMBLE_COLOR_THIN), 160 * 80);
    assert_true(command_has(viewing, "--defects --max-overhang 45 --min-wall 0.05"));

    viewing_press(viewing, '4');
    viewing_press(viewing, '4');
    assert_int_equal(count_pixels(viewing, TUMBLE_COLOR_THIN), 0);
    viewing_press(viewing, 'b');
    assert_int_equal(count_pixels(viewing, TUMBLE_COLOR_OVERHANG), 0);
    assert_false(command_has(viewing, "--max-overhang"));
}

// A row of unit squares, "tile0" from x = 0 and "tile1" from x = 1, in two materials by turns.
static viewer *start_on_tiles(viewing *viewing, int count)
{
    write_file("tiles.mtl", "newmtl slate\nnewmtl clay\n");
    FILE *file = fopen("tiles.obj", "w");
    fputs("mtllib tiles.mtl\n", file);
    for (int i = 0; i < count; i++)
        fprintf(file,
                "o tile%d\nusemtl %s\nv %d 0 0\nv %d 0 0\nv %d 1 0\nv %d 1 0\nf -4 -3 -2 -1\n", i,
                i % 2 ? "clay" : "slate", i, i + 1, i + 1, i);
    fclose(file);
    viewing_start(viewing, "tumble tiles.obj --target 0,0,0" FACE_ON);
    viewing_press(viewing, 'p');
    viewing_draw(viewing);
    return viewing->viewer;
}

static void a_clicked_part_is_named_hidden_isolated_and_framed(void **state)
{
    viewing *viewing = *state;
    const viewer *viewer = start_on_tiles(viewing, 3);
    const bool *hidden = viewer->workspace.stage.hidden_parts;
    click_at(viewing, 1.5, 0.5);
    assert_true(viewing_shows(viewing, "Part tile1, material clay"));
    viewing_press(viewing, ' ');
    assert_memory_equal(hidden, ((bool[]){false, true, false}), 3);
    assert_true(command_has(viewing, "--hide tile1"));
    viewing_press(viewing, INPUT_DOWN);
    viewing_press(viewing, '/');
    assert_memory_equal(hidden, ((bool[]){true, true, false}), 3);
    viewing_press(viewing, INPUT_ENTER);
    ASSERT_NUMBERS(active_pane(viewer)->camera.target, 2.5, 0.5, 0);
    viewing_press(viewing, '/');
    assert_memory_equal(hidden, ((bool[]){false, false, false}), 3);

    viewing_press(viewing, '/');
    viewing_press(viewing, 'k'); // Through the centre of what is on show.
    viewing_press(viewing, 'n');
    ASSERT_NUMBERS(viewer->workspace.stage.settings.look.section, 1, 0, 0, 2.5);
    viewing_press(viewing, 'u');
    assert_memory_equal(hidden, ((bool[]){false, false, false}), 3);
}

static void a_long_list_scrolls(void **state)
{
    viewing *viewing = *state;
    const viewer *viewer = start_on_tiles(viewing, 500);
    const rectangle top_row = viewing_area_of(viewing, "tile0");
    viewing_move(viewing, top_row.x, top_row.y + 1);
    viewing_send(viewing, (input_event){INPUT_WHEEL, .notches = -10});
    assert_near(viewing_area_of(viewing, "tile30").y, top_row.y, 0);
    assert_near(active_pane(viewer)->camera.orthographic_height, 6, 1e-9);
    viewing_click(viewing, top_row.x - 14, viewing_area_of(viewing, "tile32").y + 1); // On its box.
    viewing_click(viewing, 5, 5); // The letters now go to the viewer.
    assert_true(command_has(viewing, "--hide tile32"));

    viewing_press(viewing, INPUT_END);
    viewing_press(viewing, INPUT_DOWN);
    assert_true(viewing_shows(viewing, "tile498"));
    viewing_press(viewing, '/');
    assert_true(command_has(viewing, "--only tile499"));
    viewing_press(viewing, INPUT_ESCAPE);
    assert_false(viewing_shows(viewing, "tile498") || viewer_has_ended(viewer));
}

static void typing_filters_the_parts_and_leaves_the_viewer_alone(void **state)
{
    viewing *viewing = *state;
    const viewer *viewer = start_on_tiles(viewing, 500);
    for (const char *key = "le 49"; *key; key++)
        viewing_press(viewing, (uint32_t)*key);
    assert_true(viewing_shows(viewing, "tile149") && !viewing_shows(viewing, "tile0"));
    assert_null(stage_hidden_parts(&viewer->workspace.stage));
    assert_int_equal(viewer->workspace.stage.settings.look.shading, TUMBLE_STUDIO);
    viewing_press(viewing, INPUT_DOWN);
    viewing_press(viewing, ' ');
    assert_true(viewer->workspace.stage.hidden_parts[149]);

    viewing_press(viewing, INPUT_ESCAPE); // The selection outlasts the filter.
    assert_true(viewing_shows(viewing, "tile148") && viewer->workspace.dock == DOCK_PARTS);
    viewing_press(viewing, 'z');
    assert_true(viewing_shows(viewing, "No name matches"));
    viewing_press(viewing, '/');
    viewing_press(viewing, INPUT_BACKSPACE);
    viewing_press(viewing, INPUT_ENTER);
    assert_true(command_has(viewing, "--hide tile149"));
}

static void the_command_brings_back_what_the_tools_show(void **state)
{
    viewing *viewing = *state;
    write_file("two.obj", CUBE_OBJ "o sheet\nv -2 0 -2\nv 2 0 -2\nv 0 2 -2\nf -3 -2 -1\n"
                                   "o extra\nv -2 0 -3\nv 2 0 -3\nv 0 -2 -3\nf -3 -2 -1\n");
    viewing_start(viewing, "tumble two.obj --target 0,0,0" FACE_ON);
    const uint32_t keys[] = {'p', INPUT_END, ' ', INPUT_ESCAPE, 'k', ']', 'b', 'm'};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        viewing_press(viewing, keys[i]);
    click_at(viewing, 0.5, -0.5);
    click_at(viewing, -0.5, -0.7);
    viewing_drag(viewing, INPUT_LEFT_BUTTON, 25, 15);
    assert_true(command_has(viewing, "--hide extra") && command_has(viewing, "--measure") &&
                command_has(viewing, "--section") && command_has(viewing, "--defects"));
    viewing_come_to_rest(viewing);
    static uint32_t shown[VIEW_PIXELS];
    memcpy(shown, viewing->pixels, sizeof shown);

    viewing_start(viewing, viewing->command);
    viewing_come_to_rest(viewing);
    assert_memory_equal(viewing->pixels, shown, sizeof shown);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        viewing_test(the_ruler_snaps_to_a_near_vertex_and_else_lies_on_the_surface),
        viewing_test(the_ruler_measures_between_splats),
        viewing_test(the_ruler_has_a_surveys_own_digits),
        viewing_test(the_ruler_sees_the_cut_and_outlasts_a_double_click),
        viewing_test(three_clicks_on_a_rim_give_its_diameter),
        viewing_test(the_section_starts_through_the_centre_and_turns),
        viewing_test(the_section_slides_and_stops_at_the_model),
        viewing_test(the_legend_counts_the_defects),
        viewing_test(input_frames_and_quitting_do_not_wait_for_a_check),
        viewing_test(keys_paint_overhangs_and_thin_walls),
        viewing_test(a_clicked_part_is_named_hidden_isolated_and_framed),
        viewing_test(a_long_list_scrolls),
        viewing_test(typing_filters_the_parts_and_leaves_the_viewer_alone),
        viewing_test(the_command_brings_back_what_the_tools_show),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
