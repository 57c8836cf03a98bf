#include "viewer/actions.h"

#include "options/options.h"
#include "os/memory.h"
#include "viewer/share.h"

static const double ARROW_DEGREES = 5, KEY_ZOOM = 1.2;
static const float KEY_STOPS = 0.25f;

static tumble_camera *start_glide(viewer *viewer)
{
    motion *motion = &viewer->workspace.motion;
    return motion_start_glide(motion, motion_active_index(motion));
}

// The model turns the way the arrow points, so the eye goes the other way.
static void turn(viewer *viewer, int direction)
{
    motion *motion = &viewer->workspace.motion;
    motion_orbit(motion, start_glide(viewer),
                 ARROW_DEGREES * ((direction == LEFT) - (direction == RIGHT)),
                 ARROW_DEGREES * ((direction == DOWN) - (direction == UP)));
}

static void zoom(viewer *viewer, int steps)
{
    tumble_camera_zoom(start_glide(viewer), pow(KEY_ZOOM, steps));
}

static void show_side(viewer *viewer, int view)
{
    motion *motion = &viewer->workspace.motion;
    static const camera_view opposites[] = {
        [VIEW_FRONT] = VIEW_BACK, [VIEW_RIGHT] = VIEW_LEFT, [VIEW_TOP] = VIEW_BOTTOM};
    tumble_camera *camera = start_glide(viewer);
    const bool is_again =
        camera_is_orthographic(camera) && pane_camera_has_view(camera, (camera_view)view);
    camera_set_angles(camera, camera_view_angles(is_again ? opposites[view] : (camera_view)view));
    if (!camera_is_orthographic(camera) && motion_active_index(motion) == PANE_MAIN)
        motion->is_briefly_orthographic = true;
    camera_set_orthographic(camera, true);
}

static void show_three_quarter(viewer *viewer, int view)
{
    motion *motion = &viewer->workspace.motion;
    tumble_camera *camera = start_glide(viewer);
    motion_orbit(motion, camera, 0, 0); // Ends a side view's orthographic projection.
    camera_set_angles(camera, camera_view_angles((camera_view)view));
}

static void toggle_projection(viewer *viewer, int unused)
{
    (void)unused;
    motion *motion = &viewer->workspace.motion;
    tumble_camera *camera = motion_take_camera(motion);
    camera_set_orthographic(camera, !camera_is_orthographic(camera));
    if (motion_active_index(motion) == PANE_MAIN)
        motion->is_briefly_orthographic = false;
    notices_announce(&viewer->workspace.notices,
                     camera_is_orthographic(camera) ? "Orthographic" : "Perspective");
}

static void toggle_quad(viewer *viewer, int unused)
{
    (void)unused;
    motion *motion = &viewer->workspace.motion;
    viewer->workspace.stage.settings.view.is_quad ^= true;
    motion_arrange(motion, false);
}

static void toggle_trackball(viewer *viewer, int unused)
{
    (void)unused;
    motion *motion = &viewer->workspace.motion;
    motion->is_trackball ^= true;
    notices_announce(&viewer->workspace.notices, motion->is_trackball ? "Trackball" : "Turntable");
    for (int pane = 0; pane < PANE_COUNT && !motion->is_trackball; pane++) {
        tumble_camera *camera = motion_start_glide(motion, pane);
        camera_angles level = camera_get_angles(camera);
        level.roll = 0;
        camera_set_angles(camera, level);
    }
}

static void reset_view(viewer *viewer, int unused)
{
    (void)unused;
    motion *motion = &viewer->workspace.motion;
    motion_glide_home(motion);
}

// Many files do not say which way is up, and makers are split between these two.
static void switch_up_axis(viewer *viewer, int unused)
{
    (void)unused;
    motion *motion = &viewer->workspace.motion;
    view_settings *view = &viewer->workspace.stage.settings.view;
    const bool is_y_up = view->up[1] != 1;
    view->is_up_automatic = false;
    vector_store(view->up, (vector){0, is_y_up, !is_y_up});
    motion_glide_home(motion);
    notices_announce(&viewer->workspace.notices, is_y_up ? "Y is up" : "Z is up");
}

// Shift goes back.
static unsigned next_choice(viewer *viewer, const char *what, unsigned choice,
                            const char *const *names)
{
    motion *motion = &viewer->workspace.motion;
    unsigned count = 1;
    while (names[count])
        count++;
    choice = (choice + (motion->is_shift_held ? count - 1 : 1)) % count;
    notices_announce(&viewer->workspace.notices, "%s: %s", what, names[choice]);
    return choice;
}

