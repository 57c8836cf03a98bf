// A viewer is these parts together. Only the actions and viewer.c see them all.
#pragma once

#include "viewer/background.h"
#include "viewer/bar.h"
#include "viewer/controls.h"
#include "viewer/export.h"
#include "viewer/frames.h"
#include "viewer/panels.h"
#include "viewer/pointer.h"

typedef struct viewer {
    front_end front_end;
    const arguments *arguments;
    workspace workspace;
    toolbox toolbox;
    files files;
    pointer pointer;
    frames frames;
    background background;
    panels panels;
    bar bar;
    controls controls;
    exporter exporter;
    ui ui;
    overlay overlay;

    double now;
    bool has_clock; // The front end has told the time.
    bool has_ended;
    tumble_error failure;
} viewer;
