// What the viewer draws and when, and that `C` and F12 give it again.
#include "support/random.h"
#include "support/viewing.h"

#include "os/memory.h"
#include "stage/compose.h"
#include "viewer/actions.h"

#include <png.h>

// What `command` would draw with --output, but for painting its text.
static tumble_image draw_command(const char *command)
{
    static uint32_t pixels[VIEW_PIXELS];
    wordexp_t words;
    arguments arguments;
    parse_command(command, &words, &arguments);
    const tumble_load_options options = arguments_load_options(&arguments);
    tumble_model *model =
        tumble_model_load_all(arguments.files.items, arguments.files.count, &options, NULL);
    assert_non_null(model);
    picture_maker maker;
    assert_true(picture_maker_create(&maker, NULL, NULL));
    maker.metric = &VIEWING_METRIC;
    stage stage;
    const settings settings = arguments_settings(&arguments, &(assets){0});
    assert_true(stage_open(&stage, model, &settings, 0, NULL) && stage_analyze(&stage, NULL));

    const tumble_image image = {pixels, .width = arguments.width, .height = arguments.height};
    assert_true(image.width * image.height <= VIEW_PIXELS);
    const tumble_camera camera = stage_camera(&stage, (double)image.width / image.height);
    assert_true(picture_draw(&maker, &stage, &camera, &image, NULL));

    stage_close(&stage);
    picture_maker_free(&maker);
    tumble_model_destroy(model);
    arguments_free(&arguments);
    wordfree(&words);
    return image;
}

// Pixels that differ by more than `tolerance` between `image` and the frame's `area`, within a
// border that the quad view's dividers cover.
static int count_differences(const viewing *viewing, rectangle area, tumble_image image,
                             int tolerance)
{
    assert_int_equal(image.width, area.width);
    assert_int_equal(image.height, area.height);
    int count = 0;
    for (size_t y = 1; y + 1 < image.height; y++) {
        for (size_t x = 1; x + 1 < image.width; x++) {
            const uint32_t a = image.pixels[y * image.width + x];
            const uint32_t b =
                viewing->pixels[(y + (size_t)area.y) * VIEW_WIDTH + x + (size_t)area.x];
            bool differs = false;
            for (int shift = 0; shift < 24; shift += 8)
                differs |= abs((int)(a >> shift & 255) - (int)(b >> shift & 255)) > tolerance;
            count += differs;
        }
    }
    return count;
}

static const rectangle WHOLE = {0, 0, VIEW_WIDTH, VIEW_HEIGHT};

static void assert_frame_is(const viewing *viewing, const char *flags)
{
    char command[256];
    snprintf(command, sizeof command, "tumble cube.obj --size 320x240 %s", flags);
    assert_int_equal(count_differences(viewing, WHOLE, draw_command(command), 0), 0);
}

static void a_draft_is_refined_and_then_nothing_is_drawn(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_start(viewing, "tumble cube.obj");
    viewing_draw(viewing);
    assert_frame_is(viewing, "--aa off --ground on");
    assert_false(viewer_needs_frame(viewer));
    assert_true(viewer_idle_time(viewer) < 0.1);

    viewing_come_to_rest(viewing);
    assert_frame_is(viewing, "");
    viewing_move(viewing, 100, 100);
    viewing_wait(viewing, 1);
    assert_false(viewer_needs_frame(viewer));
    assert_true(viewer_idle_time(viewer) > 0.2);

    // A panel does not cost the refined picture.
    viewing_press(viewing, 'h');
    viewing_draw(viewing);
    assert_frame_is(viewing, "");
}

static void input_interrupts_refinement(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_start(viewing, "tumble cube.obj");
    viewing_draw(viewing);
    viewing_wait(viewing, 1);
    viewing_draw(viewing);
    assert_true(viewer_is_refining(viewer));
    viewing_hold(viewing, 'l', true);
    viewing_draw(viewing);
    assert_false(viewer_is_refining(viewer));
    assert_frame_is(viewing, "--aa off --shading headlight");
    viewing_come_to_rest(viewing);
    assert_frame_is(viewing, "--shading headlight");
}

