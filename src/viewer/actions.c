#include "viewer/actions.h"

#include "options/options.h"
#include "os/memory.h"
#include "viewer/state.h"
#include "viewer/tools/tools.h"

static const double ARROW_DEGREES = 5, KEY_ZOOM = 1.2;

static tumble_camera *start_glide(viewer *viewer)
{
    return motion_start_glide(viewer, viewer_active_pane(viewer));
}

// The model turns the way the arrow points, so the eye goes the other way.
static void turn(viewer *viewer, int direction)
{
    motion_orbit(viewer, start_glide(viewer),
                 ARROW_DEGREES * ((direction == LEFT) - (direction == RIGHT)),
                 ARROW_DEGREES * ((direction == DOWN) - (direction == UP)));
}

static void zoom(viewer *viewer, int steps)
{
    tumble_camera_zoom(start_glide(viewer), pow(KEY_ZOOM, steps));
}

static void show_side(viewer *viewer, int view)
{
    static const camera_view opposites[] = {
        [VIEW_FRONT] = VIEW_BACK, [VIEW_RIGHT] = VIEW_LEFT, [VIEW_TOP] = VIEW_BOTTOM};
    tumble_camera *camera = start_glide(viewer);
    const bool is_again =
        camera_is_orthographic(camera) && pane_camera_has_view(camera, (camera_view)view);
    camera_set_angles(camera, camera_view_angles(is_again ? opposites[view] : (camera_view)view));
    if (!camera_is_orthographic(camera) && viewer_active_pane(viewer) == PANE_MAIN)
        viewer->motion.is_briefly_orthographic = true;
    camera_set_orthographic(camera, true);
}

static void show_three_quarter(viewer *viewer, int view)
{
    tumble_camera *camera = start_glide(viewer);
    motion_orbit(viewer, camera, 0, 0); // Ends a side view's orthographic projection.
    camera_set_angles(camera, camera_view_angles((camera_view)view));
}

static void toggle_projection(viewer *viewer, int unused)
{
    (void)unused;
    tumble_camera *camera = motion_take_camera(viewer);
    camera_set_orthographic(camera, !camera_is_orthographic(camera));
    if (viewer_active_pane(viewer) == PANE_MAIN)
        viewer->motion.is_briefly_orthographic = false;
    viewer_announce(viewer, camera_is_orthographic(camera) ? "Orthographic" : "Perspective");
}

static void toggle_quad(viewer *viewer, int unused)
{
    (void)unused;
    viewer->settings.view.is_quad ^= true;
    motion_arrange(viewer, false);
}

static void toggle_trackball(viewer *viewer, int unused)
{
    (void)unused;
    viewer->motion.is_trackball ^= true;
    viewer_announce(viewer, viewer->motion.is_trackball ? "Trackball" : "Turntable");
    for (int pane = 0; pane < PANE_COUNT && !viewer->motion.is_trackball; pane++) {
        tumble_camera *camera = motion_start_glide(viewer, pane);
        camera_angles level = camera_get_angles(camera);
        level.roll = 0;
        camera_set_angles(camera, level);
    }
}

static void reset_view(viewer *viewer, int unused)
{
    (void)unused;
    motion_glide_home(viewer);
}

// A file does not say which way is up, and makers are split between these two.
static void switch_up_axis(viewer *viewer, int unused)
{
    (void)unused;
    view_settings *view = &viewer->settings.view;
    const bool is_y_up = view->up[1] != 1;
    vector_store(view->up, (vector){0, is_y_up, !is_y_up});
    motion_glide_home(viewer);
    viewer_announce(viewer, is_y_up ? "Y is up" : "Z is up");
}

// Shift goes back.
static unsigned next_choice(viewer *viewer, const char *what, unsigned choice,
                            const char *const *names)
{
    unsigned count = 1;
    while (names[count])
        count++;
    choice = (choice + (viewer->motion.is_shift_held ? count - 1 : 1)) % count;
    viewer_announce(viewer, "%s: %s", what, names[choice]);
    return choice;
}

static void next_style(viewer *viewer, int unused)
{
    (void)unused;
    viewer->settings.look.style =
        next_choice(viewer, "Style", viewer->settings.look.style, STYLE_NAMES);
}

static void next_shading(viewer *viewer, int unused)
{
    (void)unused;
    tumble_look *look = &viewer->settings.look;
    look->shading = next_choice(viewer, "Shading", look->shading, SHADING_NAMES);
}

static void toggle_culling(viewer *viewer, int unused)
{
    (void)unused;
    const bool culls = viewer->settings.look.cull_back_faces ^= true;
    viewer_announce(viewer, culls ? "Back faces culled" : "Back faces shown");
}

// Of the bool at `offset` in the viewer.
static void toggle(viewer *viewer, int offset)
{
    *(bool *)((char *)viewer + offset) ^= true;
}

#define FIELD(name) offsetof(viewer, name)

static void toggle_full_screen(viewer *viewer, int unused)
{
    (void)unused;
    if (viewer->front_end.toggle_full_screen)
        viewer->front_end.toggle_full_screen(viewer->front_end.context);
}

static void quit(viewer *viewer, int unused)
{
    (void)unused;
    viewer->has_ended = true;
}

// The help screen and the tools have had their turn.
static void escape(viewer *viewer, int unused)
{
    if (viewer->panels.shows_statistics)
        viewer->panels.shows_statistics = false;
    else
        quit(viewer, unused);
}