static void next_style(viewer *viewer, int unused)
{
    (void)unused;
    viewer->workspace.stage.settings.look.style =
        next_choice(viewer, "Style", viewer->workspace.stage.settings.look.style, STYLE_NAMES);
}

static void next_shading(viewer *viewer, int unused)
{
    (void)unused;
    tumble_look *look = &viewer->workspace.stage.settings.look;
    look->shading = next_choice(viewer, "Shading", look->shading, SHADING_NAMES);
}

static void toggle_culling(viewer *viewer, int unused)
{
    (void)unused;
    const bool culls = viewer->workspace.stage.settings.look.cull_back_faces ^= true;
    notices_announce(&viewer->workspace.notices, culls ? "Back faces culled" : "Back faces shown");
}

static void change_exposure(viewer *viewer, int steps)
{
    float *exposure = &viewer->workspace.stage.settings.look.exposure;
    *exposure = fminf(fmaxf(*exposure + (float)steps * KEY_STOPS, -TUMBLE_MAX_EXPOSURE),
                      TUMBLE_MAX_EXPOSURE);
    notices_announce(&viewer->workspace.notices, "Exposure: %+g", *exposure);
}

// Flips the bool at `offset` in the viewer.
static void toggle(viewer *viewer, int offset)
{
    *(bool *)((char *)viewer + offset) ^= true;
}

#define FIELD(name) offsetof(viewer, name)

