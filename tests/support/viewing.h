// A viewer with a pretend front end and a pretend clock, in a scratch folder.
#pragma once

#include "options/parse.h"
#include "os/clock.h"
#include "support/test.h"
#include "viewer/state.h"
#include "viewer/viewer.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

enum { VIEW_WIDTH = 320, VIEW_HEIGHT = 240, VIEW_PIXELS = VIEW_WIDTH * VIEW_HEIGHT };

// From -1 to 1 on each axis, in two parts.
#define CUBE_OBJ                                                                                   \
    "v -1 -1 -1\nv 1 -1 -1\nv 1 1 -1\nv -1 1 -1\nv -1 -1 1\nv 1 -1 1\nv 1 1 1\nv -1 1 1\n"         \
    "o sides\nf 5 6 7 8\nf 2 1 4 3\nf 6 2 3 7\nf 1 5 8 4\no lids\nf 8 7 3 4\nf 1 2 6 5\n"

typedef struct viewing {
    char folder[64];
    wordexp_t words;
    arguments arguments;
    viewer *viewer;
    double now;
    input_event pointer; // Where it is, and the modifiers that are held.
    uint32_t pixels[VIEW_PIXELS];
    const overlay *overlay;

    // What the front end has been given.
    char command[4096], last_report[2048];
    int report_count, full_screen_count;
} viewing;

static inline void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

// Splits a command as a shell would. The arguments point into `words`.
static inline void parse_command(const char *command, wordexp_t *words, arguments *arguments)
{
    assert_int_equal(wordexp(command, words, WRDE_NOCMD), 0);
    tumble_error error;
    if (!arguments_parse(arguments, (int)words->we_wordc, words->we_wordv, &error))
        fail_msg("%s: %s", command, error.message);
}

static inline void viewing_note_command(void *context, const char *command)
{
    viewing *viewing = context;
    snprintf(viewing->command, sizeof viewing->command, "%s", command);
}

static inline void viewing_note_report(void *context, const char *message)
{
    viewing *viewing = context;
    snprintf(viewing->last_report, sizeof viewing->last_report, "%s", message);
    viewing->report_count++;
}

static inline void viewing_note_full_screen(void *context)
{
    ((viewing *)context)->full_screen_count++;
}

static inline double viewing_text_width(void *context, const char *text)
{
    (void)context;
    return 4.0 * (double)strlen(text);
}

static const text_metric VIEWING_METRIC = {viewing_text_width, .line_height = 6, .scale = 1};

static inline const pane *active_pane(const viewer *viewer)
{
    return motion_active_pane(&viewer->workspace.motion);
}

static inline void viewing_wait(viewing *viewing, double seconds)
{
    viewing->now += seconds;
    viewer_advance(viewing->viewer, viewing->now);
}

// Only a hang should last this many real seconds, even under the sanitizers on a busy machine.
enum { VIEWING_PATIENCE = 120 };

static inline void viewing_pause(double start, const char *condition)
{
    if (clock_seconds() > start + VIEWING_PATIENCE)
        fail_msg("waited in vain for %s", condition);
    usleep(200);
}

