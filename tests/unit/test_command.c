// The `C` key's command, read back through a real shell and the parser.
#include "base/text.h"
#include "camera/camera.h"
#include "model/model.h"
#include "options/command.h"
#include "options/parse.h"
#include "os/memory.h"
#include "support/projection.h"
#include "support/random.h"
#include "support/test.h"

#include <stdio.h>
#include <string.h>

enum { MAX_WORDS = 128 };

typedef struct reading {
    char text[8192];
    arguments arguments;
} reading;

static arguments parse(char **words)
{
    int count = 0;
    while (words[count])
        count++;
    arguments arguments;
    tumble_error error;
    if (!arguments_parse(&arguments, count, words, &error))
        fail_msg("%s", error.message);
    return arguments;
}

// Frees the command.
static void read_back(reading *reading, char *command)
{
    char printable[sizeof reading->text];
    assert_string_equal(text_printable(printable, sizeof printable, command), command);
    setenv("COMMAND", command, 1);
    free(command);
    FILE *shell = popen("bash -c \"printf '%s\\0' $COMMAND\"", "r");
    const size_t size = fread(reading->text, 1, sizeof reading->text, shell);
    assert_int_equal(pclose(shell), 0);
    char *words[MAX_WORDS] = {0};
    for (size_t at = 0, count = 0; at < size; at += strlen(reading->text + at) + 1)
        words[count++] = reading->text + at;
    reading->arguments = parse(words);
}

static tumble_camera front_camera(void)
{
    tumble_camera camera = tumble_camera_framing((tumble_bounds){0}, 1);
    tumble_camera_look_at(&camera, (double[]){0, 0, 5}, (double[]){0, 0, 0});
    return camera;
}

static void defaults_are_left_out(void **state)
{
    (void)state;
    arguments arguments = parse((char *[]){"tumble", "a.obj", "--spin", "--view", "quad", NULL});
    const tumble_camera camera = front_camera();
    char *command = command_for_view(&arguments, &camera, NULL, NULL);
    assert_string_equal(command, "tumble a.obj --eye 0,0,5 --target 0,0,0 --size 1280x720");
    free(command);
    arguments_free(&arguments);
}

static void every_flag_of_a_view_is_kept(void **state)
{
    (void)state;
    const char *expected =
        "tumble a.obj b.stl --eye 0,0,5 --target 0,0,0 --scale 1,2,-3 --rotate 1,1,0,30 "
        "--translate 0.1,0.30000000000000004,1e-07 --pivot 4,5,6 --section 0,1,0,-2 --size 64x48 "
        "--background none --shading unlit --style edges --aa off --cull back --grid --axes "
        "--label 1,2,3:'a b' --label 0,0,0:'' --measure 1,2,3:4,5,6 --defects "
        "--tolerance 0 --max-overhang 50 --min-wall 0.8 --compare 'old one.stl'";
    reading reading;
    read_back(&reading, strdup(expected));
    const tumble_camera camera = front_camera();
    char *command = command_for_view(&reading.arguments, &camera, NULL, NULL);
    assert_string_equal(command, expected);
    free(command);
    arguments_free(&reading.arguments);
}

static const char *NAMES[] = {
    "plain",       "pl*",     "pl?in",   "[p]lain", "back\\slash", "it's", "$(false)", "two\nlines",
    "\033[31mred", "caf\xe9", "café !x", "-dash",   "~",           "",     "end\n"};

static void names_survive_the_shell_and_globs(void **state)
{
    (void)state;
    size_t triangle_counts[COUNT_OF(NAMES)] = {0};
    const tumble_model model = {
        .pose.part_triangle_counts = triangle_counts,
        .scene.metadata.part_names = {.items = (char **)NAMES, .count = COUNT_OF(NAMES)},
    };
    const tumble_camera camera = front_camera();
    for (size_t i = 0; i < 2 * COUNT_OF(NAMES); i++) {
        const size_t chosen = i / 2;
        bool hidden[COUNT_OF(NAMES)], hidden_again[COUNT_OF(NAMES)];
        for (size_t part = 0; part < COUNT_OF(NAMES); part++)
            hidden[part] = (part == chosen) == i % 2;
        arguments arguments = arguments_default();
        arguments.files = (text_list){&NAMES[chosen], 1};
        reading reading;
        read_back(&reading, command_for_view(&arguments, &camera, &model, hidden));

        settings_hidden_parts(&reading.arguments.settings, &model, hidden_again);
        assert_memory_equal(hidden_again, hidden, sizeof hidden);
        assert_int_equal(
            reading.arguments.settings.hide.count + reading.arguments.settings.only.count, 1);
        assert_string_equal(reading.arguments.files.items[0],
                            NAMES[chosen][0] == '-' ? "./-dash" : NAMES[chosen]);
        arguments_free(&reading.arguments);
    }
}