static void toggle_full_screen(viewer *viewer, int unused)
{
    (void)unused;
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

static void fly_step(viewer *viewer, int way)
{
    motion_fly_step(&viewer->workspace.motion, (direction)way);
}

static void toggle_tool(viewer *viewer, int tool)
{
    toolbox_toggle(&viewer->toolbox, &viewer->workspace, (tool_id)tool);
}

static void step_through_folder(viewer *viewer, int step)
{
    if (!files_step(&viewer->files, step))
        notices_announce(&viewer->workspace.notices, "No other model in this folder");
}

static void copy_command(viewer *viewer, int unused)
{
    (void)unused;
    share_command(viewer);
}

static void save_picture(viewer *viewer, int unused)
{
    (void)unused;
    share_picture(viewer);
}

static bool has_full_screen(const front_end *front_end)
{
    return front_end->toggle_full_screen;
}

static bool has_close_button(const front_end *front_end)
{
    return front_end->has_close_button;
}

static bool lacks_close_button(const front_end *front_end)
{
    return !front_end->has_close_button;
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

    {'w', fly_step, FORWARD, "W A S D", "Move (Shift is faster)", .kind = ACTION_FLIES},
    {'a', fly_step, LEFT, .kind = ACTION_FLIES},
    {'s', fly_step, BACKWARD, .kind = ACTION_FLIES},
    {'d', fly_step, RIGHT, .kind = ACTION_FLIES},
    {'e', fly_step, UP, .kind = ACTION_FLIES},
    {'r', fly_step, UP, .kind = ACTION_FLIES},
    {'f', fly_step, DOWN, .kind = ACTION_FLIES},
    {'q', fly_step, DOWN, "E or R, Q or F", "Move up, down", ACTION_FLIES,
     .is_offered = has_close_button},
    {.input = "E or R, F", .effect = "Move up, down", .is_offered = lacks_close_button},

    {'1', show_side, VIEW_FRONT, "1, 3, 7", .effect = "Front, right, top (again: opposite)"},
    {'3', show_side, .argument = VIEW_RIGHT},
    {'7', show_side, .argument = VIEW_TOP},
    {'9', show_three_quarter, VIEW_THREE_QUARTER, "9", .effect = "Three-quarter view"},
    {'5', toggle_projection, .input = "5", .effect = "Orthographic or perspective"},
    {'v', toggle_quad, .input = "V", .effect = "Quad view"},
    {'t', toggle_trackball, .input = "T", .effect = "Turntable or trackball"},
    {'u', switch_up_axis, .input = "U", .effect = "Y or Z up"},
    {' ', toggle, FIELD(workspace.stage.settings.is_spinning), "Space", .effect = "Spin"},
    {INPUT_ENTER, reset_view, .input = "Enter", .effect = "Reset the view"},

    {INPUT_TAB, next_style, .input = "Tab, L", .effect = "Style, shading"},
    {'l', .run = next_shading},
    {'[', change_exposure, -1, "[ ], Shift+right drag", "Exposure, turn the light",
     .kind = ACTION_REPEATS},
    {']', change_exposure, 1, .kind = ACTION_REPEATS},
    {'z', toggle_culling, .input = "Z", .effect = "Cull back faces"},
    {'g', toggle, FIELD(workspace.stage.settings.shows_grid), "G, X, I",
     .effect = "Grid, axes, statistics"},
    {'x', toggle, .argument = FIELD(workspace.stage.settings.shows_axes)},
    {'i', toggle, .argument = FIELD(panels.shows_statistics)},

    {'m', toggle_tool, TOOL_MEASURE, .input = "M, Shift+M, K",
     .effect = "Measure, diameter, section"},
    {'k', toggle_tool, .argument = TOOL_SECTION},
    {'b', toggle_tool, TOOL_DEFECTS, .input = "B, P", .effect = "Defects, parts"},
    {'p', toggle_tool, .argument = TOOL_PARTS},

    {INPUT_PAGE_DOWN, step_through_folder, 1, "Page Down, Page Up", "Next, previous model",
     ACTION_REPEATS, .needs_no_model = true},
    {INPUT_PAGE_UP, step_through_folder, -1, .kind = ACTION_REPEATS, .needs_no_model = true},
    {'c', copy_command, .input = "C", .effect = "Copy the command for this view"},
    {INPUT_F11, toggle_full_screen, .input = "F11", .effect = "Full screen",
     .is_offered = has_full_screen, .needs_no_model = true},
    {INPUT_F12, save_picture, .input = "F12", .effect = "Save a picture"},
    {'h', toggle, FIELD(panels.shows_help), "H", "Help", .needs_no_model = true},
    {'?', toggle, FIELD(panels.shows_help), .needs_no_model = true},
    {INPUT_ESCAPE, escape, .input = "Esc", .effect = "Leave a tool or panel, or quit",
     .needs_no_model = true},
    {'q', quit, .input = "Q", .effect = "Quit", .is_offered = lacks_close_button,
     .needs_no_model = true},
};

const size_t action_count = COUNT_OF(actions);
_Static_assert(COUNT_OF(actions) <= MAX_ACTIONS, "there are too many actions");

static bool is_offered(const action *action, const front_end *front_end)
{
    return !action->is_offered || action->is_offered(front_end);
}

size_t actions_describe(const front_end *front_end, panel_row rows[MAX_ACTIONS])
{
    size_t count = 0;
    for (const action *action = actions; action < actions + action_count; action++)
        if (action->input && is_offered(action, front_end))
            rows[count++] = (panel_row){action->effect, action->input, .color = OVERLAY_DIM_COLOR};
    return count;
}

static const action *find_key(uint32_t key, const front_end *front_end)
{
    for (const action *action = actions; key && action < actions + action_count; action++)
        if (action->key == key && is_offered(action, front_end))
            return action;
    return NULL;
}

// Flight goes by a key's place and the rest by its letter. Failing that they go by place too,
// which serves other alphabets, and letters that lie where the flight keys are.
static const action *find_action(const input_event *event, const front_end *front_end)
{
    const action *by_place = find_key(event->place ? event->place : event->key, front_end);
    const action *by_letter = find_key(event->key, front_end);
    if (by_place && by_place->kind == ACTION_FLIES)
        return by_place;
    return by_letter && by_letter->kind != ACTION_FLIES ? by_letter : by_place;
}

static void hold(viewer *viewer, const action *action, bool is_held)
{
    motion_hold(&viewer->workspace.motion, (direction)action->argument, (size_t)(action - actions),
                is_held);
}

void actions_press(viewer *viewer, const input_event *event)
{
    const action *action = find_action(event, &viewer->front_end);
    if (!action || (!viewer->workspace.stage.model && !action->needs_no_model) ||
        (event->is_repeat && action->kind == ACTION_ONCE))
        return;
    if (action->kind == ACTION_FLIES && viewer->front_end.reports_key_releases)
        hold(viewer, action, true);
    else
        action->run(viewer, action->argument);
    viewer->workspace.wants_frame = true;
}

void actions_release(viewer *viewer, const input_event *event)
{
    const action *action = find_action(event, &viewer->front_end);
    if (action && action->kind == ACTION_FLIES)
        hold(viewer, action, false);
}
