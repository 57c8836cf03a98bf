// The dock's sliders for the lens, the clip and the morph weights.
#pragma once

#include "viewer/widgets.h"
#include "viewer/workspace.h"

// Start from zeros.
typedef struct controls {
    char frame[12];      // The frame's number, as its field shows it.
    double morph_scroll; // The morph targets above the first that shows.
} controls;

void controls_run_panel(controls *controls, ui *ui, workspace *workspace, rectangle room);
