#include "viewer/actions.h"

#include "os/memory.h"
#include "viewer/playback.h"
#include "viewer/share.h"
#include "viewer/view_actions.h"

static const float KEY_STOPS = 0.25f;

static void toggle_culling(viewer *viewer, int unused)
{
    (void)unused;
    tumble_cull *cull = &viewer->workspace.stage.settings.look.cull;
    const bool culls = *cull != TUMBLE_CULL_BACK;
    *cull = culls ? TUMBLE_CULL_BACK : TUMBLE_CULL_AUTO;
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

static void play_or_spin(viewer *viewer, int unused)
{
    (void)unused;
    workspace *workspace = &viewer->workspace;
    if (workspace->motion.is_shift_held || tumble_model_clip_count(workspace->stage.model) == 0)
        workspace->stage.settings.is_spinning ^= true;
    else
        playback_toggle(workspace);
}

static void step_clip(viewer *viewer, int frames)
{
    playback_step(&viewer->workspace, frames);
}

static void measure_diameter(viewer *viewer, int unused)
{
    (void)unused;
    viewer->workspace.motion.is_shift_held = true;
    toolbox_toggle(&viewer->toolbox, &viewer->workspace, TOOL_MEASURE);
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

#define SETTING(name) FIELD(workspace.stage.settings.name)
#define HELP(keys, what) .input = (keys), .effect = (what)
#define IN(which, text, keys) .menu = MENU_##which, .label = (text), .key_name = (keys)

// clang-format off
const action actions[] = {
    {.heading = "Move"},
    {INPUT_LEFT, view_turn, LEFT, HELP("left drag, arrows", "Orbit"), .kind = ACTION_REPEATS},
    {INPUT_RIGHT, view_turn, RIGHT, .kind = ACTION_REPEATS},
    {INPUT_UP, view_turn, UP, .kind = ACTION_REPEATS},
    {INPUT_DOWN, view_turn, DOWN, .kind = ACTION_REPEATS},
    {HELP("middle or Shift+left drag", "Pan")},
    {'+', view_zoom, 1, HELP("wheel, right drag, + -", "Zoom"), .kind = ACTION_REPEATS},
    {'=', view_zoom, 1, .kind = ACTION_REPEATS},
    {'-', view_zoom, -1, .kind = ACTION_REPEATS},
    {HELP("Ctrl+left drag", "Look around")},
    {HELP("double click", "Orbit about a point")},
    {'w', view_fly_step, FORWARD, HELP("W A S D", "Move (Shift is faster)"), .kind = ACTION_FLIES},
    {'a', view_fly_step, LEFT, .kind = ACTION_FLIES},
    {'s', view_fly_step, BACKWARD, .kind = ACTION_FLIES},
    {'d', view_fly_step, RIGHT, .kind = ACTION_FLIES},
    {'e', view_fly_step, UP, .kind = ACTION_FLIES},
    {'r', view_fly_step, UP, .kind = ACTION_FLIES},
    {'f', view_fly_step, DOWN, .kind = ACTION_FLIES},
    {'q', view_fly_step, DOWN, HELP("E or R, Q or F", "Move up, down"), .kind = ACTION_FLIES,
     .is_offered = has_close_button},
    {HELP("E or R, F", "Move up, down"), .is_offered = lacks_close_button},

    {.heading = "Views"},
    {'1', view_show_side, VIEW_FRONT, HELP("1, 3, 7", "Front, right, top (again: opposite)"),
     IN(VIEW, "Front", "1")},
    {'3', view_show_side, VIEW_RIGHT, IN(VIEW, "Right", "3")},
    {'7', view_show_side, VIEW_TOP, IN(VIEW, "Top", "7")},
    {'9', view_show_three_quarter, VIEW_THREE_QUARTER, HELP("9", "Three-quarter view"),
     IN(VIEW, "Three-quarter", "9")},
    {'5', view_toggle_projection, HELP("5", "Orthographic or perspective"),
     IN(VIEW, "Orthographic or perspective", "5")},
    {'v', view_toggle_quad, HELP("V", "Quad view"), IN(VIEW, "Quad view", "V")},
    {'t', view_toggle_trackball, HELP("T", "Turntable or trackball")},
    {'u', view_switch_up_axis, HELP("U", "Y or Z up"), IN(VIEW, "Y or Z up", "U")},
    {0, toggle, SETTING(is_spinning), IN(VIEW, "Spin", "Shift+Space")},
    {INPUT_HOME, view_frame_all, HELP("Home", "Frame the part, or all"),
     IN(VIEW, "Frame all", "Home")},
    {INPUT_ENTER, view_reset, HELP("Enter", "Reset the view"), IN(VIEW, "Reset", "Enter")},

    {.heading = "Play"},
    {' ', play_or_spin, HELP("Space; Shift+Space", "Play or pause; spin"),
     IN(PLAY, "Play or pause", "Space")},
    {'n', .choices = &CLIP_CHOICES, HELP("N", "Next clip"), IN(CLIP, "Choose a clip", "N")},
    {',', step_clip, -1, HELP(", .", "One frame back, forward"), .kind = ACTION_REPEATS},
    {'.', step_clip, 1, .kind = ACTION_REPEATS},

    {.heading = "Look"},
    {INPUT_TAB, .choices = &STYLE_CHOICES, HELP("Tab, L, J", "Style, shading, channel"),
     IN(STYLE, "Faces, edges or points", "Tab")},
    {'l', .choices = &SHADING_CHOICES, IN(SHADING, "How it is lit", "L")},
    {'j', .choices = &CHANNEL_CHOICES, IN(CHANNEL, "One quantity in place of the shading", "J")},
    {'y', .choices = &BACKGROUND_CHOICES, HELP("Y, 0", "Background, variant")},
    {'0', .choices = &VARIANT_CHOICES, IN(VARIANT, "Material variant", "0")},
    {'[', change_exposure, -1, HELP("[ ]", "Exposure"), .kind = ACTION_REPEATS},
    {']', change_exposure, 1, .kind = ACTION_REPEATS},
    {HELP("Shift+right drag", "Turn the light")},
    {'z', toggle_culling, HELP("Z", "Cull back faces")},
    {'g', toggle, SETTING(shows_grid), HELP("G, X, O", "Grid, axes, skeleton"),
     IN(GRID, "Grid on the ground", "G")},

    {.heading = "Inspect"},
    {'p', toggle_tool, TOOL_PARTS, HELP("P, I", "Parts, statistics"),
     IN(TOOLS, "Parts and materials", "P")},
    {'i', toggle, FIELD(panels.shows_statistics), IN(TOOLS, "Statistics", "I")},
    {'m', toggle_tool, TOOL_MEASURE, HELP("M, Shift+M", "Measure, diameter"),
     IN(TOOLS, "Measure", "M")},
    {0, measure_diameter, IN(TOOLS, "Diameter", "Shift+M")},
    {'k', toggle_tool, TOOL_SECTION, HELP("K, B", "Section, defects"), IN(TOOLS, "Section", "K")},
    {'b', toggle_tool, TOOL_DEFECTS, IN(TOOLS, "Defects", "B")},
    {'o', toggle, SETTING(shows_skeleton), IN(TOOLS, "Skeleton", "O")},
    {'x', toggle, SETTING(shows_axes), IN(TOOLS, "Axes", "X")},
    {.choices = &BACKGROUND_CHOICES, IN(TOOLS, "Next background", "Y")},
    {0, change_exposure, 2, IN(TOOLS, "Brighter", "]")},
    {0, change_exposure, -2, IN(TOOLS, "Darker", "[")},

    {.heading = "Files and the viewer"},
    {INPUT_PAGE_DOWN, step_through_folder, 1, HELP("Page Down, Page Up", "Next, previous model"),
     .kind = ACTION_REPEATS, .needs_no_model = true},
    {INPUT_PAGE_UP, step_through_folder, -1, .kind = ACTION_REPEATS, .needs_no_model = true},
    {'c', copy_command, HELP("C", "Copy the command for this view")},
    {INPUT_F11, toggle_full_screen, HELP("F11", "Full screen"), .is_offered = has_full_screen,
     .needs_no_model = true},
    {INPUT_F12, save_picture, HELP("F12", "Save a picture"), IN(PICTURE, "Save a picture", "F12")},
    {'h', toggle, FIELD(panels.shows_help), HELP("H", "Help"), IN(HELP, "All the keys", "H"),
     .needs_no_model = true},
    {'?', toggle, FIELD(panels.shows_help), .needs_no_model = true},
    {INPUT_ESCAPE, escape, HELP("Esc", "Leave a tool or panel, or quit"), .needs_no_model = true},
    {'q', quit, HELP("Q", "Quit"), .is_offered = lacks_close_button, .needs_no_model = true},
};
// clang-format on

const size_t action_count = COUNT_OF(actions);
_Static_assert(COUNT_OF(actions) <= MAX_HELP_ROWS, "there are too many actions");

static bool is_offered(const action *action, const front_end *front_end)
{
    return !action->is_offered || action->is_offered(front_end);
}

size_t actions_describe(const front_end *front_end, panel_row rows[MAX_HELP_ROWS])
{
    size_t count = 0;
    for (const action *action = actions; action < actions + action_count; action++) {
        if (action->heading && count > 0)
            rows[count++] = (panel_row){"", .value = ""};
        if (action->heading)
            rows[count++] = (panel_row){action->heading, .color = OVERLAY_ACCENT_COLOR};
        else if (action->input && is_offered(action, front_end))
            rows[count++] =
                (panel_row){action->effect, action->input, OVERLAY_DIM_COLOR, .indent = 1};
    }
    return count;
}

bool actions_is_on(const viewer *viewer, const action *action)
{
    if (action->run == play_or_spin)
        return viewer->workspace.motion.is_playing;
    return action->run == toggle && *((const bool *)viewer + action->argument);
}

void actions_run(viewer *viewer, const action *action)
{
    if (action->choices)
        choices_step(action->choices, viewer);
    else
        action->run(viewer, action->argument);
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

// The flight keys are among the table's first 64 rows.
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
        actions_run(viewer, action);
    viewer->workspace.wants_frame = true;
}

void actions_release(viewer *viewer, const input_event *event)
{
    const action *action = find_action(event, &viewer->front_end);
    if (action && action->kind == ACTION_FLIES)
        hold(viewer, action, false);
}
