// The text around the model: statistics, controls, warnings, progress, messages, the legend and
// help.
#pragma once

#include "viewer/files.h"
#include "viewer/widgets.h"
#include "viewer/workspace.h"

typedef struct panels {
    bool shows_help;
    bool help_scrolls;                      // The help does not fit in the frame.
    size_t help_scroll;                     // The rows above the first that shows.
    double statistics_scroll, morph_scroll; // Likewise.
    char frame[12];                         // The frame's number, as its field shows it.
} panels;

// Fills the dock. The statistics say that a frame takes `frame_seconds`.
void panels_run_statistics(panels *panels, ui *ui, rectangle room, const tumble_model *model,
                           const files *files, double frame_seconds);

// Fills the dock with sliders for the lens, the clip and the morph weights.
void panels_run_controls(panels *panels, ui *ui, workspace *workspace, rectangle room);

// Draws the warnings and the message that are on show, clear of the dock.
void panels_draw_notices(ui *ui, const notices *notices, const files *files);

// Runs the strip of a slow load, and returns true when the user cancels the load.
bool panels_run_progress(ui *ui, const files *files);

// Lets a click on a row of the legend of classes hide or show that class.
void panels_run_legend(ui *ui, rectangle legend, stage *stage);

// Each of these is a plate with a button, and returns true when that is clicked. The first invites
// the user to replace the sample, and the second says why there is no model.
bool panels_run_invitation(ui *ui);
bool panels_run_failure(ui *ui, const char *message);

// Draws as many of the rows as fit, and may overwrite a row that does not.
void panels_draw_help(panels *panels, panel_row *rows, size_t row_count, overlay *overlay);

// Gives true when the help took the event.
bool panels_handle(panels *panels, const input_event *event);
