// A viewer is these parts together. Only the actions, the bar and viewer.c see them all.
#pragma once

#include "viewer/background.h"
#include "viewer/export.h"
#include "viewer/frames.h"
#include "viewer/gallery/gallery.h"
#include "viewer/panels.h"
#include "viewer/pointer.h"
#include "viewer/tools/tools.h"

// Zero is a bar that has faded.
typedef struct bar {
    double fades_at; // In seconds, on the viewer's clock.
    bool is_in_use;
    double opacity; // From 0 to 1, as the last frame drew the bar.
} bar;

typedef struct viewer {
    front_end front_end;
    const arguments *arguments;
    workspace workspace;
    parts parts;
    files files;
    pointer pointer;
    frames frames;
    background background;
    panels panels;
    bar bar;
    exporter exporter;
    gallery gallery;
    ui ui;
    overlay overlay;

    double now;
    bool has_clock;      // The front end has told the time.
    double quits_until;  // Until this time, another Esc quits.
    bool has_called_bar; // The pointer has been near the foot of the window.
    bool has_ended;
    tumble_error failure; // Why the viewer ended, or why it has no model.
} viewer;

// Opens the gallery at the model on show.
void viewer_browse(viewer *viewer);

// These take the view elsewhere, as a command or as a picture.
void share_command(viewer *viewer);
void share_picture(viewer *viewer);

// Shows the bar for a few seconds.
void bar_wake(viewer *viewer);
// Gives the pixels that the bar takes at the foot of the frame.
double bar_height(const workspace *workspace);
void bar_run(viewer *viewer);
// Gives the time at which the bar next needs a frame, or infinity.
double bar_next_time(const viewer *viewer);
