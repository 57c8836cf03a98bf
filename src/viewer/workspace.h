// The parts of a viewer that the pointer and the tools work on.
#pragma once

#include "overlay/overlay.h"
#include "viewer/front_end.h"
#include "viewer/motion.h"

// What the viewer says for a few seconds: one message, and the model's warnings. Start from zeros,
// and set `front_end`.
typedef struct notices {
    const front_end *front_end;
    double now;
    char message[sizeof(tumble_error) + 64];
    bool is_warning;
    double message_until, warnings_until; // When each goes, in seconds; 0 when not on show.
    bool have_changed;                    // Since the last frame.
} notices;

void notices_announce(notices *notices, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// These two also go to the front end's report().
void notices_warn(notices *notices, const char *format, ...) __attribute__((format(printf, 2, 3)));
void notices_show_warnings(notices *notices, const tumble_model *model);

// Removes the notices whose time is up.
void notices_advance(notices *notices, double now);
// Gives the time at which something will go, or infinity.
double notices_next_time(const notices *notices);

// The panel at the right of the frame. The model has the rest of the frame.
typedef enum dock { DOCK_NONE, DOCK_PARTS, DOCK_STATISTICS, DOCK_CONTROLS, DOCK_EXPORT } dock;

// The ruler's tool. It starts as zeros with each model.
typedef struct measuring {
    bool is_open; // A ruler in the settings keeps the tool open too.
    bool wants_circle;
    // The next ruler has the points clicked so far, and then `aim`. It replaces the last when done.
    ruler next;
    vector aim;
    // A mouse reports far oftener than frames are drawn, so `aim` follows the pointer only then.
    pane pane;
    int pane_index;
    double x, y;
    bool has_moved;
} measuring;

typedef struct workspace {
    // The stage's model is NULL until the first load ends, and tools are not called before then.
    // The next frame notices any change to the settings or the hidden parts.
    stage stage;
    motion motion;
    double clip_seconds; // The next frame poses the model for this moment.
    dock dock;
    measuring measuring;
    notices notices;
    text_metric metric;
    bool wants_frame;
} workspace;

// A clip is stepped through at this rate.
enum { FRAMES_A_SECOND = 30 };

// Starts from the stage's clip and time. Playback follows the clock, and the model is posed only
// when a frame is about to be drawn.
void playback_start(workspace *workspace, bool plays);

void playback_advance(workspace *workspace, double seconds);

// Plays or pauses. A model at rest starts its first clip.
void playback_toggle(workspace *workspace);
// Both of these pause the clip. A step goes round at the clip's ends.
void playback_step(workspace *workspace, int frames);
void playback_seek(workspace *workspace, double seconds);
// Plays a clip from its start, or with TUMBLE_NO_CLIP goes to rest.
void playback_choose(workspace *workspace, size_t clip);
