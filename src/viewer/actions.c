// The actions come first, then the table that binds them to keys and menus, and then what reads the
// table: the help screen and the keyboard.
#include "viewer/actions.h"

#include "options/options.h"
#include "os/memory.h"
#include "stage/units.h"

#include <assert.h>
#include <string.h>

// The actions that move the camera.

static const double ARROW_DEGREES = 5, KEY_ZOOM = 1.2;
static const double KEY_WALK = 0.25; // In heights of the eye.

static tumble_camera *start_glide(viewer *viewer)
{
    motion *motion = &viewer->workspace.motion;
    return motion_start_glide(motion, motion_active_index(motion));
}

// The model turns the way the arrow points, so the eye goes the other way.
static void view_turn(viewer *viewer, int direction)
{
    motion *motion = &viewer->workspace.motion;
    motion_orbit(motion, start_glide(viewer),
                 ARROW_DEGREES * ((direction == LEFT) - (direction == RIGHT)),
                 ARROW_DEGREES * ((direction == DOWN) - (direction == UP)));
}

static void view_zoom(viewer *viewer, int steps)
{
    if (motion_is_walking(&viewer->workspace.motion))
        motion_walk(&viewer->workspace.motion, 0, KEY_WALK * steps);
    else
        tumble_camera_zoom(start_glide(viewer), pow(KEY_ZOOM, steps));
}

static void view_show_side(viewer *viewer, int view)
{
    motion *motion = &viewer->workspace.motion;
    viewer->workspace.stage.settings.is_walking = false;
    tumble_camera camera = motion_active_pane(motion)->camera;
    camera_set_angles(&camera, camera_view_angles((camera_view)view));
    motion_look_along(motion, camera_back(&camera));
}

static void view_show_three_quarter(viewer *viewer, int view)
{
    motion *motion = &viewer->workspace.motion;
    viewer->workspace.stage.settings.is_walking = false;
    tumble_camera *camera = start_glide(viewer);
    motion_orbit(motion, camera, 0, 0); // Ends a side view's orthographic projection.
    camera_set_angles(camera, camera_view_angles((camera_view)view));
}

static void view_toggle_projection(viewer *viewer)
{
    motion *motion = &viewer->workspace.motion;
    tumble_camera *camera = motion_take_camera(motion);
    camera_set_orthographic(camera, !camera_is_orthographic(camera));
    if (motion_active_index(motion) == PANE_MAIN)
        motion->is_briefly_orthographic = false;
    notices_announce(&viewer->workspace.notices,
                     camera_is_orthographic(camera) ? "Orthographic" : "Perspective");
}

static void view_toggle_quad(viewer *viewer)
{
    motion *motion = &viewer->workspace.motion;
    viewer->workspace.stage.settings.view.is_quad ^= true;
    motion_arrange(motion, false);
}

