// A viewer is these parts together. Only the actions, the bar and viewer.c see them all.
#pragma once

#include "viewer/background.h"
#include "viewer/bar.h"
#include "viewer/export.h"
#include "viewer/frames.h"
#include "viewer/gallery/gallery.h"
#include "viewer/panels.h"
#include "viewer/pointer.h"
#include "viewer/tools/tools.h"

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