static void each_key_gives_its_flag(void **state)
{
    viewing *viewing = *state;
    const struct {
        const char *keys, *flags;
    } cases[] = {
        {"\t", "--style wireframe"},
        {"\t\t", "--style edges"},
        {"\t\t\t", "--style points"},
        {"\t\t\t\t", "--style outline"},
        {"\t\t\t\t\t", ""},
        {"ll", "--shading unlit"},
        {"lll", "--shading normals"},
        {"u", "--up z"},
        {"uu", ""},
        {"g", "--grid"},
        {"x", "--axes"},
        {"v", "--view quad"},
        {"gvvg", ""},
        {"vg", "--view quad --grid"},
        {"z\t", "--cull back --style wireframe"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        viewing_start(viewing, "tumble cube.obj");
        for (const char *key = cases[i].keys; *key; key++) {
            viewing_press(viewing, (uint32_t)*key);
            viewing_draw(viewing);
        }
        viewing_come_to_rest(viewing);
        assert_frame_is(viewing, cases[i].flags);
    }
}

static void escape_leaves_panels_before_it_quits(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_start(viewing, "tumble cube.obj");
    viewing_press(viewing, 'i');
    assert_true(viewing_shows(viewing, "Triangles") && viewing_shows(viewing, "2 × 2 × 2"));
    viewing_press(viewing, 'h');
    for (const action *action = actions; action < actions + action_count; action++) {
        if (!action->input || action->needs == NEEDS_NO_CLOSE_BUTTON)
            continue;
        for (int i = 0; i < 3 && !viewing_shows(viewing, action->effect); i++)
            viewing_press(viewing, INPUT_DOWN);
        assert_true(viewing_shows(viewing, action->effect));
    }

    viewing_press(viewing, INPUT_ESCAPE);
    viewing_send(viewing, (input_event){INPUT_KEY_DOWN, .key = INPUT_ESCAPE, .is_repeat = true});
    assert_true(!viewing_shows(viewing, "Orbit") && viewing_shows(viewing, "Triangles"));
    viewing_press(viewing, INPUT_ESCAPE);
    assert_false(viewing_shows(viewing, "Triangles") || viewer_has_ended(viewer));
    viewing_press(viewing, INPUT_F11);
    assert_int_equal(viewing->full_screen_count, 1);
    viewing_press(viewing, INPUT_ESCAPE);
    viewing_wait(viewing, 20); // A stray press is forgotten.
    viewing_press(viewing, INPUT_ESCAPE);
    assert_true(viewing_shows(viewing, "Esc again") && !viewer_has_ended(viewer));
    viewing_press(viewing, INPUT_ESCAPE);
    assert_true(viewer_has_ended(viewer));
}

static void help_scrolls_where_it_does_not_fit(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_start(viewing, "tumble cube.obj");
    viewer_resize(viewer, VIEW_WIDTH, 100, &VIEWING_METRIC);
    viewing_press(viewing, 'h');
    assert_true(viewing_shows(viewing, "Pan") && !viewing_shows(viewing, "Esc"));
    for (int i = 0; i < MAX_HELP_ROWS; i++)
        viewing_press(viewing, INPUT_DOWN);
    assert_true(!viewing_shows(viewing, "Pan") && viewing_shows(viewing, "Esc"));
}

static void screenshots_get_new_names_and_no_panels(void **state)
{
    viewing *viewing = *state;
    write_file("cube-001.png", "precious");
    viewing_start(viewing, "tumble cube.obj");
    viewing_press(viewing, 'i');
    viewing_press(viewing, INPUT_F12);
    assert_true(viewing_shows(viewing, "Saved cube-002.png"));
    png_image saved = {.version = PNG_IMAGE_VERSION};
    assert_false(png_image_begin_read_from_file(&saved, "cube-001.png"));

    saved = (png_image){.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_file(&saved, "cube-002.png"));
    assert_true(saved.width == VIEW_WIDTH && saved.height == VIEW_HEIGHT);
    saved.format = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? PNG_FORMAT_BGRA : PNG_FORMAT_ARGB;
    assert_true(png_image_finish_read(&saved, NULL, viewing->pixels, 0, NULL));
    assert_frame_is(viewing, "");
}

static void any_size_can_be_drawn(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_start(viewing, "tumble cube.obj --grid --axes --label 1,1,1:corner");
    viewing_press(viewing, 'i');
    viewing_press(viewing, 'h');
    for (uint32_t i = 0; i < 18; i++) {
        const uint32_t sizes[] = {1, 3, 50}, width = sizes[i % 3], height = sizes[i / 3 % 3];
        memset(viewing->pixels, 0, sizeof viewing->pixels);
        viewer_resize(viewer, width, height, &VIEWING_METRIC);
        viewing_press(viewing, 'v');
        viewing_come_to_rest(viewing);
        for (uint32_t pixel = 0; pixel < VIEW_PIXELS; pixel++)
            assert_int_equal(viewing->pixels[pixel] != 0,
                             pixel % VIEW_WIDTH < width && pixel / VIEW_WIDTH < height);
    }
}

static void act_at_random(viewing *viewing, uint64_t *seed)
{
    viewing->pointer.shift = random_below(seed, 5) == 0;
    viewing->pointer.control = random_below(seed, 9) == 0;
    viewing_move(viewing, random_between(seed, 0, VIEW_WIDTH),
                 random_between(seed, 0, VIEW_HEIGHT));
    const uint32_t choice = random_below(seed, 10);
    const uint32_t key = actions[random_below(seed, (uint32_t)action_count)].key;
    const bool opens_gallery =
        key == (WITH_CONTROL | 'o') || (key == 'o' && viewing->pointer.control);
    if (choice < 2) {
        viewing_drag(viewing, INPUT_LEFT_BUTTON + random_below(seed, 3),
                     random_between(seed, -40, 40), random_between(seed, -40, 40));
    } else if (choice == 2) {
        viewing_send(viewing, (input_event){INPUT_WHEEL, .notches = random_between(seed, -2, 2)});
    } else if (choice == 3) {
        viewing_click(viewing, viewing->pointer.x, viewing->pointer.y);
        viewing_click(viewing, viewing->pointer.x, viewing->pointer.y);
    } else if (key != INPUT_ESCAPE && key != INPUT_F12 && !opens_gallery) {
        viewing_hold(viewing, key, true);
        viewing_wait(viewing, random_between(seed, 0, 0.2));
        viewing_hold(viewing, key, false);
    }
    viewing_wait(viewing, random_between(seed, 0, 0.2));
    if (random_below(seed, 4) == 0)
        viewing_draw(viewing);
}

static void the_command_gives_the_picture_after_any_actions(void **state)
{
    viewing *viewing = *state;
    assert_int_equal(rename("cube.obj", "it's a *cube*.obj"), 0);
    const char *const starts[] = {
        "tumble it*.obj",
        "tumble it*.obj --up z --fov 70 --background 804020 --hide 'l?ds' --roll 20",
        "tumble it*.obj --scale 1,2,3 --rotate 10,20,30 --translate 4e6,5e5,0 --aa off",
        "tumble it*.obj --up -x --scale 1e-6 --label '0,0,0:a b' --section 1,1,0,0",
    };
    for (uint64_t run = 0; run < 32; run++) {
        uint64_t seed = run;
        viewer *viewer = viewing_start(viewing, starts[run % COUNT_OF(starts)]);
        for (int i = 0; i < 40; i++)
            act_at_random(viewing, &seed);
        viewing_finish_loading(viewing);
        viewer->workspace.stage.settings.is_spinning = false;
        // A tool's highlights are not part of the scene.
        const input_event escape = {INPUT_KEY_DOWN, .key = INPUT_ESCAPE};
        while (tools_handle(&viewer->workspace, &escape))
            continue;
        viewing->pointer.control = false;
        while (viewer->workspace.dock)
            viewing_press(viewing, INPUT_ESCAPE);
        viewing_press(viewing, 'c');
        viewing_come_to_rest(viewing);

        // The eye is rounded to doubles on the way, which can tip a sample over an edge.
        const int count = count_differences(viewing, active_pane(viewer)->area,
                                            draw_command(viewing->command), 2);
        if (count > 20)
            fail_msg("run %d differs in %d pixels: %s", (int)run, count, viewing->command);
    }
}

static bool is_always_true(void *context)
{
    (void)context;
    return true;
}

static void waiting_input_cuts_a_long_step_short(void **state)
{
    viewing *viewing = *state;
    viewer *viewer = viewing_start(viewing, "tumble cube.obj --threads 1");
    viewing_press(viewing, 'c');
    viewing_draw(viewing);
    viewer->front_end.has_input = is_always_true;
    frames_start(&viewer->frames, viewer->frames.renderer, &viewer->front_end);
    viewer->frames.patience = 0;
    for (int i = 0; i < 20; i++) {
        viewing_wait(viewing, 1);
        viewing_draw(viewing);
        assert_true(viewer_is_refining(viewer));
    }
    char draft[sizeof viewing->command + 32];
    snprintf(draft, sizeof draft, "%s --aa off --ground on", viewing->command);
    assert_int_equal(count_differences(viewing, WHOLE, draw_command(draft), 0), 0);
    viewer->frames.patience = INFINITY;
    viewing_come_to_rest(viewing);
    assert_int_equal(count_differences(viewing, WHOLE, draw_command(viewing->command), 0), 0);
}

static void a_huge_model_moves_through_its_levels_and_rests_whole(void **state)
{
    enum { SIDE = 1001 };
    FILE *file = fopen("hills.pcd", "wb");
    assert_non_null(file);
    fprintf(file, "FIELDS x y z\nPOINTS %d\nDATA binary\n", SIDE * SIDE);
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            fwrite((float[]){(float)column, 30 * sinf((float)(row * column) / 2e4f), (float)row},
                   sizeof(float), 3, file);
    assert_int_equal(fclose(file), 0);

    viewing *viewing = *state;
    const viewer *viewer = viewing_start(viewing, "tumble hills.pcd --aa off");
    viewing_draw(viewing); // The levels wait for the first frame.
    VIEWING_UNTIL (viewer->workspace.stage.detail)
        viewing_wait(viewing, 0.001);
    viewing_press(viewing, 'y');
    viewing_press(viewing, 'c');
    const tumble_image whole = draw_command(viewing->command);
    viewing_draw(viewing);
    assert_true(count_differences(viewing, WHOLE, whole, 0) > 100);
    viewing_come_to_rest(viewing);
    assert_true(count_differences(viewing, WHOLE, whole, 0) < 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        viewing_test(a_draft_is_refined_and_then_nothing_is_drawn),
        viewing_test(input_interrupts_refinement),
        viewing_test(waiting_input_cuts_a_long_step_short),
        viewing_test(each_key_gives_its_flag),
        viewing_test(escape_leaves_panels_before_it_quits),
        viewing_test(help_scrolls_where_it_does_not_fit),
        viewing_test(screenshots_get_new_names_and_no_panels),
        viewing_test(a_huge_model_moves_through_its_levels_and_rests_whole),
        viewing_test(any_size_can_be_drawn),
        viewing_test(the_command_gives_the_picture_after_any_actions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