static void view_toggle_trackball(viewer *viewer)
{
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

static void view_reset(viewer *viewer)
{
    motion_glide_home(&viewer->workspace.motion);
}

static void set_up(workspace *workspace, vector up, const char *message)
{
    workspace->stage.settings.view.is_up_automatic = false;
    vector_store(workspace->stage.settings.view.up, up);
    motion_glide_home(&workspace->motion);
    notices_announce(&workspace->notices, "%s", message);
}

// Captures are often saved upside down.
static void view_turn_over(viewer *viewer)
{
    const vector up = vector_from(viewer->workspace.stage.settings.view.up);
    set_up(&viewer->workspace, vector_subtract((vector){0}, up), "Turned over");
}

// Many files do not say which way is up, and makers are split between these two.
static void view_switch_up_axis(viewer *viewer)
{
    if (viewer->workspace.motion.is_shift_held)
        view_turn_over(viewer);
    else if (viewer->workspace.stage.settings.view.up[1] == 1)
        set_up(&viewer->workspace, (vector){.z = 1}, "Z is up");
    else
        set_up(&viewer->workspace, (vector){.y = 1}, "Y is up");
}

static void view_frame_all(viewer *viewer)
{
    viewer->workspace.stage.settings.is_walking = false;
    motion_frame_bounds(&viewer->workspace.motion, viewer->workspace.stage.subject);
}

static void view_toggle_walking(viewer *viewer)
{
    workspace *workspace = &viewer->workspace;
    settings *settings = &workspace->stage.settings;
    settings->is_walking ^= true;
    notices_announce(&workspace->notices, settings->is_walking ? WALKING_HINT : "Flying");
    if (!settings->is_walking)
        return;
    settings->is_spinning = false;
    tumble_camera *camera = motion_start_glide(&workspace->motion, PANE_MAIN);
    if (!walker_is_standing(&workspace->stage, camera))
        walker_enter(&workspace->stage, camera);
}

static void view_choose_floor(viewer *viewer)
{
    viewer->pointer.awaits_floor = true;
    notices_announce(&viewer->workspace.notices, "Click the floor where you want to stand");
}

static void view_toggle_side_by_side(viewer *viewer)
{
    stage *stage = &viewer->workspace.stage;
    if (!stage->pane_hidden_parts) {
        notices_announce(&viewer->workspace.notices,
                         "Open two to four models to see them side by side");
        return;
    }
    stage->settings.is_side_by_side ^= true;
    motion_arrange(&viewer->workspace.motion, false);
    if (viewer->files.is_spread && stage->settings.is_side_by_side &&
        !files_ask_to_spread(&viewer->files, false))
        notices_announce(&viewer->workspace.notices, "Out of memory");
}

static void view_toggle_spread(viewer *viewer)
{
    workspace *workspace = &viewer->workspace;
    if (viewer->files.shown.count < 2) {
        notices_announce(&workspace->notices, "Open several models to spread them out");
        return;
    }
    workspace->stage.settings.is_side_by_side = false;
    motion_arrange(&workspace->motion, false);
    if (!files_ask_to_spread(&viewer->files, !viewer->files.is_spread))
        notices_announce(&workspace->notices, "Out of memory");
}

static void view_fly_step(viewer *viewer, int way)
{
    motion_fly_step(&viewer->workspace.motion, (direction)way);
}

// The list for a field of the look, whose values have these names.
#define LOOK_CHOICES(list, title, field, value_names)                                              \
    static size_t current_##field(const viewer *viewer)                                            \
    {                                                                                              \
        return viewer->workspace.stage.settings.look.field;                                        \
    }                                                                                              \
    static void choose_##field(viewer *viewer, size_t index)                                       \
    {                                                                                              \
        viewer->workspace.stage.settings.look.field = (unsigned)index;                             \
    }                                                                                              \
    static const choice_list list = {title, current_##field, choose_##field, .names = (value_names)}

LOOK_CHOICES(STYLE_CHOICES, "Style", style, STYLE_NAMES);
LOOK_CHOICES(SHADING_CHOICES, "Shading", shading, SHADING_NAMES);
LOOK_CHOICES(CHANNEL_CHOICES, "Channel", channel, CHANNEL_NAMES);

#define NAMES(...) .names = ((const char *const[]){__VA_ARGS__, NULL})

static const uint32_t BACKGROUNDS[] = {DEFAULT_BACKGROUND, 0xff24262b, 0xff000000, 0xffffffff,
                                       0xffc9ccd2};

// A colour that only a flag can give counts as the last.
static size_t current_background(const viewer *viewer)
{
    size_t index = 0;
    while (index + 1 < COUNT_OF(BACKGROUNDS) &&
           BACKGROUNDS[index] != viewer->workspace.stage.settings.look.background)
        index++;
    return index;
}

static void choose_background(viewer *viewer, size_t index)
{
    tumble_look *look = &viewer->workspace.stage.settings.look;
    look->background = BACKGROUNDS[index];
    look->backdrop = false;
    look->backdrop_blur = 0;
}

static const choice_list BACKGROUND_CHOICES = {"Background", current_background, choose_background,
                                               NAMES("grey", "dark", "black", "white", "light")};

static const char *clip_name(const tumble_model *model, size_t index)
{
    return tumble_model_clip(model, index).name;
}

// The first choice is the rest pose, and TUMBLE_NO_CLIP is one less than 0.
static size_t current_clip(const viewer *viewer)
{
    return viewer->workspace.stage.clip + 1;
}

static void choose_clip(viewer *viewer, size_t index)
{
    playback_choose(&viewer->workspace, index - 1);
}

static const choice_list CLIP_CHOICES = {
    "Clip", current_clip, choose_clip, NAMES("At rest"), tumble_model_clip_count, clip_name};

static size_t current_variant(const viewer *viewer)
{
    const char *wanted = viewer->files.variant;
    size_t index = wanted ? tumble_model_variant_count(viewer->workspace.stage.model) : 0;
    while (index > 0 &&
           strcmp(tumble_model_variant(viewer->workspace.stage.model, index - 1), wanted) != 0)
        index--;
    return index;
}

static void choose_variant(viewer *viewer, size_t index)
{
    const char *name =
        index ? tumble_model_variant(viewer->workspace.stage.model, index - 1) : NULL;
    if (!files_set_variant(&viewer->files, name) ||
        !stage_set_variant(&viewer->workspace.stage, name, NULL))
        notices_announce(&viewer->workspace.notices, "Out of memory");
}

static const choice_list VARIANT_CHOICES = {
    "Variant",           current_variant, choose_variant, NAMES("None"), tumble_model_variant_count,
    tumble_model_variant};

static size_t current_camera(const viewer *viewer)
{
    return viewer->workspace.stage.camera;
}

static void choose_camera(viewer *viewer, size_t index)
{
    viewer->workspace.stage.camera = index;
    viewer->workspace.stage.settings.view.camera = NULL;
    motion_arrange(&viewer->workspace.motion, true);
}

static const choice_list CAMERA_CHOICES = {
    "Camera",           current_camera, choose_camera, NAMES("Free"), tumble_model_camera_count,
    tumble_model_camera};

static size_t current_scene(const viewer *viewer)
{
    return tumble_model_shown_scene(viewer->workspace.stage.model);
}

static void choose_scene(viewer *viewer, size_t index)
{
    if (!files_ask_for_scene(&viewer->files, index))
        notices_announce(&viewer->workspace.notices, "Out of memory");
}

static const choice_list SCENE_CHOICES = {"Scene",
                                          current_scene,
                                          choose_scene,
                                          (const char *const[]){NULL},
                                          tumble_model_scene_count,
                                          tumble_model_scene};

static size_t count_names(const choice_list *list)
{
    size_t count = 0;
    while (list->names[count])
        count++;
    return count;
}

size_t choices_count(const choice_list *list, const viewer *viewer)
{
    return count_names(list) +
           (list->own_count ? list->own_count(viewer->workspace.stage.model) : 0);
}

const char *choices_name(const choice_list *list, const viewer *viewer, size_t index)
{
    const size_t count = count_names(list);
    return index < count ? list->names[index]
                         : or_unnamed(list->own_name(viewer->workspace.stage.model, index - count));
}

// Takes the next, or with Shift the one before, and says which it is.
static void choices_step(const choice_list *list, viewer *viewer)
{
    const size_t count = choices_count(list, viewer);
    assert(count > 0);
    const size_t step = viewer->workspace.motion.is_shift_held ? count - 1 : 1;
    const size_t index = (list->current(viewer) + step) % count;
    notices_announce(&viewer->workspace.notices, count > 1 ? "%s: %s" : "%s: there are none",
                     list->title, choices_name(list, viewer, index));
    if (count > 1)
        list->choose(viewer, index);
}

static const float KEY_STOPS = 0.25f, BACKDROP_BLUR = 0.4f;

static void toggle_culling(viewer *viewer)
{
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

static void turn_light(viewer *viewer, int degrees)
{
    float *angle = &viewer->workspace.stage.settings.look.light_angle;
    *angle = remainderf(*angle + (float)degrees, 360);
}

static void set_background(viewer *viewer, int index)
{
    choose_background(viewer, (size_t)index);
}

static void set_preset(viewer *viewer, int preset)
{
    tumble_look *look = &viewer->workspace.stage.settings.look;
    look->environment = NULL;
    look->preset = (tumble_preset)preset;
    look->shading = TUMBLE_STUDIO;
}

static void use_own_environment(viewer *viewer)
{
    tumble_look *look = &viewer->workspace.stage.settings.look;
    look->environment = viewer->files.light;
    if (look->environment)
        look->shading = TUMBLE_STUDIO;
    else
        notices_announce(&viewer->workspace.notices, "Drop an .hdr or an .exr on the window");
}

// Choosing the backdrop that is on turns it off.
static void toggle_backdrop(viewer *viewer, int is_blurred)
{
    tumble_look *look = &viewer->workspace.stage.settings.look;
    look->backdrop = !look->backdrop || (look->backdrop_blur > 0) != is_blurred;
    look->backdrop_blur = look->backdrop && is_blurred ? BACKDROP_BLUR : 0;
}

// Flips the bool at `offset` in the viewer.
static void toggle(viewer *viewer, int offset)
{
    *(bool *)((char *)viewer + offset) ^= true;
}

#define FIELD(name) offsetof(viewer, name)

static void toggle_dock(viewer *viewer, int which)
{
    viewer->workspace.dock = viewer->workspace.dock == (dock)which ? DOCK_NONE : (dock)which;
}

static void toggle_full_screen(viewer *viewer)
{
    viewer->front_end.toggle_full_screen(viewer->front_end.context);
}

static void quit(viewer *viewer)
{
    viewer->has_ended = true;
}

static void offer_to_quit(viewer *viewer)
{
    notices_announce(&viewer->workspace.notices, "Press Esc again to quit");
    viewer->quits_until = viewer->workspace.notices.message_until;
}

// The help screen and the tools have had their turn.
static void escape(viewer *viewer)
{
    if (viewer->pointer.awaits_floor)
        viewer->pointer.awaits_floor = false;
    else if (viewer->workspace.dock)
        viewer->workspace.dock = DOCK_NONE;
    else if (viewer->now < viewer->quits_until)
        quit(viewer);
    else
        offer_to_quit(viewer);
}

static void reload(viewer *viewer)
{
    if (viewer->gallery.is_open)
        gallery_refresh(&viewer->gallery);
    else if (viewer->files.shown.count > 0 && !files_reload(&viewer->files))
        notices_announce(&viewer->workspace.notices, "Out of memory");
}

static void play_or_spin(viewer *viewer)
{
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

static void toggle_tool(viewer *viewer, int tool)
{
    TOOLS[tool]->toggle(&viewer->workspace);
}

static void step_through_folder(viewer *viewer, int step)
{
    if (!files_step(&viewer->files, step))
        notices_announce(&viewer->workspace.notices, "No other model in this folder");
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
    {HELP("middle drag, Shift+drag or wheel", "Pan")},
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
     .needs = NEEDS_CLOSE_BUTTON},
    {HELP("E or R, F", "Move up, down"), .needs = NEEDS_NO_CLOSE_BUTTON},

    {.heading = "Views"},
    {'1', view_show_side, VIEW_FRONT, HELP("1, 3, 7", "Front, right, top (again: opposite)"),
     IN(VIEW, "Front", "1")},
    {'3', view_show_side, VIEW_RIGHT, IN(VIEW, "Right", "3")},
    {'7', view_show_side, VIEW_TOP, IN(VIEW, "Top", "7")},
    {'9', view_show_three_quarter, VIEW_THREE_QUARTER, HELP("9", "Three-quarter view"),
     IN(VIEW, "Three-quarter", "9")},
    {'5', .run = view_toggle_projection, HELP("5", "Orthographic or perspective"),
     IN(VIEW, "Orthographic or perspective", "5"), .starts_group = true},
    {'v', .run = view_toggle_quad, HELP("V", "Quad view"), IN(VIEW, "Quad view", "V"),
     .tick = SETTING(view.is_quad)},
    {0, .run = view_toggle_side_by_side, IN(VIEW, "Side by side", NULL)},
    {0, .run = view_toggle_spread, IN(VIEW, "Spread out", NULL), .tick = FIELD(files.is_spread)},
    {'t', .run = view_toggle_trackball, HELP("T", "Turntable or trackball")},
    {'u', .run = view_switch_up_axis, HELP("U; Shift+U", "Y or Z up; turn over"), IN(VIEW, "Y or Z up", "U")},
    {0, .run = view_turn_over, IN(VIEW, "Turn over", "Shift+U")},
    {0, toggle, SETTING(is_spinning), IN(VIEW, "Spin", "Shift+Space")},
    {INPUT_HOME, .run = view_frame_all, HELP("Home", "Frame the part, or all"),
     IN(VIEW, "Frame all", "Home"), .starts_group = true},
    {INPUT_ENTER, .run = view_reset, HELP("Enter", "Reset the view"), IN(VIEW, "Reset", "Enter")},
    {INPUT_F2, .run = view_toggle_walking, HELP("F2", "Walk or fly"), IN(VIEW, "Walk", "F2"),
     .starts_group = true, .tick = SETTING(is_walking)},
    {0, .run = view_choose_floor, IN(VIEW, "Stand here...", NULL)},

    {.heading = "Play"},
    {' ', .run = play_or_spin, HELP("Space; Shift+Space", "Play or pause; spin"),
     IN(PLAY, "Play or pause", "Space"), .tick = FIELD(workspace.motion.is_playing)},
    {'n', .choices = &CLIP_CHOICES, HELP("N", "Next clip"), IN(CLIP, "Choose a clip", "N")},
    {',', step_clip, -1, HELP(", .", "One frame back, forward"), .kind = ACTION_REPEATS},
    {'.', step_clip, 1, .kind = ACTION_REPEATS},
    {'4', toggle_dock, DOCK_CONTROLS, HELP("4", "Lens, speed, frame, morphs"),
     IN(CONTROLS, "Lens, speed, frame and morphs", "4")},

    {.heading = "Look"},
    {INPUT_TAB, .choices = &STYLE_CHOICES, HELP("Tab, L, J", "Style, shading, channel"),
     IN(STYLE, "Faces, edges or points", "Tab")},
    {'l', .choices = &SHADING_CHOICES, IN(SHADING, "How it is lit", "L")},
    {'j', .choices = &CHANNEL_CHOICES, IN(CHANNEL, "One quantity in place of the shading", "J")},
    {'y', .choices = &BACKGROUND_CHOICES, HELP("Y, 0, 8", "Background, variant, camera")},
    {'0', .choices = &VARIANT_CHOICES, IN(VARIANT, "Material variant", "0")},
    {'8', .choices = &CAMERA_CHOICES, IN(CAMERA, "The file's cameras", "8")},
    {.choices = &SCENE_CHOICES, IN(SCENE, "The file's scenes", NULL)},
    {'[', change_exposure, -1, HELP("[ ]", "Exposure"), .kind = ACTION_REPEATS},
    {']', change_exposure, 1, .kind = ACTION_REPEATS},
    {HELP("Shift+right drag", "Turn the light")},
    {'z', .run = toggle_culling, HELP("Z", "Cull back faces")},
    {'g', toggle, SETTING(shows_grid), HELP("G, X, O", "Grid, axes, skeleton"),
     IN(GRID, "Grid on the ground", "G")},

    {.heading = "Inspect"},
    {'p', toggle_dock, DOCK_PARTS, HELP("P, I", "Parts, statistics"),
     IN(TOOLS, "Parts and materials", "P")},
    {'i', toggle_dock, DOCK_STATISTICS, IN(TOOLS, "Statistics", "I")},
    {'m', toggle_tool, TOOL_MEASURE, HELP("M, Shift+M", "Measure, diameter"),
     IN(TOOLS, "Measure", "M")},
    {'k', toggle_tool, TOOL_SECTION, HELP("K, B", "Section, defects"), IN(TOOLS, "Section", "K")},
    {'b', toggle_tool, TOOL_DEFECTS, IN(TOOLS, "Defects", "B")},
    {'o', toggle, SETTING(shows_skeleton), IN(TOOLS, "Skeleton", "O")},
    {'x', toggle, SETTING(shows_axes), IN(TOOLS, "Axes", "X")},
    {0, set_preset, TUMBLE_PRESET_STUDIO, IN(LIGHT, "Studio", NULL)},
    {0, set_preset, TUMBLE_PRESET_DAYLIGHT, IN(LIGHT, "Daylight", NULL)},
    {0, set_preset, TUMBLE_PRESET_SUNSET, IN(LIGHT, "Sunset", NULL)},
    {0, set_preset, TUMBLE_PRESET_OVERCAST, IN(LIGHT, "Overcast", NULL)},
    {0, .run = use_own_environment, IN(LIGHT, "Your own .hdr or .exr", NULL)},
    {0, change_exposure, 2, .starts_group = true, IN(LIGHT, "Brighter", "]")},
    {0, change_exposure, -2, IN(LIGHT, "Darker", "[")},
    {0, turn_light, -30, IN(LIGHT, "Turn the light left", NULL)},
    {0, turn_light, 30, IN(LIGHT, "Turn the light right", NULL)},
    {0, toggle, SETTING(look.ground_shadow), IN(LIGHT, "Shadow on the ground", NULL)},
    {0, set_background, 0, .starts_group = true, IN(LIGHT, "Grey background", "Y")},
    {0, set_background, 1, IN(LIGHT, "Dark background", NULL)},
    {0, set_background, 2, IN(LIGHT, "Black background", NULL)},
    {0, set_background, 3, IN(LIGHT, "White background", NULL)},
    {0, set_background, 4, IN(LIGHT, "Light background", NULL)},
    {0, toggle_backdrop, false, IN(LIGHT, "Backdrop", NULL)},
    {0, toggle_backdrop, true, IN(LIGHT, "Blurred backdrop", NULL)},

    {.heading = "Files and the viewer"},
    {WITH_CONTROL | 'o', .run = viewer_browse, HELP("Ctrl+O", "Open: the gallery"),
     IN(OPEN, "Open a model", "Ctrl+O"), .needs_no_model = true},
    {.run = viewer_browse, IN(PLACE, "All the models in this folder", "Ctrl+O")},
    {INPUT_F5, .run = reload, HELP("F5", "Reload"), .needs_no_model = true},
    {INPUT_PAGE_DOWN, step_through_folder, 1, HELP("Page Down, Page Up", "Next, previous model"),
     IN(NEXT, "The next model", "Page Down"), .kind = ACTION_REPEATS, .needs_no_model = true},
    {INPUT_PAGE_UP, step_through_folder, -1, IN(PREVIOUS, "The model before", "Page Up"),
     .kind = ACTION_REPEATS, .needs_no_model = true},
    {'c', .run = share_command, HELP("C", "Copy the command for this view")},
    {INPUT_F11, .run = toggle_full_screen, HELP("F11", "Full screen"),
     .needs = NEEDS_FULL_SCREEN, .needs_no_model = true},
    {INPUT_F12, .run = share_picture, HELP("F12", "Save a picture")},
    {WITH_CONTROL | 's', toggle_dock, DOCK_EXPORT, HELP("Ctrl+S", "Export"),
     IN(PICTURE, "Export a picture or a turntable", "Ctrl+S")},
    {'h', toggle, FIELD(panels.shows_help), HELP("H", "Help"), IN(HELP, "All the keys", "H"),
     .needs_no_model = true},
    {'?', toggle, FIELD(panels.shows_help), .needs_no_model = true},
    {INPUT_ESCAPE, .run = escape, HELP("Esc", "Back out; twice to quit"),
     .needs_no_model = true},
    {WITH_CONTROL | 'q', .run = quit, HELP("Ctrl+Q, Ctrl+W", "Quit"), .needs_no_model = true},
    {WITH_CONTROL | 'w', .run = quit, .needs_no_model = true},
    {'q', .run = quit, HELP("Q", "Quit"), .needs = NEEDS_NO_CLOSE_BUTTON, .needs_no_model = true},
};
// clang-format on

const size_t action_count = COUNT_OF(actions);
static_assert(COUNT_OF(actions) <= MAX_HELP_ROWS, "there are too many actions");

static bool is_offered(const action *action, const front_end *front_end)
{
    if (action->needs == NEEDS_FULL_SCREEN)
        return front_end->toggle_full_screen;
    return !action->needs || front_end->has_close_button == (action->needs == NEEDS_CLOSE_BUTTON);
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
    if (action->tick)
        return *((const bool *)viewer + action->tick);
    if (action->run_with == toggle_dock)
        return viewer->workspace.dock == (dock)action->argument;
    if (action->run_with == toggle_tool)
        return TOOLS[action->argument]->is_open(&viewer->workspace);
    if (action->run == view_toggle_side_by_side)
        return stage_is_side_by_side(&viewer->workspace.stage);
    const tumble_look *look = &viewer->workspace.stage.settings.look;
    if (action->run_with == set_background)
        return !look->backdrop && look->background == BACKGROUNDS[action->argument];
    if (action->run_with == toggle_backdrop)
        return look->backdrop && (look->backdrop_blur > 0) == action->argument;
    if (action->run_with == set_preset)
        return !look->environment && look->preset == (tumble_preset)action->argument;
    if (action->run == use_own_environment)
        return look->environment;
    return action->run_with == toggle && *((const bool *)viewer + action->argument);
}

void actions_run(viewer *viewer, const action *action)
{
    if (action->choices)
        choices_step(action->choices, viewer);
    else if (action->run)
        action->run(viewer);
    else
        action->run_with(viewer, action->argument);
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
    // Ctrl+C is a habit, and must not do what C does. A flight key may go up with Ctrl held.
    if (event->control && event->kind == INPUT_KEY_DOWN) {
        const bool is_latin = event->key < 0x80;
        return find_key(WITH_CONTROL | (is_latin ? event->key : event->place), front_end);
    }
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
        actions_run(viewer, action);
    viewer->workspace.wants_frame = true;
}

void actions_release(viewer *viewer, const input_event *event)
{
    const action *action = find_action(event, &viewer->front_end);
    if (action && action->kind == ACTION_FLIES)
        hold(viewer, action, false);
}