// Repeats the statement that follows until the condition holds, and fails if it never does.
#define VIEWING_UNTIL(condition)                                                                   \
    for (const double start = clock_seconds(); !(condition); viewing_pause(start, #condition))

// Loading takes real time, and none on the pretend clock.
static inline void viewing_finish_loading(viewing *viewing)
{
    viewing_wait(viewing, 0);
    VIEWING_UNTIL (!files_is_loading(&viewing->viewer->files))
        viewing_wait(viewing, 0);
}

// So does a check or a comparison.
static inline void viewing_finish_analyses(viewing *viewing)
{
    viewer *viewer = viewing->viewer;
    const stage *stage = &viewer->workspace.stage;
    analysis_request request;
    VIEWING_UNTIL (!viewer->background.analysis &&
                   !(stage->model && stage_wants_analysis(stage, &request)))
        background_advance(&viewer->background, &viewer->workspace, viewer->now);
}

static inline void viewing_close(viewing *viewing)
{
    if (!viewing->viewer)
        return;
    viewer_destroy(viewing->viewer);
    viewing->viewer = NULL;
    arguments_free(&viewing->arguments);
    wordfree(&viewing->words);
}

// Starts `command`, in place of any earlier one, and leaves it loading.
static inline viewer *viewing_launch(viewing *viewing, const char *command, bool is_terminal)
{
    static const tumble_memory_file sample = {"sample.obj", CUBE_OBJ, sizeof CUBE_OBJ - 1};
    viewing_close(viewing);
    parse_command(command, &viewing->words, &viewing->arguments);
    const front_end front_end = {
        .context = viewing,
        .share_command = viewing_note_command,
        .report = viewing_note_report,
        .toggle_full_screen = is_terminal ? NULL : viewing_note_full_screen,
        .reports_key_releases = !is_terminal,
        .has_close_button = !is_terminal,
        .background = is_terminal ? BACKGROUND_AS_SET : BACKGROUND_OPAQUE,
    };
    const assets assets = {.sample_files = &sample, .sample_file_count = 1};
    viewing->viewer = viewer_create(&viewing->arguments, &assets, &front_end, NULL);
    assert_non_null(viewing->viewer);
    viewer_resize(viewing->viewer, VIEW_WIDTH, VIEW_HEIGHT, &VIEWING_METRIC);
    return viewing->viewer;
}

static inline viewer *viewing_start(viewing *viewing, const char *command)
{
    viewing_launch(viewing, command, false);
    viewing_finish_loading(viewing);
    assert_null(viewer_failure(viewing->viewer));
    return viewing->viewer;
}

static inline void viewing_draw(viewing *viewing)
{
    viewing_finish_analyses(viewing);
    viewing->overlay = viewer_draw(viewing->viewer, viewing->pixels, VIEW_WIDTH);
}

// Lets moves end and messages go, and draws until the picture is refined.
static inline void viewing_come_to_rest(viewing *viewing)
{
    viewing_finish_analyses(viewing);
    for (int i = 0; i < 2; i++) {
        viewing_wait(viewing, 20);
        VIEWING_UNTIL (!viewer_needs_frame(viewing->viewer))
            viewing_draw(viewing);
    }
}

// Whether a new frame has an item that contains `text`.
static inline bool viewing_shows(viewing *viewing, const char *text)
{
    viewing_draw(viewing);
    for (size_t i = 0; i < viewing->overlay->items.count; i++)
        if (strstr(viewing->overlay->items.items[i].text, text))
            return true;
    return false;
}

// Of the first item in a new frame that is `text`.
static inline rectangle viewing_area_of(viewing *viewing, const char *text)
{
    viewing_draw(viewing);
    for (size_t i = 0; i < viewing->overlay->items.count; i++)
        if (strcmp(viewing->overlay->items.items[i].text, text) == 0)
            return viewing->overlay->items.items[i].area;
    fail_msg("%s is not on show", text);
    return (rectangle){0};
}

// With the time, the pointer and the modifiers filled in.
static inline void viewing_send(viewing *viewing, input_event event)
{
    event.time = viewing->now;
    event.x = viewing->pointer.x;
    event.y = viewing->pointer.y;
    event.shift = viewing->pointer.shift;
    event.control = viewing->pointer.control;
    viewer_handle(viewing->viewer, &event);
}

static inline void viewing_hold(viewing *viewing, uint32_t key, bool is_down)
{
    viewing_send(viewing, (input_event){is_down ? INPUT_KEY_DOWN : INPUT_KEY_UP, .key = key});
}

// As in a window, the text follows the key. Also waits for any eased move to end.
static inline void viewing_press(viewing *viewing, uint32_t key)
{
    const bool types =
        viewer_wants_text(viewing->viewer) && key >= ' ' && key <= '~' && !viewing->pointer.control;
    viewing_hold(viewing, key, true);
    if (types)
        viewing_send(viewing, (input_event){INPUT_KEY_DOWN, .text = {(char)key}});
    viewing_hold(viewing, key, false);
    viewing_wait(viewing, 0.5);
}

static inline void viewing_move(viewing *viewing, double x, double y)
{
    viewing->pointer.x = x;
    viewing->pointer.y = y;
    viewing_send(viewing, (input_event){.kind = INPUT_MOTION});
}

static inline void viewing_drag(viewing *viewing, input_button button, double dx, double dy)
{
    viewing_send(viewing, (input_event){INPUT_BUTTON_DOWN, .button = button});
    viewing_move(viewing, viewing->pointer.x + dx, viewing->pointer.y + dy);
    viewing_send(viewing, (input_event){INPUT_BUTTON_UP, .button = button});
}

static inline void viewing_click(viewing *viewing, double x, double y)
{
    viewing_move(viewing, x, y);
    viewing_drag(viewing, INPUT_LEFT_BUTTON, 0, 0);
}

// For cmocka: the state is a viewing, and the current folder is a new one that holds cube.obj.
static inline int viewing_set_up(void **state)
{
    viewing *viewing = *state = calloc(1, sizeof *viewing);
    assert_non_null(viewing);
    snprintf(viewing->folder, sizeof viewing->folder, "/tmp/tumble-test-XXXXXX");
    assert_non_null(mkdtemp(viewing->folder));
    assert_int_equal(chdir(viewing->folder), 0);
    char state_folder[sizeof viewing->folder + 8];
    snprintf(state_folder, sizeof state_folder, "%s/.state", viewing->folder);
    assert_int_equal(setenv("XDG_STATE_HOME", state_folder, 1), 0);
    write_file("cube.obj", CUBE_OBJ);
    return 0;
}

static inline int viewing_remove(const char *path, const struct stat *status, int kind,
                                 struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static inline int viewing_tear_down(void **state)
{
    viewing *viewing = *state;
    viewing_close(viewing);
    const int result = chdir("/") || nftw(viewing->folder, viewing_remove, 8, FTW_DEPTH | FTW_PHYS);
    free(viewing);
    return result;
}

#define viewing_test(function)                                                                     \
    cmocka_unit_test_setup_teardown(function, viewing_set_up, viewing_tear_down)