const action actions[] = {
    {INPUT_LEFT, turn, LEFT, "left drag, arrows", "Orbit", .kind = ACTION_REPEATS},
    {INPUT_RIGHT, turn, RIGHT, .kind = ACTION_REPEATS},
    {INPUT_UP, turn, UP, .kind = ACTION_REPEATS},
    {INPUT_DOWN, turn, DOWN, .kind = ACTION_REPEATS},
    {.input = "middle or Shift+left drag", .effect = "Pan"},
    {'+', zoom, 1, "wheel, right drag, + -", "Zoom", .kind = ACTION_REPEATS},
    {'=', zoom, 1, .kind = ACTION_REPEATS},
    {'-', zoom, -1, .kind = ACTION_REPEATS},
    {.input = "Ctrl+left drag", .effect = "Look around"},
    {.input = "double click", .effect = "Orbit about a point"},

    {'w', motion_fly_step, FORWARD, "W A S D", "Move (Shift is faster)", .kind = ACTION_FLIES},
    {'a', motion_fly_step, LEFT, .kind = ACTION_FLIES},
    {'s', motion_fly_step, BACKWARD, .kind = ACTION_FLIES},
    {'d', motion_fly_step, RIGHT, .kind = ACTION_FLIES},
    {'e', motion_fly_step, UP, .kind = ACTION_FLIES},
    {'r', motion_fly_step, UP, .kind = ACTION_FLIES},
    {'f', motion_fly_step, DOWN, .kind = ACTION_FLIES},
    {'q', motion_fly_step, DOWN, "E or R, Q or F", "Move up, down", ACTION_FLIES,
     .where = ACTION_IN_WINDOW},
    {.input = "E or R, F", .effect = "Move up, down", .where = ACTION_IN_TERMINAL},

    {'1', show_side, VIEW_FRONT, "1, 3, 7", .effect = "Front, right, top (again: opposite)"},
    {'3', show_side, .argument = VIEW_RIGHT},
    {'7', show_side, .argument = VIEW_TOP},
    {'9', show_three_quarter, VIEW_THREE_QUARTER, "9", .effect = "Three-quarter view"},
    {'5', toggle_projection, .input = "5", .effect = "Orthographic or perspective"},
    {'v', toggle_quad, .input = "V", .effect = "Quad view"},
    {'t', toggle_trackball, .input = "T", .effect = "Turntable or trackball"},
    {'u', switch_up_axis, .input = "U", .effect = "Y or Z up"},
    {' ', toggle, FIELD(settings.is_spinning), "Space", .effect = "Spin"},
    {INPUT_ENTER, reset_view, .input = "Enter", .effect = "Reset the view"},

    {INPUT_TAB, next_style, .input = "Tab, L", .effect = "Style, shading"},
    {'l', .run = next_shading},
    {'z', toggle_culling, .input = "Z", .effect = "Cull back faces"},
    {'g', toggle, FIELD(settings.shows_grid), "G, X, I", .effect = "Grid, axes, statistics"},
    {'x', toggle, .argument = FIELD(settings.shows_axes)},
    {'i', toggle, .argument = FIELD(panels.shows_statistics)},

    {'m', measure_toggle, .input = "M, K", .effect = "Measure, section"},
    {'k', .run = section_toggle},
    {'b', defects_toggle, .input = "B, P", .effect = "Defects, parts"},
    {'p', .run = parts_toggle},

    {INPUT_PAGE_DOWN, files_step, 1, "Page Down, Page Up", "Next, previous model", ACTION_REPEATS,
     .needs_no_model = true},
    {INPUT_PAGE_UP, files_step, -1, .kind = ACTION_REPEATS, .needs_no_model = true},
    {'c', share_command, .input = "C", .effect = "Copy the command for this view"},
    {INPUT_F11, toggle_full_screen, .input = "F11", .effect = "Full screen",
     .where = ACTION_IN_WINDOW, .needs_no_model = true},
    {INPUT_F12, share_picture, .input = "F12", .effect = "Save a picture"},
    {'h', toggle, FIELD(panels.shows_help), "H", "Help", .needs_no_model = true},
    {'?', toggle, FIELD(panels.shows_help), .needs_no_model = true},
    {INPUT_ESCAPE, escape, .input = "Esc", .effect = "Leave a tool or panel, or quit",
     .needs_no_model = true},
    {'q', quit, .input = "Q", .effect = "Quit", .where = ACTION_IN_TERMINAL,
     .needs_no_model = true},
};

const size_t action_count = COUNT_OF(actions);
_Static_assert(COUNT_OF(actions) <= MAX_ACTIONS, "there are too many actions");

bool action_is_offered(const action *action, bool is_terminal)
{
    return action->where != (is_terminal ? ACTION_IN_WINDOW : ACTION_IN_TERMINAL);
}

static const action *find_key(uint32_t key, bool is_terminal)
{
    for (const action *action = actions; key && action < actions + action_count; action++)
        if (action->key == key && action_is_offered(action, is_terminal))
            return action;
    return NULL;
}

// Flight goes by a key's place and the rest by its letter. Failing that they go by place too,
// which serves other alphabets, and letters that lie where the flight keys are.
const action *action_find(const input_event *event, bool is_terminal)
{
    const action *by_place = find_key(event->place ? event->place : event->key, is_terminal);
    const action *by_letter = find_key(event->key, is_terminal);
    if (by_place && by_place->kind == ACTION_FLIES)
        return by_place;
    return by_letter && by_letter->kind != ACTION_FLIES ? by_letter : by_place;
}
