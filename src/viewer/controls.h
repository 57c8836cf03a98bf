// The panel of sliders for the lens, the clip and the morph weights. The export panel shares its
// layout and its place.
#pragma once

#include "viewer/widgets.h"
#include "viewer/workspace.h"

// Start from zeros.
typedef struct controls {
    bool is_open;
    char frame[12];      // The frame's number, as its field shows it.
    double morph_scroll; // The morph targets above the first that shows.
} controls;

// Runs the panel if it is open, with its foot at `bottom` pixels.
void controls_run_panel(controls *controls, ui *ui, workspace *workspace, double bottom);

// Draws a panel at the right of the frame, with a title and a button that closes it. Gives the room
// for its other rows.
rectangle controls_begin_panel(ui *ui, const char *title, size_t row_count, double bottom,
                               bool *is_open);
// Cuts a row from that room, and gives what is left of the row after its label, which may be NULL.
rectangle controls_cut_row(ui *ui, rectangle *room, const char *label);
