// The inside of a viewer, and the functions that its files share.
#pragma once

#include "base/hash.h"
#include "viewer/disk.h"
#include "viewer/loader.h"
#include "viewer/viewer.h"

// files.c: which files are on show, and loading others.

typedef struct files {
    string_list shown; // Empty for the built-in sample.
    loader *loader;    // NULL when nothing is loading.
    bool is_sample, is_reload;
    bool has_changed_choice; // Other files were asked for before a load had ended.
    double load_start, load_start_on_disk;
    int percent;         // As last drawn; -1 before progress shows.
    string_list waiting; // To load once the loader, which is cancelled, has stopped.
    char *last_asked;    // Where in the folder Page Down goes on from, even if it failed.
    uint64_t loaded_stamp, polled_stamp;
    double next_poll;
    char title[OVERLAY_MAX_TEXT];
} files;

bool files_start(viewer *viewer, const tumble_memory_file *sample, size_t sample_count,
                 tumble_error *error);
void files_free(files *files);
void files_advance(viewer *viewer);
double files_next_time(const viewer *viewer);
void files_step(viewer *viewer, int step);

// motion.c: how the cameras move.

typedef struct glide {
    bool is_under_way;
    tumble_camera from, to;
    double start;
} glide;

typedef struct motion {
    tumble_camera homes[PANE_COUNT]; // Where Enter goes.
    glide glides[PANE_COUNT];
    bool is_trackball;
    // A named view made the main pane orthographic, so orbiting away ends that, as in Blender.
    bool is_briefly_orthographic;
    uint64_t held_actions; // A bit for each of `actions`.
    double held_since;
    bool is_shift_held;
} motion;

typedef enum direction { RIGHT, LEFT, UP, DOWN, FORWARD, BACKWARD } direction;

static inline uint64_t camera_hash(const tumble_camera *camera)
{
    return hash_bytes(HASH_START, camera, sizeof *camera);
}

bool motion_is_under_way(const viewer *viewer);
void motion_advance(viewer *viewer, double now);
// Backs each orthographic eye out of the model, which changes nothing else in its picture.
void motion_keep_clear(viewer *viewer);
// The active pane's camera for changing at once, with any glide brought to its end.
tumble_camera *motion_take_camera(viewer *viewer);
// The same for changing smoothly: where a glide that starts now will end.
tumble_camera *motion_start_glide(viewer *viewer, int pane);
// By degrees that the eye moves to its right and upward.
void motion_orbit(viewer *viewer, tumble_camera *camera, double right, double up);
void motion_fly_step(viewer *viewer, int direction);
void motion_hold(viewer *viewer, size_t action, bool is_held);
// Lays the panes out. Those that the user has not moved are framed anew, or with `resets` all are.
void motion_arrange(viewer *viewer, bool resets);
void motion_glide_home(viewer *viewer);

// pointer.c: the mouse.

typedef struct pointer {
    double x, y;
    bool has_appeared;
    input_button button; // The first of those that are down.
    bool is_dragging;
    input_event press, last_click;
} pointer;

void pointer_handle(viewer *viewer, const input_event *event);

// frame.c: what is rendered, and when.

typedef struct pane_progress {
    uint64_t scene; // A hash of all that its pixels depend on.
    // What `still` holds of it.
    enum { HOLDS_NOTHING, HOLDS_DRAFT, HOLDS_FINISHED } holds;
    bool has_depth;
    uint32_t step;
} pane_progress;

typedef struct frames {
    uint32_t width, height;
    text_metric metric;
    bool is_wanted, has_just_refined;
    tumble_image still; // The scene without overlays.
    pane_progress panes[PANE_COUNT];
    double last_change;
    uint64_t draft_count;
    double draft_seconds; // Of the last.
    overlay overlay;
} frames;

void frames_free(frames *frames);
// When the next step of refinement is due, or infinity.
double frames_next_time(const viewer *viewer);
// The renderer has been used for something else.
void frames_restart_refinement(frames *frames);

// panels.c: the text around the model.

typedef struct panels {
    bool shows_help, shows_statistics;
    bool help_scrolls; // It does not fit.
    size_t help_scroll;
    char message[sizeof(tumble_error) + 64];
    uint32_t message_color;
    double message_until, warnings_until; // 0 when not on show.
} panels;

void panels_draw(viewer *viewer, overlay *overlay);
// True when the help screen took the event.
bool panels_handle(viewer *viewer, const input_event *event);
void panels_advance(viewer *viewer);
double panels_next_time(const viewer *viewer);
void panels_show_warnings(viewer *viewer);
// In the frame, and to the front end's report().
void panels_show_error(viewer *viewer, const tumble_error *error, const char *consequence);

// share.c: taking the view elsewhere.

void share_command(viewer *viewer, int unused);
void share_picture(viewer *viewer, int unused);

// viewer.c

struct viewer {
    front_end front_end;
    settings settings;
    tumble_renderer *renderer;
    tumble_model *model;
    uint64_t models_loaded;
    stage stage;
    pane panes[PANE_COUNT];
    double now;
    bool has_clock; // Whether `now` has been told yet.
    bool has_ended;
    tumble_error failure;

    files files;
    motion motion;
    pointer pointer;
    frames frames;
    panels panels;
};

int viewer_active_pane(const viewer *viewer);
// True when a tool took it.
bool viewer_offer_to_tools(viewer *viewer, const input_event *event);
void viewer_fail(viewer *viewer, const tumble_error *error);