static void any_set_of_parts_with_shared_names_comes_back(void **state)
{
    (void)state;
    static const char *objects[] = {"Car", "Car", "Bus", "", "Car/wheel", "Bus", "#1"};
    static const char *names[] = {"Car", "wheel", "wheel", "Bus wheel", "Car/wheel", "wheel", "#1"};
    enum { COUNT = COUNT_OF(names) };
    size_t triangle_counts[COUNT] = {0};
    const tumble_model model = {
        .pose.part_triangle_counts = triangle_counts,
        .scene.metadata.part_names = {.items = (char **)names, .count = COUNT},
        .scene.metadata.part_objects = {.items = (char **)objects, .count = COUNT},
    };
    const tumble_camera camera = front_camera();
    for (uint32_t set = 0; set < 1 << COUNT; set++) {
        bool hidden[COUNT], hidden_again[COUNT];
        for (size_t part = 0; part < COUNT; part++)
            hidden[part] = set >> part & 1;
        const arguments arguments = arguments_default();
        reading reading;
        read_back(&reading, command_for_view(&arguments, &camera, &model, hidden));
        settings_hidden_parts(&reading.arguments.settings, &model, hidden_again);
        assert_memory_equal(hidden_again, hidden, sizeof hidden);
        arguments_free(&reading.arguments);
    }
}

// Whatever tries a name on a part asks for its object, and the linker sends those calls here.
static size_t part_visits;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.
const char *__real_model_part_object(const tumble_model *model, size_t part);
const char *__wrap_model_part_object(const tumble_model *model, size_t part);

const char *__wrap_model_part_object(const tumble_model *model, size_t part)
{
    part_visits++;
    return __real_model_part_object(model, part);
}
// NOLINTEND(bugprone-reserved-identifier)

static void many_parts_are_named_at_once(void **state)
{
    (void)state;
    enum { COUNT = 50000 };
    static char texts[COUNT][16], *names[COUNT];
    static size_t triangle_counts[COUNT];
    static bool hidden[COUNT];
    for (uint32_t part = 0; part < COUNT; part++) {
        snprintf(texts[part], sizeof *texts, "part%u", part);
        names[part] = texts[part];
        hidden[part] = part % 2;
    }
    const tumble_model model = {
        .pose.part_triangle_counts = triangle_counts,
        .scene.metadata.part_names = {.items = names, .count = COUNT},
    };
    const tumble_camera camera = front_camera();
    const arguments arguments = arguments_default();
    part_visits = 0;
    char *command = command_for_view(&arguments, &camera, &model, hidden);
    // Trying each name on every other part would make 25,000 visits to each.
    assert_in_range(part_visits, 1, 4 * COUNT);
    assert_non_null(strstr(command, " --hide part49997 --hide part49999 "));
    free(command);
}

static void any_camera_comes_back(void **state)
{
    (void)state;
    uint64_t seed = 3;
    const tumble_memory_file file = {"a.obj", "v 0 0 0\n", 8};
    tumble_model *model = tumble_model_load(
        file.name, &(tumble_load_options){.memory_files = &file, .memory_file_count = 1}, NULL);
    assert_non_null(model);
    for (uint32_t i = 0; i < 60; i++) {
        tumble_camera camera = front_camera();
        double up[3] = {0, 0, 0};
        up[i % 3] = i % 2 ? 1 : -1;
        tumble_camera_set_up(&camera, up);
        camera.field_of_view = random_between(&seed, 10, 100);
        camera_fly(&camera, random_between(&seed, -1e6, 1e6), 0.1, 0.2);
        tumble_camera_orbit(&camera, random_between(&seed, -180, 180), i % 5 ? 20 : 90);
        if (i % 7 < 3)
            camera_trackball(&camera, random_between(&seed, -180, 180), 100);
        camera_set_orthographic(&camera, i % 4 == 0);

        const arguments arguments = arguments_default();
        reading reading;
        read_back(&reading, command_for_view(&arguments, &camera, model, NULL));
        const tumble_camera again =
            settings_camera(&reading.arguments.settings, model, NULL, NULL, 1);
        arguments_free(&reading.arguments);

        const vector corner = {10, 20, 7};
        const vector seen =
            camera_project(&again, 1000, 1000, camera_unproject(&camera, 1000, 1000, corner));
        assert_near(vector_length(vector_subtract(seen, corner)), 0, 1e-5);
    }
    tumble_model_destroy(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_left_out),
        cmocka_unit_test(every_flag_of_a_view_is_kept),
        cmocka_unit_test(names_survive_the_shell_and_globs),
        cmocka_unit_test(any_set_of_parts_with_shared_names_comes_back),
        cmocka_unit_test(many_parts_are_named_at_once),
        cmocka_unit_test(any_camera_comes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
